// Root on the node that builds decides what the other nodes run, so a build stays within its fleet.
import fs from "node:fs";
import path from "node:path";
import { stage } from "../../node/apply/stage";
import type { ReadyPlan } from "../../plan/plan";
import { Pool } from "../../ssh/pool";
import { type Lab, startLab } from "../lab";
import { optionsOf, readyPlans } from "../lab/converge";
import { asRoot } from "../lab/gpu-users";
import { describeLab } from "../lab/jest";

describeLab("fleets that share one cache folder", () => {
  let lab: Lab;
  let plans: ReadyPlan[];
  const pool = new Pool();
  const names = ["red1", "red2", "blue1", "blue2", "alone1", "alone2"];
  const cache = () => path.join(lab.dir, "cache/gpunode/builds");
  const cachedFiles = () =>
    fs.readdirSync(cache(), { recursive: true, encoding: "utf8" }).filter((it) => it.includes(".tar.gz"));

  /** Stages the node, and gives the name of the node whose build it then holds. */
  async function builderFor(name: string, fleet: string | undefined): Promise<string> {
    const plan = plans.find((it) => it.node.name === name);
    if (!plan) throw new Error(`${name} is out of reach.`);
    await stage(pool.get(plan.node.address), plan.stack, { ...optionsOf(plan), fleet });
    return asRoot(lab.node(name), "cat /opt/gpunode/generations/*/apps/solver/builder");
  }

  beforeAll(async () => {
    lab = await startLab({ nodes: names.map((name) => ({ name })) });
    process.env.XDG_CACHE_HOME = path.join(lab.dir, "cache");
    fs.mkdirSync(path.join(lab.dir, "solver"));
    const solver = { folder: "solver", build: 'uname -n >"$OUT/builder"', check: "true" };
    lab.writeFleet({
      defaults: { cuda: "12.4", cudnn: "none", openblas: "none", apps: { solver } },
      nodes: Object.fromEntries(names.map((name) => [name, {}])),
    });
    plans = await readyPlans(pool, path.join(lab.dir, "fleet.yaml"));
  });
  afterAll(async () => {
    pool.close();
    await lab?.stop();
  });

  test("two fleets that stage at once each make their own build", async () => {
    expect(await Promise.all([builderFor("red1", "red"), builderFor("blue1", "blue")])).toEqual([
      "red1",
      "blue1",
    ]);
  });

  test("a later node gets its own fleet's build from the cache", async () => {
    expect(await Promise.all([builderFor("red2", "red"), builderFor("blue2", "blue")])).toEqual([
      "red1",
      "blue1",
    ]);
  });

  test("a node with no fleet, or of a new one, takes no build that an earlier release cached", async () => {
    // That release kept them directly in the folder.
    for (const file of cachedFiles().sort().slice(0, 2))
      fs.copyFileSync(path.join(cache(), file), path.join(cache(), path.basename(file)));
    const before = cachedFiles();
    expect(await builderFor("alone1", undefined)).toBe("alone1");
    expect(cachedFiles()).toEqual(before);
    expect(await builderFor("alone2", "green")).toBe("alone2");
  });
});
