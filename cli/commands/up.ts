import { existsSync } from "node:fs";
import path from "node:path";
import type { Fleet } from "../../fleet/fleet";
import { loadFleet, parseFleet } from "../../fleet/load";
import { YamlText } from "../../fleet/yaml/edit";
import { portable } from "../../input/portable-path";
import { explain, FleetError } from "../../input/problems";
import { shownName } from "../../input/text-file";
import { planSession } from "../apply/planning";
import { rollOut } from "../apply/roll-out";
import { writeFleetFolder } from "../fleet/folder";
import { type AdHocFlags, adHocFlags, adHocFleetText, type SshFiles } from "../fleet/new";
import { type EngineFlags, openSession } from "../session";

type Flags = EngineFlags & AdHocFlags & SshFiles;

const sshFlags = ["sshConfig", "knownHosts"] as const;

/** A path on the command line starts from the current folder, and one in a fleet file from that file's. */
function newFleetText(host: string, flags: Flags): { name: string; text: string } {
  const inFile = (file?: string): string | undefined =>
    portable(file, path.dirname(path.resolve(flags.fleet)));
  const mirrorKey = flags.mirrorKey?.includes("://") ? flags.mirrorKey : inFile(flags.mirrorKey);
  const { name, text } = adHocFleetText(host, { ...flags, mirrorKey });
  let yaml = new YamlText(text, false);
  for (const key of sshFlags) {
    const file = inFile(flags[key]);
    if (file !== undefined) yaml = yaml.set([key], file);
  }
  return { name, text: yaml.text };
}

/** A refusal must not point into a file that does not exist yet. */
function placedAtFlags(fleet: Fleet): Fleet {
  const places = { node: "the command line", repository: "--mirror" };
  const ofParts = Object.fromEntries(["cuda", "cudnn", "openblas", "driver"].map((it) => [it, `--${it}`]));
  return { ...fleet, nodes: fleet.nodes.map((it) => ({ ...it, places: { ...places, ...ofParts } })) };
}

/** `newText` is the text of a new fleet file, to write once the plan is agreed. */
function fleetFor(host: string | undefined, flags: Flags): { fleet: Fleet; newText?: string } {
  const file = shownName(flags.fleet);
  if (host === undefined) {
    const given = [...adHocFlags, ...sshFlags].find((key) => flags[key] !== undefined);
    if (!given) return { fleet: loadFleet(flags.fleet) };
    const flag = given.replace(/[A-Z]/, (it) => `-${it.toLowerCase()}`);
    throw new FleetError(
      explain(
        `--${flag} goes with a user@host.`,
        sshFlags.some((it) => it === given)
          ? `For a fleet, set \`${given}:\` in ${file}.`
          : `For a fleet, use \`gpunode upgrade\`, or edit ${file} and run \`gpunode up\`.`,
      ),
    );
  }
  const { name, text } = newFleetText(host, flags);
  const requested = parseFleet(text, flags.fleet);
  if (!existsSync(flags.fleet)) return { fleet: placedAtFlags(requested), newText: text };
  // The same command again, as after a reboot or a failure, continues with the file that it wrote.
  const fleet = loadFleet(flags.fleet);
  const meaning = ({ nodes }: Fleet): string =>
    JSON.stringify(nodes.map(({ address, settings }) => [address, settings]));
  if (meaning(fleet) === meaning(requested)) return { fleet };
  throw new FleetError(
    explain(
      `${file} exists, and says something else.`,
      `${
        fleet.nodes.some((it) => it.name === name)
          ? `Edit the settings of ${name} there`
          : `Add \`${/^\w/.test(name) ? name : JSON.stringify(name)}:\` under its \`nodes:\``
      }, and run \`gpunode up\`. For another fleet, name a new file with --fleet.`,
    ),
  );
}

export async function run([host]: string[], flags: Flags): Promise<number> {
  const { fleet, newText } = fleetFor(host, flags);
  const session = openSession(flags, fleet);
  const write = (): void => {
    if (newText === undefined) return;
    session.output.note(`Wrote ${writeFleetFolder(flags.fleet, newText).map(shownName).join(", ")}.`);
  };
  const plan = await planSession(session, { command: "up" });
  return rollOut(session, flags, { command: "up", plan, files: { write } });
}
