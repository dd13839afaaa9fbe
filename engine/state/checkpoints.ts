// The engine writes its whole state before and after each resource, so its work grows with the square of the fleet. For
// a large fleet it is told to write once, at the end. A killed run then leaves the state unchanged. The next run reads
// the nodes again, so only the list of unfinished changes would be lost, and this file keeps that list.
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import * as z from "zod";
import type { Intent } from "../../components/resource-inputs";
import type { ReadyPlan } from "../../plan/plan";
import { rolloutStatusOf } from "../../plan/rollout";
import { ControllerError } from "../../system/controller-error";
import { replaceFile } from "../../system/replace-file";
import type { StateLocation } from "./backend";

const mostNodesCheckpointed = 16;

/** Older engines accept PULUMI_SKIP_CHECKPOINTS only together with PULUMI_EXPERIMENTAL. */
export const skippingCheckpoints = { PULUMI_EXPERIMENTAL: "true", PULUMI_SKIP_CHECKPOINTS: "true" };

/**
 * Checkpoints stay on with site commands, whose runs only the state records, and with a remote state, which cannot hold
 * the list below.
 */
export function skipsCheckpoints({ folder }: StateLocation, intents: Intent[]): boolean {
  const hasCommands = intents.some(({ node }) => node.commands.length > 0);
  return folder !== undefined && intents.length > mostNodesCheckpointed && !hasCommands;
}

const noteSchema = z.array(z.tuple([z.string(), z.string()]));

/** By node, the CUDA and the driver that it is to move to. */
function changesOf(intents: Intent[]): Map<string, string> {
  const moving = intents.filter(
    (it): it is ReadyPlan => it.status === "ready" && rolloutStatusOf(it).kind === "moving",
  );
  return new Map(
    moving.map(({ node, stack }) => [node.name, `${stack.cuda?.version ?? "none"} ${stack.driver?.version}`]),
  );
}

/**
 * The changes that a run began and may not have saved in the state. With checkpoints, the state itself shows that an
 * unreachable node was in the middle of a change (see components/rollout.ts).
 */
export class UnsavedMoves {
  private readonly file: string | undefined;
  private readonly earlier: [node: string, change: string][];
  private isDamaged = false;

  constructor(
    { folder, stack }: StateLocation,
    private readonly intents: Intent[],
  ) {
    this.file = folder && path.join(folder, ".pulumi", "unsaved-moves", `${path.basename(stack)}.json`);
    this.earlier = this.read();
  }

  /** The nodes that are unreachable since a killed run began the same change that this run would make on others. */
  lost(): string[] {
    const coming = new Set(changesOf(this.intents).values());
    const away = this.names(({ status }) => status === "unreachable");
    if (this.isDamaged && away.size > 0 && coming.size > 0) {
      throw new ControllerError(
        `${this.file}  This file lists the nodes that a killed run was changing, but it cannot be read.\n` +
          "  Check every node that is unreachable, then delete the file.\n  No node was changed.",
      );
    }
    return this.earlier
      .filter(([name, change]) => away.has(name) && coming.has(change))
      .map(([name]) => name);
  }

  begin(): void {
    this.write([...new Map([...this.earlier, ...changesOf(this.intents)])]);
  }

  /** Call it once the engine has written its state. Nodes that this run did not read stay on the list. */
  saved(): void {
    const unseen = this.names((it) => "reason" in it);
    this.write(this.earlier.filter(([name]) => unseen.has(name)));
  }

  private names(test: (intent: Intent) => boolean): Set<string> {
    return new Set(this.intents.filter(test).map(({ node }) => node.name));
  }

  private read(): [string, string][] {
    try {
      return this.file ? noteSchema.parse(JSON.parse(readFileSync(this.file, "utf8"))) : [];
    } catch (error) {
      this.isDamaged = (error as NodeJS.ErrnoException).code !== "ENOENT";
      return [];
    }
  }

  private write(moves: [string, string][]): void {
    if (!this.file) return;
    if (moves.length === 0) return rmSync(this.file, { force: true });
    mkdirSync(path.dirname(this.file), { recursive: true });
    replaceFile(this.file, JSON.stringify(moves));
  }
}
