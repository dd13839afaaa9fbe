// What the released gpunode stored, as record.ts saved it. A later commit must open these files, and never changes them.
import path from "node:path";
import { list } from "tar";

export const recorded = (file: string): string => path.join(__dirname, "files", file);

/** Where the fleet's folder is said to have been. */
export const recordedFolder = "/srv/fleet";

/** The plain files that a node had, by path. */
export function filesOf(node: string): Record<string, string> {
  const files: Record<string, string> = {};
  list({
    file: recorded(`${node}.tar.gz`),
    sync: true,
    onReadEntry(entry) {
      const chunks: Buffer[] = [];
      entry.on("data", (chunk) => chunks.push(chunk));
      entry.on("end", () => {
        if (entry.type === "File") files[`/${entry.path}`] = Buffer.concat(chunks).toString();
      });
    },
  });
  return files;
}

/** What state-with-commands.json was made with. */
export const recordedCommands = {
  commands: { first: "echo first >>ran", second: "echo second >>ran" },
  passphrase: "a phrase",
};
