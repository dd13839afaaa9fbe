import { check } from "../input/check";
import { whyNotNodeName } from "../input/names";
import { explain, type Problem, quoted, refuse } from "../input/problems";
import { defined } from "../system/defined";
import type { FleetNode } from "./fleet";
import { hostProblem, inherit, located } from "./inherit";
import { schemas } from "./schema";
import type { NodeInput } from "./schema/keys";

export type { NodeInput };

/** A node that a program describes, checked as the fleet file's are. Relative paths are from `baseDir`. */
export function nodeFromInput(name: string, input: NodeInput, baseDir: string): FleetNode {
  const why = whyNotNodeName(name);
  if (why)
    throw refuse([
      explain(
        `${quoted(name)} cannot be a node's name. ${why}`,
        "Give it a plain name, and put its address in `host`.",
      ),
    ]);
  const given = defined(input);
  const problems: Problem[] = [];
  const level = check(schemas(baseDir).node, given, [], name, problems);
  const messages = problems.map((problem) => problem.message);
  const badHost = typeof input.host === "string" && hostProblem(input.host);
  if (badHost) messages.push(`${name}: ${badHost}`);
  if (!level || messages.length > 0) throw refuse(messages);
  return inherit(name, "input", [located(level, (inside) => `input ${inside.join(".")}`)]);
}
