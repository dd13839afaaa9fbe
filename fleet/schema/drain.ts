// The `drain` key: a word, or a map.
import * as z from "zod";
import { explain } from "../../input/problems";
import { flag, isName, mapping, NAME_RULE, oneOf, reject, shellText, textThat } from "../../input/values";
import type { DrainSetting } from "../../model/drain";

export type DrainInput =
  | "wait"
  | "slurm"
  | {
      /** Default: `wait`, or `commands` where they are given. */
      with?: "wait" | "slurm" | "commands";
      /** How long to wait for the node to empty, such as `90m` or `2h`. Default: `1h`. */
      deadline?: string;
      /** The scheduler's name for the node. Default: Slurm's for its host name; for commands, the fleet's. */
      name?: string;
      /** Services to stop once the jobs have ended, and to start again. */
      stop?: string[];
      /** Whether to end what still runs at the deadline. Default: false. */
      kill?: boolean;
      /** Each is shell text, or its lines, and finds the node's name in `$GPUNODE_NODE`. */
      commands?: {
        /** Default: `controller`, in the fleet file's folder. On the `node` they run as root. */
        on?: "controller" | "node";
        drain: string | string[];
        resume: string | string[];
        /** Exits with 0 once the node's work has ended. */
        isIdle?: string | string[];
        /** Exits with 0 if the node is drained already, and with 1 if it is not. */
        isDrained?: string | string[];
      };
    };

const durationForm = /^(?:(\d{1,4})d)?(?:(\d{1,5})h)?(?:(\d{1,6})m)?(?:(\d{1,8})s)?$/;

function secondsOf(duration: string): number {
  const counts = durationForm.exec(duration)?.slice(1) ?? [];
  return [86_400, 3600, 60, 1].reduce((sum, unit, index) => sum + unit * Number(counts[index] ?? 0), 0);
}

const deadline = textThat(
  (it) => durationForm.test(it),
  "a length of time",
  "Give it with its unit: 30s, 90m, 2h, 1h30m or 1d.",
).transform(secondsOf);

const name = textThat(isName, "a node's name", NAME_RULE).refine(
  (it) => it.toUpperCase() !== "ALL",
  explain("To Slurm, that means every node.", "Give the name of this one."),
);

const service = textThat(
  (it) => /^\w[\w.@:-]{0,254}$/.test(it),
  "the name of a service",
  "Write it as systemctl takes it, such as gdm or nvidia-dcgm.",
);

const commands = mapping({
  on: oneOf("controller", "node").optional().describe("Default: controller, in the fleet file's folder."),
  drain: shellText.describe("Takes the node $GPUNODE_NODE out of service."),
  resume: shellText.describe("Puts it back."),
  isIdle: shellText.optional().describe("Exits with 0 once the node's work has ended."),
  isDrained: shellText.optional().describe("Exits with 0 if the node is drained already, with 1 if not."),
});

const map = mapping({
  with: oneOf("wait", "slurm", "commands").describe("Default: wait, or commands where they are given."),
  deadline: deadline.describe("How long to wait, such as 90m or 2h. Default: 1h."),
  name: name.describe("The scheduler's name for the node."),
  stop: z.array(service).describe("Services to stop once the jobs have ended, and to start again."),
  kill: flag.describe("Whether to end what still runs at the deadline. Default: false."),
  commands: commands.describe("Your own commands, as shell text. They are stored in Pulumi's state."),
}).partial();

export function drain(baseDir: string): z.ZodType<DrainSetting> {
  const word = textThat(() => false, "a way to drain", "Write wait, slurm, or a map.", ["wait", "slurm"]);
  return z.union([word, map]).transform((it, context): DrainSetting => {
    if (typeof it === "string") return { with: it === "slurm" ? "slurm" : "wait" };
    const { deadline, commands, with: method = commands ? "commands" : "wait", ...rest } = it;
    const shared = { ...rest, ...(deadline !== undefined && { deadlineSeconds: deadline }) };
    if (method === "commands") {
      if (!commands) return reject(context, "It needs `commands`.", "Give at least {drain, resume}.", "with");
      const { on, ...given } = commands;
      return { ...shared, with: method, commands: on === "node" ? given : { ...given, folder: baseDir } };
    }
    if (commands) {
      return reject(
        context,
        `They cannot be used with \`with: ${method}\`.`,
        "Remove one of the two.",
        "commands",
      );
    }
    if (method === "wait" && rest.name !== undefined) {
      const fix = "Add `with: slurm` or `commands`, or remove it.";
      return reject(
        context,
        "`name` is the scheduler's name for the node, but no scheduler is set.",
        fix,
        "name",
      );
    }
    return { ...shared, with: method };
  });
}
