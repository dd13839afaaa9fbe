// A site's own steps, as @pulumi/command resources.
import { readFileSync } from "node:fs";
import type { types } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { FleetError, type SiteCommand } from "../fleet/fleet";
import { resolveTarget } from "../ssh/config";
import type { Endpoint } from "../ssh/connection";
import type { Pool } from "../ssh/pool";
import type { CurrentGeneration, NodeArgs } from "./generations";
import { commandName, type Credentials, type Hop, type Intent, type Site } from "./resource-inputs";

type Connection = pulumi.Unwrap<types.input.remote.ConnectionArgs>;

/** Where a node's commands will run, with the host keys that planning checked. */
export async function siteOf({ status, node }: Intent, pool: Pick<Pool, "get">): Promise<Site | undefined> {
  if (status !== "ready" || node.commands.length === 0) return undefined;
  const endpoint = await pool.get(node.address).endpoint();
  const hops = endpoint ? [endpoint, ...endpoint.jumps].map(hopOf) : [];
  const route = endpoint && resolveTarget(node.address);
  if (hops.length > 2 || route?.proxyCommand || route?.jump?.proxyCommand) {
    throw new FleetError(
      `${node.places.commands ?? node.places.node}  ${node.name}: commands can pass through one jump host, but not through more, nor through a ProxyCommand.\n` +
        "  Remove its `commands`, or run gpunode from a machine nearer to it.\n  Nothing was changed.",
    );
  }
  // Copied because the SDK asks `instanceof Array`, which under jest is false for a cloned array.
  return { commands: [...node.commands], hops };
}

/** The plugin reads SSH_AUTH_SOCK itself. Naming that socket would change the state at each new login. */
export async function agentSocketsOf({ node }: Intent, pool: Pick<Pool, "get">): Promise<string[]> {
  const endpoint = await pool.get(node.address).endpoint();
  const hops = endpoint ? [endpoint, ...endpoint.jumps] : [];
  return hops.map(({ agentSocket = "" }) => (agentSocket === process.env.SSH_AUTH_SOCK ? "" : agentSocket));
}

function hopOf({ host, port, user, hostKey, identityFile, agentSocket }: Endpoint): Hop {
  return {
    host,
    port,
    user,
    hostKey,
    ...(identityFile && { identityFile }),
    agent: agentSocket !== undefined,
  };
}

function login({ identityFile, agent, ...address }: Hop, given: Credentials, socket?: string): Connection {
  if (agent) return { ...address, ...(socket && { agentSocketPath: socket }) };
  const privateKey = identityFile ? readFileSync(identityFile, "utf8") : given.privateKey;
  if (privateKey === undefined)
    return { ...address, password: given.password ?? process.env.GPUNODE_PASSWORD };
  return {
    ...address,
    privateKey,
    privateKeyPassword: given.passphrase ?? process.env.GPUNODE_KEY_PASSPHRASE,
  };
}

function connectionTo(
  [node, jump]: Hop[],
  given: Credentials,
  sockets: string[] = [],
): Connection | undefined {
  return node && { ...login(node, given, sockets[0]), ...(jump && { proxy: login(jump, {}, sockets[1]) }) };
}

/**
 * The commands follow what the current generation last recorded, not the fleet file. A node that was never
 * switched so has none, and one that is pending now has the very ones it had, which Pulumi leaves alone.
 * Returns what to depend on to come after them.
 */
export function declareCommands(
  name: string,
  args: NodeArgs,
  current: CurrentGeneration,
  parent: pulumi.Resource,
): pulumi.Output<pulumi.Resource[]> {
  const declare = (
    commands: SiteCommand[],
    connection: pulumi.Input<Connection> | undefined,
    ignoreChanges: string[],
  ): pulumi.Resource => {
    const { local, remote } = require("@pulumi/command") as typeof import("@pulumi/command");
    let dependsOn: pulumi.Resource = current;
    for (const command of commands) {
      // With no `update` of its own, a new address or key would run `create` again.
      const inputs = { create: command.run, update: ":", triggers: [current.generation, command.run] };
      const opts: pulumi.CustomResourceOptions = { parent, dependsOn, ignoreChanges };
      dependsOn = connection
        ? new remote.Command(commandName(name, command), { ...inputs, connection }, opts)
        : new local.Command(commandName(name, command), inputs, opts);
    }
    return dependsOn;
  };
  const credentials = pulumi.output(args.credentials ?? {});

  const recorded = pulumi.all([current.appliedSite, current.reason, args.plan, credentials]);
  const declared = recorded.apply(([site, reason, plan, given]) => {
    if (!site) return [];
    // A pending node may be out of reach, and this operator may not have the key that last logged in to it.
    const idle = Boolean(plan.pending || reason);
    const [node] = site.hops;
    const connection = idle
      ? node && { host: node.host }
      : connectionTo(site.hops, { ...plan.typed, ...given }, plan.agentSockets);
    return [declare(site.commands, connection, idle ? ["connection"] : [])];
  });

  // A preview skips that callback for a node that will change, and would show its commands as deleted.
  if (!pulumi.runtime.isDryRun() || args.commands.length === 0) return declared;
  pulumi.output(
    isKnown(declared).then((known) => {
      const connection = declared.apply(() => ({ host: "" }));
      if (!known) declare(args.commands, args.local ? undefined : connection, []);
    }),
  );
  return declared;
}

/** The SDK has no public way to ask this. */
function isKnown(output: pulumi.Output<unknown>): Promise<boolean> {
  return (output as unknown as { isKnown: Promise<boolean> }).isKnown;
}
