import fs from "node:fs";
import path from "node:path";
import { tether } from "./processes";

export interface Server {
  url: string;
  /** Every path asked for so far, in order. */
  requests(): string[];
  stop(): Promise<void>;
}

/** Serves `dir`, and Debian at /debian. It is a process of its own, so it answers while a test blocks. */
export async function startServer(address: string, dir: string, commonSuite?: string): Promise<Server> {
  const log = path.join(dir, "requests.log");
  fs.mkdirSync(path.join(dir, "debian/dists"), { recursive: true });
  if (commonSuite) {
    fs.symlinkSync(commonSuite, path.join(dir, "debian/dists/common"));
    fs.symlinkSync(commonSuite, path.join(dir, "debian/pool"));
  }
  fs.writeFileSync(log, "");
  const program = path.join(__dirname, "server-process.ts");
  const server = await tether([process.execPath, "-r", require.resolve("tsx/cjs"), program, address, dir]);
  return {
    url: server.line,
    requests: () => fs.readFileSync(log, "utf8").split("\n").slice(0, -1),
    stop: server.end,
  };
}

/**
 * For one client, the server hangs up on every request, or spoils the second half of every package. The result
 * ends that, and says how many requests met it.
 */
export function serverFault(filesDir: string, client: string, fault: "gone" | "corrupt"): () => number {
  const file = path.join(filesDir, "..", `fault-${client}`);
  fs.writeFileSync(file, fault);
  return () => {
    const met = fs.readFileSync(file, "utf8").split("\n").length - 1;
    fs.rmSync(file);
    return met;
  };
}
