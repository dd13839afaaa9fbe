// Nodes that are named by ssh aliases, through the real Pulumi engine.
import fs from "node:fs";
import path from "node:path";
import { type Lab, startLab } from "../lab";
import { describeLab } from "../lab/jest";

describeLab("a node whose name is an ssh alias with punctuation", () => {
  const alias = "gate+login+node:%s=é~";
  let lab: Lab;
  const json = async (...args: string[]) => {
    const { code, stdout, stderr } = await lab.gpunode([...args, "--json"]);
    return { code, stderr, ...JSON.parse(stdout) };
  };

  beforeAll(async () => {
    lab = await startLab({ nodes: [{ name: "node1" }] });
    const config = path.join(lab.dir, "ssh_config");
    const own = `Host gate+*\n  HostName ${lab.node("node1").address}\n`;
    fs.writeFileSync(config, own + fs.readFileSync(config, "utf8"));
    lab.writeFleet({ defaults: { cuda: "12.4", cudnn: "none", openblas: "none" }, nodes: { [alias]: {} } });
  });
  afterAll(() => lab?.stop());

  test("is provisioned, is then unchanged, and is audited by its name", async () => {
    const ended = (status: string) => ({ code: 0, nodes: [{ name: alias, status }] });
    expect(await json("up", "--yes", "--limit", alias)).toMatchObject(ended("verified"));
    expect(await json("up", "--yes")).toMatchObject(ended("unchanged"));
    expect(await json("audit", "--limit", "gate+*")).toMatchObject(ended("clean"));
    const { nodes } = await json("audit", "--ssh-config", "ssh_config", `admin@${alias}`);
    expect(nodes).toMatchObject([{ name: alias, runs: { cuda: expect.stringMatching(/^12\.4/) } }]);
  });
});
