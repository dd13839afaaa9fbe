import { createHash } from "node:crypto";
import { createReadStream, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { Readable } from "node:stream";
import { isOnController, type Location } from "../model/source";

/** gpunode's own files may sit in the folder, and change with every run. */
const notSource = /^(\.git|\.pulumi|fleet\.lock)$/;

function entriesOf(root: string, folder = ""): string[] {
  return readdirSync(path.join(root, folder), { withFileTypes: true })
    .filter((it) => !notSource.test(it.name) && (it.isFile() || it.isDirectory() || it.isSymbolicLink()))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((it) => {
      const entry = path.posix.join(folder, it.name);
      // Without the dot, tar would take a name that starts with @ for another archive to copy from.
      return [`./${entry}`, ...(it.isDirectory() ? entriesOf(root, entry) : [])];
    });
}

/** A file's bytes; or a folder as a tar archive that is the same whenever its names and contents are. */
function contentOf(location: Location): Readable {
  if (!statSync(location).isDirectory()) return createReadStream(location);
  const options = {
    cwd: location,
    prefix: "source",
    portable: true,
    noMtime: true,
    noDirRecurse: true,
    strict: true,
  };
  // Loaded here, since few runs send a folder and every run loads this file.
  const { create } = require("tar") as typeof import("tar");
  return Readable.from(create(options, ["./", ...entriesOf(location)]), { objectMode: false });
}

/** Measures a file or folder on the controller, as it would be sent. */
export async function checksumOf(location: Location): Promise<{ sha256: string; bytes: number }> {
  const hash = createHash("sha256");
  let bytes = 0;
  for await (const chunk of contentOf(location) as AsyncIterable<Buffer>) {
    hash.update(chunk);
    bytes += chunk.length;
  }
  return { sha256: hash.digest("hex"), bytes };
}

/** How download.sh gets a file: by its location, or on standard input where only the controller has it. */
export function delivery(location: Location): { argument: string; stdin?: Readable } {
  return isOnController(location) ? { argument: "-", stdin: contentOf(location) } : { argument: location };
}
