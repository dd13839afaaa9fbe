import fs from "node:fs";
import path from "node:path";

/** ssh finds `~/.ssh` by the passwd entry, not by HOME. Gives a folder for PATH whose ssh reads this home's config. */
export function sshAtHome(home: string): string {
  const bin = path.join(home, ".ssh/bin");
  fs.mkdirSync(bin, { recursive: true });
  fs.writeFileSync(path.join(bin, "ssh"), `#!/bin/sh\nexec /usr/bin/ssh -F '${home}/.ssh/config' "$@"\n`, {
    mode: 0o755,
  });
  return bin;
}
