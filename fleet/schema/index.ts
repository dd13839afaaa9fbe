import * as z from "zod";
import { mapping } from "../../input/values";
import { remembered } from "../../system/remembered";
import { type Level, nodeKeys } from "./keys";
import { rollout } from "./rollout";

export interface Schemas {
  node: z.ZodType<Level>;
  /** The defaults, or a group. */
  shared: z.ZodType<Level>;
  /** The top of the file, with its sections unchecked, so that a fault in one hides none in another. */
  top: z.ZodType<Level>;
}

/** Remembered, since building them costs far more than checking a node. */
export const schemas = remembered(build);

function build(baseDir: string): Schemas {
  const keys = nodeKeys(baseDir);
  const { group, ...inherited } = keys;
  const section = z.unknown();
  const { sshConfig, knownHosts, mirror } = keys;
  return {
    node: mapping({ ...inherited, group }).partial(),
    shared: mapping(inherited).partial(),
    top: mapping({
      defaults: section,
      groups: section,
      nodes: section,
      rollout: section,
      sshConfig,
      knownHosts,
      mirror,
    })
      .partial()
      .transform(({ sshConfig, knownHosts, mirror }) => ({
        ...(sshConfig && { sshConfig }),
        ...(knownHosts && { knownHosts }),
        ...(mirror && { mirror }),
      })),
  };
}

/** The text of fleet.schema.json, for editors. */
export function jsonSchemaText(): string {
  const levels = schemas("/");
  const shared = levels.shared.meta({ id: "settings" });
  const node = levels.node.meta({ id: "node" });
  const { sshConfig, knownHosts, mirror } = nodeKeys("/");
  const file = z
    .strictObject({
      defaults: shared.nullish().describe("Settings for every node."),
      groups: z
        .record(z.string(), shared.nullable())
        .nullish()
        .describe("Settings by group, over the defaults."),
      nodes: z
        .record(z.string(), node.nullable())
        .describe("Nodes by name, or by a range such as gpu[01-08]."),
      rollout: rollout.nullish().describe("The order in which nodes switch to a new stack."),
      sshConfig: sshConfig.optional(),
      knownHosts: knownHosts.optional(),
      mirror: mirror.optional(),
    })
    .meta({ title: "gpunode fleet file" });
  return `${JSON.stringify(z.toJSONSchema(file, { io: "input", target: "draft-7" }), null, 2)}\n`;
}
