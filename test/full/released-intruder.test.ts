// The control for test/quick/intruder.test.ts: the same requests, sent to the released gpunode, are obeyed.
import { breakNode, engineAttacks, intrude } from "../intruder";
import { type Lab, startLab } from "../lab";
import { describeLab } from "../lab/jest";
import { type Command, mustRun } from "../lab/processes";
import { buildReleased } from "../released/build";

describeLab("another account, while the released gpunode runs", () => {
  let lab: Lab;
  let up: Command;

  beforeAll(async () => {
    lab = await startLab({ nodes: [{ name: "node1" }] });
    lab.writeFleet({ defaults: { cuda: 12.4, cudnn: "none", openblas: "none" }, nodes: { node1: {} } });
    up = [await buildReleased(), "up", "--yes"];
    await mustRun(up, { cwd: lab.dir, env: lab.env });
  });
  beforeEach(() => breakNode(lab));
  afterAll(() => lab?.stop());

  test("is obeyed by the provider and by the program", async () => {
    const seen = await intrude(lab, up, lab.env, ["provider", "program"]);
    expect(seen.obeyed).toEqual(["create", "read", "update"]);
    expect(seen.answers).toContain("got the program's inputs");
  });

  test.each(engineAttacks)("is obeyed by the engine: %s", async (attack) => {
    expect((await intrude(lab, up, lab.env, [attack])).obeyed).toEqual([attack]);
  });
});
