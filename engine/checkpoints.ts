// The engine writes its whole state before and after each resource, so its work grows with the square of the
// fleet. For a large fleet it is told to write once, at the end. A run that is killed then leaves the state as it
// found it, which costs nothing but what this file keeps: the node is the truth.
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import * as z from "zod";
import type { Intent } from "../components/resource-inputs";
import type { ReadyPlan } from "../plan/plan";
import { rolloutStatusOf } from "../plan/rollout";
import { replaceFile } from "../system/replace-file";
import { EngineError } from "./engine-error";
import type { StatePlace } from "./state";

const mostNodesCheckpointed = 16;

/** Older engines take the second only with the first. */
export const skippingCheckpoints = { PULUMI_EXPERIMENTAL: "true", PULUMI_SKIP_CHECKPOINTS: "true" };

/** Only the state knows that a site command has run, and the note below cannot be put in a remote one. */
export function skipsCheckpoints({ folder }: StatePlace, intents: Intent[]): boolean {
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
 * The moves that a run began, and of which the state may hold nothing. With checkpoints, the state itself shows that
 * a node which is now out of reach was in the middle of one.
 */
export class UnsavedMoves {
  private readonly file: string | undefined;
  private readonly earlier: [node: string, change: string][];
  private isDamaged = false;

  constructor(
    { folder, stack }: StatePlace,
    private readonly intents: Intent[],
  ) {
    this.file = folder && path.join(folder, ".pulumi", "unsaved-moves", `${path.basename(stack)}.json`);
    this.earlier = this.read();
  }

  /** The nodes out of reach since a killed run began the change that this one would make on others. */
  lost(): string[] {
    const coming = new Set(changesOf(this.intents).values());
    const away = this.names(({ status }) => status === "unreachable");
    if (this.isDamaged && away.size > 0 && coming.size > 0) {
      throw new EngineError(
        `${this.file}  It lists the nodes that a killed run was moving, and cannot be read.\n` +
          "  Look at any node that is out of reach, then delete the file.\n  No node was changed.",
      );
    }
    return this.earlier
      .filter(([name, change]) => away.has(name) && coming.has(change))
      .map(([name]) => name);
  }

  begin(): void {
    this.write([...new Map([...this.earlier, ...changesOf(this.intents)])]);
  }

  /** The engine has written its state. That says nothing new of a node that this run did not see. */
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
