// The life cycle of SiteCommand, which runs one of a node's `commands:` whenever its triggers change.
import { isDeepStrictEqual } from "node:util";
import { runSiteCommand } from "../node/apply/site-command";
import type { Pool } from "../ssh/pool";
import type { Log } from "./engine-log";
import { type CommandInputs, type CommandOutputs, nameInUrn, reveal } from "./properties";

export class SiteCommandProvider {
  constructor(
    private readonly pool: Pick<Pool, "get">,
    private readonly log: Log,
  ) {}

  async check(_urn: string, _olds: unknown, news: CommandInputs): Promise<{ inputs: CommandInputs }> {
    return { inputs: news };
  }

  async read(id: string, _urn: string, olds: CommandOutputs): Promise<{ id: string; props: CommandOutputs }> {
    return { id, props: olds };
  }

  async diff(
    _id: string,
    _urn: string,
    olds: CommandOutputs,
    news: CommandInputs,
  ): Promise<{ changes: boolean }> {
    const { triggers, isPending } = reveal(news);
    return { changes: isPending !== true && !isDeepStrictEqual(reveal(olds).ran, triggers) };
  }

  async create(urn: string, news: CommandInputs): Promise<{ id: string; outs: CommandOutputs }> {
    return { id: nameInUrn(urn), outs: await this.run(urn, news) };
  }

  async update(
    _id: string,
    urn: string,
    _olds: CommandOutputs,
    news: CommandInputs,
  ): Promise<{ outs: CommandOutputs }> {
    return { outs: await this.run(urn, news) };
  }

  /** What it prints may hold a secret, so the state gets none of it. */
  private async run(urn: string, inputs: CommandInputs): Promise<CommandOutputs> {
    const { target, name, triggers, isPending } = reveal(inputs);
    if (isPending) return { ran: [] };
    const progress = (line: string): void => this.log.status(urn, line);
    progress(`run the site command ${name}`);
    await runSiteCommand(this.pool, target, { name, run: triggers[1] }, progress).finally(() =>
      this.log.flush(),
    );
    return { ran: triggers };
  }
}
