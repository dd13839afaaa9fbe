import { PassThrough } from "node:stream";
import { NodeError, type Progress } from "../../../model/node-error";
import type { Connection } from "../../../ssh/connection";
import { operator } from "../../../system/operator";
import { presentable } from "../../../system/sanitise";
import { loadScript } from "../../../system/script";

const heartbeatMs = 10_000;

/** The lock ends with the connection, so it cannot go stale. */
export class NodeLock {
  private holder?: { heartbeat: PassThrough; ended: Promise<unknown> };

  constructor(
    private readonly connection: Connection,
    private readonly progress: Progress,
  ) {}

  async take(): Promise<void> {
    if (this.holder) return;
    const heartbeat = new PassThrough();
    const timer = setInterval(() => heartbeat.writable && heartbeat.write("."), heartbeatMs);
    let other = "";
    await new Promise<void>((resolve, reject) => {
      const onLine = (line: string): void => {
        if (line === "held") {
          this.holder = { heartbeat, ended };
          resolve();
        } else if (line.startsWith("waiting ")) {
          other = presentable(line.slice("waiting ".length));
          this.progress(`waiting for the run of ${other} to finish`);
        }
      };
      const script = loadScript("platform/linux/jobs/hold-lock.sh");
      const ended = this.connection
        .run(script, { args: [operator()], sudo: true, stdin: heartbeat, timeoutMs: 0, onLine })
        .then(({ stderr }) => {
          throw new NodeError(
            other
              ? `Another run, by ${other}, is changing this node. Try again when it has finished.`
              : `The node's lock could not be taken: ${presentable(stderr).trim()}`,
          );
        })
        .catch(reject)
        .finally(() => {
          clearInterval(timer);
          if (this.holder?.heartbeat === heartbeat) this.holder = undefined;
        });
    });
  }

  async release(): Promise<void> {
    const { holder } = this;
    this.holder = undefined;
    holder?.heartbeat.end();
    await holder?.ended;
  }
}
