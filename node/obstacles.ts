// What, in a node's facts alone, would make a change fail or do harm.
import type { BeatenPin } from "../facts/apt";
import { describeLostDriverFiles, isDriverBroken, lostDriverFilesFix } from "../facts/driver-files";
import type { Facts } from "../facts/facts";
import { installedDriver } from "../facts/hardware";
import { otherRevisions } from "../recipes/driver";
import { driverChange, unfinishedChange } from "../recipes/driver-change";
import { describeBeaten, isInstalled } from "../recipes/packages";
import type { Stack } from "../recipes/stack";
import { mebibyte, pinnedNames, type Step } from "../recipes/step";
import { formatBytes } from "./format-bytes";

export interface Obstacle {
  /** The setting to point at. */
  field: string;
  reason: string;
  fix: string;
}

/** For logs, apt's lists, and the distribution's packages that come along, such as a compiler. */
const margin = 512 * mebibyte;

function spaceNeeded(steps: Step[], facts: Facts): [folder: string, bytes: number][] {
  return steps.flatMap((step): [string, number][] => [
    ...Object.entries(step.space ?? {}),
    ...(step.unpacks ?? []).map((it): [string, number] => ["/opt", it.size + it.installedSize]),
    ...(step.installs ?? []).flatMap((it): [string, number][] => {
      if (typeof it === "string" || isInstalled(it, facts)) return [];
      // A name that ends in a CUDA series belongs to a toolkit under /usr/local.
      return [
        ["/var", it.size],
        [/-\d+-\d+$/.test(it.name) ? "/usr/local" : "/usr", it.installedSize],
      ];
    }),
  ]);
}

function diskObstacles(steps: Step[], facts: Facts): Obstacle[] {
  const mounts = new Map<string, { free: number; needed: number }>();
  for (const [folder, bytes] of spaceNeeded(steps, facts)) {
    const disk = facts.disks[folder];
    if (bytes === 0) continue;
    if (!disk) {
      const reason = `df did not say how much is free in ${folder}, and this writes there.`;
      return [
        { field: "node", reason, fix: `Check that \`df ${folder}\` answers on the node, and run again.` },
      ];
    }
    mounts.set(disk.mount, {
      free: disk.freeBytes,
      needed: (mounts.get(disk.mount)?.needed ?? margin) + bytes,
    });
  }
  return [...mounts]
    .filter(([, { free, needed }]) => free < needed)
    .map(([mount, { free, needed }]) => ({
      field: "node",
      reason: `${mount} has ${formatBytes(free)} free, and this needs about ${formatBytes(needed)}.`,
      fix: `Free ${formatBytes(needed - free)} there.`,
    }));
}

function driverObstacles(stack: Stack, facts: Facts): Obstacle[] {
  // Whatever state that left the driver in, finishing or undoing it is the cure.
  if (unfinishedChange(facts)) return [];
  const { driver: wanted } = stack;
  const change = driverChange(stack, facts);
  const { loaded, library, onDisk, smi } = facts.driver;
  const present = installedDriver(facts);
  const obstacle = (reason: string, fix: string): Obstacle[] => [{ field: "driver", reason, fix }];
  if (smi === "hung") {
    return obstacle(
      "nvidia-smi does not answer: a card or the driver is stuck.",
      "If it is only slow, turn persistence mode on: `sudo nvidia-smi -pm 1`. If not, read `dmesg` on the node, and reboot it.",
    );
  }
  if (loaded && library && loaded !== library) {
    return obstacle(
      `Driver ${loaded} is loaded, but its library is ${library}, so no CUDA program can start.`,
      "Reboot the node to load the newer driver.",
    );
  }
  // A change needs a whole driver to go back to, and the owner's own packages are not gpunode's to complete.
  const isOwners = !wanted || (!facts.records.includes("driver") && otherRevisions(wanted, facts).length > 0);
  if (isDriverBroken(facts) && (change || isOwners)) {
    return obstacle(describeLostDriverFiles(facts) ?? "", lostDriverFilesFix(facts));
  }
  if (change && (stack.driverOnly || facts.driver.unpackaged)) {
    return obstacle(
      `Driver ${present} cannot be replaced: ${stack.driverOnly ? "it does not name the card, so no other could be proved" : "it is not from packages"}.`,
      "Remove it and run again, and gpunode installs the new one.",
    );
  }
  if (!wanted && !loaded && present && Object.keys(onDisk).length === 0) {
    return obstacle(
      `The node has the library of driver ${present}, but no module for kernel ${facts.kernel.running}.`,
      `Build it: install linux-headers-${facts.kernel.running} and run \`dkms autoinstall\`. ` +
        "Or remove that driver, and gpunode installs a whole one.",
    );
  }
  if (wanted && (!loaded || change) && facts.secureBoot === "no-key") {
    return obstacle(
      "Secure Boot is on and no key of DKMS's is enrolled, so the kernel would refuse the driver's modules.",
      "Turn Secure Boot off in the firmware, or make a key, enrol it with `mokutil --import`, and confirm it " +
        "at the console. docs/upgrades.md has the commands.",
    );
  }
  return [];
}

/** gpunode edits no pin of the owner's, and none of its own can be read before /etc/apt/preferences. */
export function pinObstacles([first, ...others]: BeatenPin[]): Obstacle[] {
  if (!first) return [];
  const more = others.length > 0 ? ` The same holds for ${others.map((it) => it.name).join(", ")}.` : "";
  const files = [...new Set([first, ...others].flatMap((it) => it.files))].join(" and ");
  return [
    {
      field: "node",
      reason: `gpunode's pin on ${first.name} is ${describeBeaten(first)}, so apt would not keep to the locked version.${more}`,
      fix: `Take these packages out of ${files}, or move that pin to /etc/apt/preferences.d/50-site, with a priority of at most 1000.`,
    },
  ];
}

export function obstacles(stack: Stack, facts: Facts, steps: Step[]): Obstacle[] {
  if (facts.os !== stack.os || facts.machine !== stack.machine) {
    const reason = `The node is ${facts.os} on ${facts.machine}, and the plan is for ${stack.os} on ${stack.machine}.`;
    return [{ field: "node", reason, fix: "Plan again." }];
  }
  const pinned = steps.flatMap(pinnedNames);
  const beaten = (facts.beatenPins ?? []).filter((it) => pinned.includes(it.name));
  return [...driverObstacles(stack, facts), ...pinObstacles(beaten), ...diskObstacles(steps, facts)];
}
