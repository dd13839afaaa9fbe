// The controller's end of relay.sh. It is one more command on the node's SSH connection, so it needs no
// forwarding and no port, and the node's other users cannot reach it.
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { PassThrough } from "node:stream";
import pLimit from "p-limit";
import { NodeError } from "../model/node-error";
import type { Connection } from "../ssh/connection";
import { presentable } from "../system/sanitise";
import { loadScript } from "../system/script";
import { firstWord } from "../system/tagged-lines";
import type { Answer, Asker, DownloadSource, Wanted } from "./download-source";
import { hostOf } from "./layout";

/** A job's relay runs as root. A plan's needs no root, and leaves nothing behind. */
export type RelayKind = "job" | "plan";

const heartbeatMs = 10_000;

/** Writes to the relay, one message at a time. */
class Post {
  readonly stream = new PassThrough();
  private readonly inTurn = pLimit(1);
  private readonly over = new AbortController();

  send(line: string, file?: string): void {
    const { signal } = this.over;
    this.inTurn(async () => {
      signal.throwIfAborted();
      this.stream.write(`${line}\n`);
      if (file === undefined) return;
      for await (const chunk of createReadStream(file, { signal })) {
        if (!this.stream.write(chunk)) await once(this.stream, "drain", { signal });
      }
      // After half a file, nothing more would be understood.
    }).catch(() => this.end());
  }

  end(): void {
    if (this.over.signal.aborted) return;
    this.over.abort();
    this.stream.on("error", () => undefined).end();
  }
}

export class Relay {
  /** Why the work cannot be done from this mirror, by checksum or URL. */
  readonly faults = new Map<string, string>();
  /** What else was asked for in vain. It explains a failure, and is none by itself. */
  readonly misses = new Set<string>();
  private readonly hosts: Set<string | undefined>;
  private readonly nodeHosts = new Set<string | undefined>();
  private running?: { post: Post; folder: Promise<string>; ended: Promise<unknown> };

  constructor(
    private readonly connection: Connection,
    private readonly supply: DownloadSource,
    private readonly kind: RelayKind,
    urls: readonly string[] = [],
  ) {
    this.hosts = new Set(urls.map(hostOf));
  }

  /** Starts it, or starts it again after the link was lost. Gives the variables that lead a script to it. */
  async open(): Promise<Record<string, string>> {
    this.running ??= this.start();
    return { GPUNODE_MIRROR: await this.running.folder };
  }

  async close(): Promise<void> {
    const { running } = this;
    running?.post.end();
    await running?.ended;
  }

  private start(): NonNullable<Relay["running"]> {
    const post = new Post();
    const timer = setInterval(() => post.send("beat"), heartbeatMs);
    const answered = new Set<string>();
    let ended: Promise<unknown> = Promise.resolve();
    const folder = new Promise<string>((resolve, reject) => {
      const onLine = (line: string): void => {
        const [tag, rest] = firstWord(line);
        if (tag === "source") this.nodeHosts.add(hostOf(rest));
        if (tag === "ready") resolve(rest);
        const [, id, sha256, url = ""] =
          /^(?:get|need|wish) ([\d-]+) (?:-|([0-9a-f]{64})) (.+)$/.exec(line) ?? [];
        if (id === undefined || answered.has(id)) return;
        answered.add(id);
        void this.find({ url, sha256 })
          .catch((error: Error): Answer => ({ flaw: "failed", reason: error.message }))
          .then((answer) =>
            tag === "wish"
              ? post.send(`no ${id} It is noted.`)
              : this.reply(post, id, tag === "get", sha256 ?? url, answer),
          );
      };
      const scripts = ["mirror/ask.sh", "platform/apt/mirror/method.sh"].map(loadScript);
      const args = [this.kind, this.supply.stamp(), ...scripts];
      const options = { args, sudo: this.kind === "job", stdin: post.stream, timeoutMs: 0, onLine };
      ended = this.connection
        .run(loadScript("mirror/relay.sh"), options)
        .then(({ stderr }) => {
          throw new NodeError(`The mirror could not be served to the node: ${presentable(stderr).trim()}`);
        })
        .catch(reject)
        .finally(() => {
          clearInterval(timer);
          post.end();
          this.running = undefined;
        });
    });
    post.send("beat");
    return { post, folder, ended };
  }

  private async find(wanted: Wanted): Promise<Answer> {
    if (!this.supply.isFilling) return this.supply.find(wanted);
    const host = hostOf(wanted.url);
    let namedBy: Asker["namedBy"] = this.nodeHosts.has(host) ? "node" : "nothing";
    if (this.hosts.has(host)) namedBy = "script";
    return this.supply.find(wanted, { namedBy, isLocal: this.connection.isLocal });
  }

  private reply(post: Post, id: string, isSent: boolean, key: string, answer: Answer): void {
    // apt tries each of a distribution's mirrors in turn.
    if (answer.file !== undefined) this.faults.delete(key);
    if (answer.file !== undefined)
      return isSent
        ? post.send(`file ${id} ${answer.bytes}`, answer.file)
        : post.send(`no ${id} It is there.`);
    const reason = presentable(answer.reason).replaceAll("\n", " ");
    if (isSent && answer.flaw !== "damaged") this.misses.add(reason);
    else this.faults.set(key, reason);
    post.send(`no ${id} ${reason} ${this.supply.fix}`);
  }
}
