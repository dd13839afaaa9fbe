import fs from "node:fs";
import path from "node:path";
import { include } from "../tsconfig.json";

const root = path.join(__dirname, "..");

/** Every shell script of the product, by its path from the root. */
export function productScripts(): string[] {
  return include
    .filter((it) => !it.endsWith(".ts"))
    .flatMap((folder) =>
      fs
        .readdirSync(path.join(root, folder), { recursive: true, encoding: "utf8" })
        .map((it) => `${folder}/${it}`),
    )
    .filter((it) => it.endsWith(".sh"));
}
