import * as path from "node:path";
import { namedHosts } from "../../fleet/host-argument";
import { nodeFromInput } from "../../fleet/node-input";
import { portable } from "../../input/portable-path";
import { shownName } from "../../input/text-file";
import { probe } from "../../node/probe";
import { describeNode, type SeenNode } from "../../plan/adopt";
import { isNodeFailure, SshError } from "../../ssh/connection";
import { Pool } from "../../ssh/pool";
import { refuseExisting, writeFleetFolder } from "../fleet/folder";
import { seenFleetText, type SshFiles, templateText } from "../fleet/new";
import { createOutput } from "../print/output";
import { terminalPrompter } from "../session";

export interface Flags {
  fleet: string;
  json?: boolean;
  acceptNewHostKeys?: boolean;
  sshConfig?: string;
  knownHosts?: string;
  force?: boolean;
}

interface ProbedHosts {
  seen: SeenNode[];
  unreachable: { name: string; reason: string }[];
}

async function probeHosts(args: string[], flags: Flags): Promise<ProbedHosts> {
  const { sshConfig, knownHosts, acceptNewHostKeys } = flags;
  const hosts = namedHosts(args).map((host) => ({
    ...host,
    address: nodeFromInput(host.name, { ...host.login, sshConfig, knownHosts }, process.cwd()).address,
  }));
  const pool = new Pool(terminalPrompter());
  try {
    const results = await Promise.all(
      hosts.map(async (host) => {
        try {
          return describeNode(
            host,
            await probe(pool.get({ ...host.address, acceptNewHostKey: acceptNewHostKeys })),
          );
        } catch (error) {
          if (!isNodeFailure(error)) throw error;
          return { name: host.name, reason: error.message };
        }
      }),
    );
    return {
      seen: results.filter((it) => "input" in it),
      unreachable: results.filter((it) => "reason" in it),
    };
  } finally {
    pool.close();
  }
}

export async function run(args: string[], flags: Flags): Promise<number> {
  const output = createOutput(flags);
  if (!flags.force) refuseExisting(flags.fleet);
  const dir = path.dirname(path.resolve(flags.fleet));
  const sshFiles: SshFiles = {
    sshConfig: portable(flags.sshConfig, dir),
    knownHosts: portable(flags.knownHosts, dir),
  };
  const { seen, unreachable }: ProbedHosts =
    args.length > 0 ? await probeHosts(args, flags) : { seen: [], unreachable: [] };
  const failures = unreachable.map(({ name, reason }) => `${name}: ${reason}`);
  if (seen.length === 0 && failures.length > 0) {
    throw new SshError(
      "unreachable",
      [...failures, "No host was reached, so nothing was written."].join("\n"),
    );
  }

  const missing = unreachable.map((it) => it.name);
  const text = args.length > 0 ? seenFleetText(seen, missing, sshFiles) : templateText(sshFiles);
  const files = writeFleetFolder(flags.fleet, text, flags);
  for (const { name, summary, remarks } of seen) output.say([`${name}: ${summary}`, ...remarks].join("\n  "));
  output.say(`Wrote ${files.map(shownName).join(", ")}.`);
  output.say(
    `Next: ${seen.length > 0 ? "read" : "put your nodes in"} ${shownName(flags.fleet)}, then run \`gpunode plan\`.`,
  );
  if (failures.length > 0) {
    output.note(
      [
        ...failures,
        `Left out: ${missing.join(", ")}. Add them by hand, or run init again with --force.`,
      ].join("\n"),
    );
  }
  output.document({ files, nodes: seen.map(({ name, input }) => ({ name, ...input })), unreachable });
  return failures.length > 0 ? 1 : 0;
}
