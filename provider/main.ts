import { readFileSync } from "node:fs";
import { main } from "@pulumi/pulumi/provider";
import type { Pool } from "../ssh/pool";
import { forwardingProvider, providerSocket } from "./forwarding";
import type { LifeCycle } from "./provider";

/** The SDK's server would outlive a killed engine. Jobs on the nodes are detached, so exiting does not harm them. */
function exitWithEngine(): void {
  const engine = process.ppid;
  setInterval(() => {
    if (process.ppid !== engine) process.exit(1);
  }, 250).unref();
}

/** For plain `pulumi`. It is loaded only then, since it is most of gpunode. */
async function ownProvider(engine: string): Promise<LifeCycle> {
  const [{ Pool }, { engineLog }, { createProvider }] = await Promise.all([
    import("../ssh/pool.js"),
    import("./engine-log.js"),
    import("./provider.js"),
  ]);
  const pools = new Map<string | undefined, Pool>();
  const poolIn = (folder?: string): Pool => {
    const pool = pools.get(folder) ?? new Pool(undefined, folder);
    pools.set(folder, pool);
    return pool;
  };
  return createProvider(poolIn, engineLog(engine));
}

export async function serve(args: string[]): Promise<void> {
  // The engine's address follows its logging and tracing flags.
  const address = args.findLast((arg) => /^[\w.]+:\d+$/.test(arg));
  if (address === undefined) {
    console.error("This is gpunode's Pulumi provider, which Pulumi starts. Run `gpunode up` or `pulumi up`.");
    process.exit(2);
  }
  exitWithEngine();
  const manifest = readFileSync(require.resolve("gpunode/package.json"), "utf8");
  const { version } = JSON.parse(manifest) as { version: string };
  const socket = process.env[providerSocket];
  // It has no `delete`: it could not tell a destroy from a node taken out of the fleet file, so Pulumi only forgets.
  await main({ version, ...(socket ? forwardingProvider(socket) : await ownProvider(address)) }, args);
}
