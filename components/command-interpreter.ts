// Lets a `local.Command` of @pulumi/command run its text on a node, over the login that the program has open. The
// plugin therefore needs no key, and stores none in the state.
import { mkdirSync } from "node:fs";
import path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { runSiteCommand } from "../node/apply/site-command";
import { type CallServer, serveCalls } from "../provider/private-calls";
import { fingerprint } from "../provider/properties";
import type { Target } from "../ssh/connection";
import { cacheFolder } from "../system/cache-folder";
import { packageFile } from "../system/package-file";
import { quote } from "../system/quote";
import { replaceFile } from "../system/replace-file";
import { programPool } from "./program-pool";

/** What command-client.ts sends. */
export interface CommandCall {
  id: string;
  text: string;
}

const commands = new Map<string, { name: string; target: Target | undefined }>();
let server: Promise<CallServer> | undefined;

async function run({ id, text }: CommandCall): Promise<string> {
  const { name = id, target } = commands.get(id) ?? {};
  if (!target) throw new Error(`The site command ${name} was not run, because its node is pending.`);
  return runSiteCommand(programPool(), target, { name, run: text });
}

/**
 * The value of `interpreter`. It is the same in every run, so that the state does not change: it names a script, and
 * the script names this run's socket. A pending node has no `target`.
 */
export async function interpreterFor(resource: string, name: string, target?: Target): Promise<string[]> {
  const id = fingerprint([process.cwd(), pulumi.getProject(), pulumi.getStack(), resource]).slice(0, 16);
  const script = path.join(cacheFolder(), "commands", id);
  if (!pulumi.runtime.isDryRun()) {
    commands.set(id, { name, target });
    const { socket } = await (server ??= serveCalls(run));
    const client = packageFile("dist/components/command-client.js");
    mkdirSync(path.dirname(script), { recursive: true, mode: 0o700 });
    replaceFile(script, `exec ${[process.execPath, client, socket, id].map(quote).join(" ")} "$1"\n`);
  }
  return ["/bin/sh", script];
}
