// test/full/released-intruder.test.ts shows that the released gpunode obeys each of these requests.
import fs from "node:fs";
import path from "node:path";
import { writeProject } from "../../engine/project";
import { breakNode, engineAttacks, intrude, withoutNamespaces } from "../intruder";
import { type Lab, startLab } from "../lab";
import { describeLab } from "../lab/jest";
import { mustRun } from "../lab/processes";
import { pulumiEnvironment } from "../pulumi";

describeLab("another account on the controller", () => {
  let lab: Lab;
  const up = ["gpunode", "up", "--yes"] as const;
  const refusals = ["create", "update"].map((it) => expect.stringMatching(`^${it}: gpunode refused`));

  beforeAll(async () => {
    lab = await startLab({ nodes: [{ name: "node1" }] });
    lab.writeFleet({ defaults: { cuda: 12.4, cudnn: "none", openblas: "none" }, nodes: { node1: {} } });
    await mustRun(up, { cwd: lab.dir, env: lab.env });
  });
  beforeEach(() => breakNode(lab));
  afterAll(() => lab?.stop());

  test("finds no port of the run, and cannot open its sockets", async () => {
    const seen = await intrude(lab, up, lab.env, ["sockets"]);
    expect(seen).toMatchObject({ ports: [], code: 0 });
    // The engine, its monitor, the program and the provider.
    expect(seen.hidden).toBeGreaterThanOrEqual(4);
    expect(new Set(seen.answers)).toEqual(new Set(["EACCES"]));
  });

  describe("where the system allows no namespace", () => {
    test("is refused by the provider and by the program", async () => {
      const seen = await intrude(lab, up, withoutNamespaces(lab), ["provider", "program"]);
      expect(seen).toMatchObject({ obeyed: [], code: 0 });
      expect(seen.answers).toEqual(expect.arrayContaining([...refusals, expect.stringMatching(/^run: /)]));
      expect(seen.answers).not.toContain("got the program's inputs");
    });

    test.each(engineAttacks)("gets nothing run by the engine: %s", async (attack) => {
      const seen = await intrude(lab, up, withoutNamespaces(lab), [attack]);
      expect(seen).toMatchObject({ obeyed: [], answers: [expect.stringMatching(/^registerResource: /)] });
    });

    test("cannot read another project's secrets, since that backend is refused", async () => {
      const [other, backend] = [path.join(lab.dir, "other"), `file://${lab.dir}`];
      fs.mkdirSync(other);
      fs.writeFileSync(
        path.join(other, "Pulumi.yaml"),
        `name: payroll\nruntime: nodejs\nbackend: {url: "${backend}"}`,
      );
      const inOther = { cwd: other, env: pulumiEnvironment(lab.env) };
      await mustRun(["pulumi", "stack", "init", "prod"], inOther);
      const env = withoutNamespaces(lab);
      expect(await lab.gpunode(up.slice(1), { env })).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/also holds organization\/payroll\/prod[^]*Nothing was changed/),
      });
      const alone = { ...env, GPUNODE_PRIVATE_CONTROLLER: "1" };
      expect(await lab.gpunode(up.slice(1), { env: alone })).toMatchObject({ code: 0 });
    });
  });

  test("gets nothing run by the provider under plain pulumi", async () => {
    writeProject(lab.dir);
    const plain = [
      "pulumi",
      "up",
      "--yes",
      "--skip-preview",
      "--non-interactive",
      "--stack",
      "fleet",
    ] as const;
    const seen = await intrude(lab, plain, pulumiEnvironment(lab.env), ["provider", "relay"]);
    expect(seen.obeyed).toEqual([]);
    expect(seen.answers).toEqual(expect.arrayContaining([...refusals, "read: done"]));
    expect(seen.output).toMatch(/intruder[^]*gpunode refused this change/);
  });
});
