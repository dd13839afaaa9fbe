// A refresh runs no program, so nothing can sign its requests. The provider therefore refreshes only a node that one of
// the operator's programs has declared before, with the same address, ssh config and credentials.
import { scryptSync } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { cacheFolder } from "../system/cache-folder";
import { fingerprint, type Inputs } from "./properties";

type Login = Pick<Inputs, "target" | "credentials">;

function markOf({ target, credentials }: Login): string {
  const name = fingerprint([target, credentials]);
  // The name must not make a password easy to guess.
  const slow = credentials ? scryptSync(name, fingerprint(target), 32).toString("hex") : name;
  return path.join(cacheFolder(), "declared", slow);
}

export function noteDeclared(login: Login): void {
  const mark = markOf(login);
  try {
    mkdirSync(path.dirname(mark), { recursive: true, mode: 0o700 });
    writeFileSync(mark, "");
  } catch {
    // Only a refresh needs the file, and a refresh reports that it is missing.
  }
}

export function requireDeclared(login: Login): void {
  if (existsSync(markOf(login))) return;
  throw new Error(
    "None of your Pulumi programs has declared this node on this machine yet. Run `pulumi preview`, then refresh again. " +
      `You must be able to write to ${cacheFolder()}.`,
  );
}
