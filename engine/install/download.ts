// Downloads a Pulumi engine. Nothing of a download is unpacked or run before its checksum has been checked.
import { execFile } from "node:child_process";
import { mkdir } from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";
import { checksumOf } from "../../mirror/upload";
import { download } from "../../mirror/upstream";

export interface EngineFile {
  url: string;
  sha256: string;
}

/** The server, or a proxy on the way, sent something other than the pinned file. */
export class ChecksumError extends Error {}

async function checkedDownload({ url, sha256 }: EngineFile, folder: string): Promise<string> {
  const file = path.join(folder, path.basename(url));
  await download(url, file);
  const found = (await checksumOf(file)).sha256;
  if (found === sha256) return file;
  throw new ChecksumError(
    `${url} has the SHA-256 ${found}, but gpunode expects ${sha256}. The file was not used. Check whether a proxy changes downloads.`,
  );
}

/** Makes `root`/bin/pulumi from one of Pulumi's archives. The download is left in `scratch`. */
export async function unpackOfficial(archive: EngineFile, root: string, scratch: string): Promise<void> {
  const file = await checkedDownload(archive, scratch);
  const cwd = path.join(root, "bin");
  await mkdir(cwd, { recursive: true });
  // Loaded here, since few runs install an engine.
  const { extract } = require("tar") as typeof import("tar");
  await extract({ file, cwd, strip: 1, strict: true, preserveOwner: false });
}

/** The same from a conda package. `tool` only unpacks it, so the check does not depend on that tool's settings. */
export async function unpackConda(
  tool: string,
  condaPackage: EngineFile,
  root: string,
  scratch: string,
): Promise<void> {
  // The tool's own cache may hold another package of the same name.
  const env = { ...process.env, CONDA_PKGS_DIRS: path.join(scratch, "packages") };
  const run = (...args: string[]): Promise<unknown> => promisify(execFile)(tool, args, { env });
  // Where the tool is missing, nothing is downloaded.
  await run("--version");
  const file = await checkedDownload(condaPackage, scratch);
  await run("create", "--yes", "--offline", "--copy", "--prefix", root, file);
}
