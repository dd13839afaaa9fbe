// write-file-atomic is not used, because it does not notice a short write on a full disk.
import { chmodSync, chownSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";

/**
 * A reader sees the old file or the new one, never a part of either. A file that is there keeps its mode, and its
 * owner and group as far as this user may give them. `mode` is for a new one.
 */
export function replaceFile(file: string, content: string | Buffer, mode?: number): void {
  const draft = `${file}.${process.pid}.tmp`;
  const old = statSync(file, { throwIfNoEntry: false });
  try {
    writeFileSync(draft, content, { mode: old ? 0o600 : mode, flush: true });
    if (old) {
      const isRoot = process.getuid?.() === 0;
      if (isRoot || process.getgroups?.().includes(old.gid)) chownSync(draft, isRoot ? old.uid : -1, old.gid);
      chmodSync(draft, old.mode);
    }
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}
