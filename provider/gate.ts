// The life cycle of RolloutGate, which lets a batch of nodes switch or stops the rollout.
import type { Log } from "./engine-log";
import { type GateInputs, nameInUrn } from "./properties";

/** Why the batch must not switch, if it must not. */
function whyClosed({ unproved, unreachable, tolerance, lost }: GateInputs): string | undefined {
  if (unproved.length > 0) {
    return [
      "The rollout stopped, because a canary node was not verified on the new stack.",
      ...unproved,
      "Run again when its GPUs are free, or leave it out with --limit or `hold:`.",
    ].join("\n  ");
  }
  if (unreachable.length > tolerance) {
    return (
      `The rollout stopped, because ${unreachable.join(", ")} cannot be reached. The limit of unreachable nodes is ${tolerance}.\n` +
      "  Bring them back, leave them out with --limit or `hold:`, or raise `rollout: { unreachable }`."
    );
  }
  if (lost.length === 0) return undefined;
  return (
    `The rollout stopped, because ${lost.join(", ")} cannot be reached since an earlier run began this same change.\n` +
    "  The change may be the cause, so check the node's console. To continue anyway, use --limit or `hold:`."
  );
}

export class GateProvider {
  /** A refresh diffs what it read against the last run's inputs, and a gate has nothing to refresh. */
  private readonly refreshed = new Set<string>();

  constructor(private readonly log: Log) {}

  async check(urn: string, _olds: GateInputs, news: GateInputs): Promise<{ inputs: GateInputs }> {
    this.refreshed.delete(urn);
    return { inputs: news };
  }

  async read(id: string, urn: string, olds: GateInputs): Promise<{ id: string; props: GateInputs }> {
    this.refreshed.add(urn);
    return { id, props: olds };
  }

  /**
   * A gate that has a batch is evaluated again on every run. Unused gates stay, so that previews do not show them
   * created and deleted.
   */
  async diff(_id: string, urn: string, _olds: GateInputs, news: GateInputs): Promise<{ changes: boolean }> {
    return { changes: news.opens !== "" && !this.refreshed.has(urn) };
  }

  async create(urn: string, news: GateInputs): Promise<{ id: string; outs: GateInputs }> {
    return { id: nameInUrn(urn), outs: await this.judge(urn, news) };
  }

  async update(_id: string, urn: string, _olds: GateInputs, news: GateInputs): Promise<{ outs: GateInputs }> {
    return { outs: await this.judge(urn, news) };
  }

  private async judge(urn: string, inputs: GateInputs): Promise<GateInputs & { isOpen?: true }> {
    if (inputs.opens === "") return inputs;
    const reason = whyClosed(inputs);
    if (reason !== undefined) throw new Error(reason);
    this.log.status(urn, inputs.opens);
    await this.log.flush();
    return { ...inputs, isOpen: true };
  }
}
