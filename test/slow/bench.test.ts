import fs from "node:fs";
import type { Measurement } from "../../audit/measurement";
import { measureGpus } from "../../diagnose/bench/measure";
import { Pool } from "../../ssh/pool";
import { type Lab, startLab } from "../lab";
import { describeLab } from "../lab/jest";
import { until } from "../until";

const toolkit = "/opt/gpunode/current/cuda";
const card = "0000:3b:00.0";

describeLab("bench on a node that gpunode set up", () => {
  const pool = new Pool();
  let lab: Lab;
  const alice = () => pool.get({ ...lab.node("node1").target, user: "alice" });
  const leftovers = () =>
    fs.readdirSync(lab.node("node1").path("/tmp")).filter((it) => it.startsWith("gpunode-bench"));

  beforeAll(async () => {
    lab = await startLab({ nodes: [{ name: "node1", gpus: ["8.6", "8.6"] }] });
    lab.writeFleet({ defaults: { cuda: 12.4 }, nodes: { node1: { host: lab.node("node1").address } } });
    expect((await lab.gpunode(["up", "--yes"])).code).toBe(0);
  }, 600_000);
  afterAll(async () => {
    pool.close();
    await lab?.stop();
  });

  test("sound same-model GPUs give no finding, and no file changes", async () => {
    const listing = () =>
      lab.node("node1").root("find /opt /etc /home /var/lib -printf '%p %s %C@\\n'; ls -A /tmp");
    const before = await listing();
    const { code, stdout } = await lab.gpunode(["bench", "--json"]);
    expect((JSON.parse(stdout) as Measurement).nodes).toMatchObject([
      { cuda: "12.4", gpus: [{ status: "measured" }, { status: "measured" }], findings: [] },
    ]);
    expect(code).toBe(0);
    expect(await listing()).toEqual(before);
  });

  test("a toolkit that does not build gives way to the next", async () => {
    const { attempts, gpus: cards } = await measureGpus(alice(), [card], ["/gone", toolkit, "PATH"]);
    expect(attempts.map((it) => it.start?.exitCode)).toEqual([undefined, 0]);
    expect(cards[0]?.microseconds).toHaveLength(1000);
  });

  test("a lost link ends the measuring, and the folder is removed", async () => {
    const measuring = measureGpus(alice(), Array<string>(2000).fill(card), [toolkit]).catch(() => "lost");
    await until(
      () => leftovers().length > 0,
      () => "the folder",
    );
    alice().disconnect();
    expect(await measuring).toBe("lost");
    await until(
      () => leftovers().length === 0,
      () => "its removal",
    );
  });
});
