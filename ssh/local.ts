import { spawn } from "node:child_process";
import type { Channel, Transport } from "./channel";
import { SshError } from "./connection";
import { environmentWithoutSecrets } from "./login/secrets";

/** `host: local`. */
export class LocalTransport implements Transport {
  readonly name = "local";
  private readonly running = new Set<() => void>();

  async prepare(): Promise<void> {}

  async open(command: string): Promise<Channel> {
    // A session of its own, as under sshd: no terminal for sudo to take over, and one group to signal.
    const child = spawn("/bin/sh", ["-c", command], { detached: true, env: environmentWithoutSecrets() });
    let lose = (): void => undefined;
    const closed = new Promise<void>((resolve, reject) => {
      lose = () => reject(new SshError("lost", "local: gpunode closed the connection."));
      child.on("close", () => resolve());
      child.on("error", ({ message }) => reject(new SshError("unreachable", `local: ${message}`)));
    });
    this.running.add(lose);
    const release = (kill: boolean): void => {
      this.running.delete(lose);
      try {
        if (kill && child.pid !== undefined) process.kill(-child.pid, "SIGTERM");
      } catch {
        // It has ended already, or belongs to root.
      }
      for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
      child.unref();
    };
    return { stdin: child.stdin, stdout: child.stdout, stderr: child.stderr, closed, release };
  }

  drop(): void {
    for (const lose of this.running) lose();
  }
}
