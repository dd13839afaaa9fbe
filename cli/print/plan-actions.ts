// What `up` will do on one node, in words and in order.
import { defaultDeadlineSeconds } from "../../model/drain";
import type { Facts } from "../../model/facts/facts";
import type { Step } from "../../model/step";
import type { ReadyPlan } from "../../plan/plan";
import { platformOf } from "../../platform";
import { needsSwitch, steps } from "../../recipes";
import { offeringSteps, pruningSteps, surplusGenerations } from "../../recipes/cleanup";
import { driverChange, unfinishedChange } from "../../recipes/driver/change";
import { needsLoading } from "../../recipes/driver/install";
import { abandonedChange } from "../../recipes/driver/replace";
import { unverifiedSwitch } from "../../recipes/environment";
import { catchingUpSteps } from "../../recipes/generation/copied-packages";
import { concealingSteps } from "../../recipes/generation/public-manifest";
import { recentGenerations } from "../../recipes/generation/recent";
import { generationId } from "../../recipes/stack";

/** A step that installs runs whenever its recipe differs in any way, and then may find its packages there. */
function stepLines({ title, installs, touchesDriver }: Step, { facts, downloads }: ReadyPlan): string[] {
  if (!installs || touchesDriver || !title.startsWith("install ")) return [title];
  // The facts list only some packages. For the others the dry run tells, unless unfinished work prevented it.
  const hadDryRun = !facts.records.includes("apt-running") && !unfinishedChange(facts);
  const isMissing = installs.some((it) =>
    typeof it === "string"
      ? !hadDryRun || downloads.some(({ name }) => name === it)
      : !platformOf(facts).packages.isInstalled(it, facts),
  );
  if (isMissing) return [title];
  const pinned = installs.filter((it) => typeof it !== "string");
  return platformOf(facts).packages.differences(pinned, facts).length > 0
    ? [title.replace("install", "pin the installed")]
    : [];
}

function mayReboot({ node }: ReadyPlan): boolean {
  return node.settings.reboot && node.address.host !== "local";
}

/** A change of driver, with the drain around it. */
function whileDrained(plan: ReadyPlan, change: string): string[] {
  const { drain = { with: "wait" } } = plan.node.settings;
  const { deadlineSeconds: seconds = defaultDeadlineSeconds, stop = [], kill } = drain;
  const how = { wait: "", slurm: " in Slurm", commands: " with the site's commands" }[drain.with];
  const deadline = seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`;
  return [
    `drain the node${how}: wait up to ${deadline} for its jobs, then ${kill ? "kill those that still run" : "give up"}`,
    ...(stop.length > 0 ? [`stop ${stop.join(", ")} until the node is resumed`] : []),
    change,
    ...(mayReboot(plan) ? ["reboot, if the driver cannot be changed without it"] : []),
  ];
}

/** The facts that pruning goes by, as they will be once this generation is current. */
function afterSwitch(facts: Facts, id: string): Facts {
  const recent = [id, ...recentGenerations(facts)].join("\n");
  return {
    ...facts,
    current: id,
    generations: { ...facts.generations, [id]: { parts: {}, ...facts.generations[id], sealed: true } },
    notes: { ...facts.notes, generations: recent },
    records: facts.records.filter((it) => it !== unverifiedSwitch),
    times: facts.times && { ...facts.times, lastSwitch: facts.times.now },
  };
}

/** What follows the switch, or stands in for it on a node that needs none. */
function tidying({ stack, facts, differences, node }: ReadyPlan): string[] {
  if (differences.switch.length === 0) return [];
  const isSwitched = differences.switch.some(needsSwitch);
  const then = isSwitched ? afterSwitch(facts, generationId(stack)) : facts;
  const pruned = surplusGenerations(then, node.settings.keep).map(
    (id) => `prune ${id}${facts.generations[id]?.usedBy ? ", if the programs that use it have ended" : ""}`,
  );
  const others = [
    ...concealingSteps(facts),
    ...(pruned.length > 0 ? [] : pruningSteps(then, node.settings.keep, "-")),
    ...(isSwitched ? [] : offeringSteps(facts)),
    ...catchingUpSteps(stack, facts).filter(({ installs }) => installs),
  ];
  return [...pruned, ...others.map(({ title }) => title)];
}

export function actions(plan: ReadyPlan): string[] {
  const { stack, facts, differences, node, commands = [] } = plan;
  const when = (condition: unknown, ...lines: string[]): string[] => (condition ? lines : []);
  const abandoned = abandonedChange.differences(stack, facts).length > 0 && unfinishedChange(facts);
  const reboot = mayReboot(plan) ? "with a reboot if that is needed" : "or stop if that needs a reboot";
  const { drain } = node.settings;
  const isDrained =
    facts.notes.drain !== undefined ||
    (driverChange(stack, facts) && drain && (drain.with !== "wait" || drain.stop?.length));
  const isVerified = differences.stage.length > 0 || differences.switch.some(needsSwitch);
  return [
    ...(abandoned ? whileDrained(plan, `put driver ${abandoned.from.version} back`) : []),
    ...steps("stage", stack, facts).flatMap((it) => stepLines(it, plan)),
    ...when(needsLoading(stack, facts), `load the driver, ${reboot}`),
    ...when(isVerified && !stack.driverOnly, "verify on each GPU"),
    ...steps("switch", stack, facts).flatMap(({ script, title }) =>
      script === "recipes/driver/scripts/change-driver.sh"
        ? whileDrained(plan, title.replace("drain, then ", ""))
        : title,
    ),
    ...when(isDrained, "resume the node"),
    ...tidying(plan),
    ...commands.map((name) => `run the site command ${name}`),
  ];
}
