// Two operators who share a Pulumi state on a real S3 server. Each test goes on from the last.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { writeProject } from "../../engine/project";
import { type Lab, startLab } from "../lab";
import { Checkout, nvccVersions } from "../lab/checkout";
import { describeLab } from "../lab/jest";
import { run } from "../lab/processes";
import { type S3, startS3 } from "../lab/s3";
import { pulumiEnvironment, startPulumi } from "../pulumi";

describeLab("a team with its state on S3", () => {
  let lab: Lab;
  let s3: S3;
  let ann: Checkout;
  let bo: Checkout;
  let printed = "";
  const secrets = {
    GPUNODE_SUDO_PASSWORD: "sudo-secret-52c8e0",
    PULUMI_CONFIG_PASSPHRASE: "phrase-of-the-team",
  };
  const envOf = ({ dir }: Checkout) => ({
    ...s3.credentials,
    ...secrets,
    // With no credentials the AWS library would ask a cloud's metadata address for some.
    AWS_EC2_METADATA_DISABLED: "true",
    PULUMI_HOME: path.join(dir, "home"),
    XDG_CACHE_HOME: path.join(dir, "home/cache"),
  });
  const gpunode = async (who: Checkout, args: string, env = {}) => {
    const result = await lab.gpunode(args.split(" "), { cwd: who.dir, env: { ...envOf(who), ...env } });
    printed += result.stdout + result.stderr;
    return result;
  };
  const stateOf = async (who: Checkout) => {
    const env = { ...pulumiEnvironment(lab.env), ...envOf(who) };
    const shown = await startPulumi(["stack", "output", "--json", "--stack", "fleet"], who.dir, env).ended;
    return JSON.parse(shown.stdout).nodes;
  };
  const pull = (to: Checkout, from: Checkout) => {
    for (const file of ["fleet.yaml", "fleet.lock"]) to.write(file, from.read(file));
  };

  beforeAll(async () => {
    [lab, s3] = await Promise.all([startLab({ nodes: [{ name: "node1" }] }), startS3()]);
    await lab
      .node("node1")
      .root(`echo admin:${secrets.GPUNODE_SUDO_PASSWORD} | chpasswd; sed -i s/NOPASSWD:// /etc/sudoers.d/*`);
    lab.writeFleet({ defaults: { cuda: 12.4, cudnn: "none", openblas: "none" }, nodes: { node1: {} } });
    const first = new Checkout(lab);
    expect(await first.run("lock")).toMatchObject({ code: 0 });
    [ann, bo] = [first.clone("ann"), first.clone("bo")];
    for (const it of [ann, bo]) {
      writeProject(it.dir);
      it.write("Pulumi.yaml", it.read("Pulumi.yaml").replace("file://.", s3.url));
    }
  });
  afterAll(() => Promise.all([lab?.stop(), s3?.stop()]));

  test("what one does, the other finds in the state", async () => {
    expect(await gpunode(ann, "up --yes")).toMatchObject({ code: 0 });
    pull(bo, ann);
    expect(await gpunode(bo, "up --yes")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Nothing to change"),
    });
    expect(await stateOf(bo)).toMatchObject({ node1: { status: "verified", versions: { cuda: "12.4.1" } } });
    expect([ann, bo].filter(({ dir }) => fs.existsSync(path.join(dir, ".pulumi")))).toEqual([]);
  });

  test("a plan reads the shared state, and so knows of a node that has left the fleet file", async () => {
    const yaml = bo.read("fleet.yaml");
    bo.write("fleet.yaml", "nodes:\n  node2: { hold: not delivered }\n");
    const { stdout } = await gpunode(bo, "plan --json");
    bo.write("fleet.yaml", yaml);
    expect(JSON.parse(stdout)).toMatchObject({ unmanaged: ["node1"] });
  });

  test("while one is at work, the other is told who, and changes nothing", async () => {
    const node = lab.node("node1");
    await node.root(
      `echo 'DPkg::Pre-Invoke {"while [ ! -e /run/go ]; do touch /run/held; sleep 0.2; done";};' >/etc/apt/apt.conf.d/99gate`,
    );
    const upgrading = gpunode(bo, "upgrade --cuda 12.8 --yes");
    while (!fs.existsSync(node.path("/run/held"))) await sleep(200);
    const before = ann.files();
    const refused = await gpunode(ann, "up --yes");
    await node.root("touch /run/go");
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/fleet is in use by \S+@\S+ /) });
    expect(ann.files()).toEqual(before);
    expect(await upgrading).toMatchObject({ code: 0 });
    expect(await stateOf(ann)).toMatchObject({ node1: { versions: { cuda: "12.8.0" } } });
  });

  test("a checkout that is behind is refused, and once it has pulled it can roll back", async () => {
    expect(await gpunode(ann, "up --yes")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("12.8.0 to 12.4.1"),
    });
    pull(ann, bo);
    expect(await gpunode(ann, "rollback --yes")).toMatchObject({ code: 0 });
    expect(await nvccVersions(lab, ["node1"])).toEqual(["12.4.131"]);
    expect(await stateOf(bo)).toMatchObject({ node1: { versions: { cuda: "12.4.1" } } });
  });

  test.each([
    ["credentials", { AWS_SECRET_ACCESS_KEY: "wrong" }, /state at s3:\/\/state.* cannot be opened/s],
    ["passphrase", { PULUMI_CONFIG_PASSPHRASE: "wrong" }, /PULUMI_CONFIG_PASSPHRASE/],
  ])("wrong %s stop a run before it changes a node or a file", async (_, env, message) => {
    const before = ann.files();
    const { code, stderr } = await gpunode(ann, "upgrade --cuda 12.8 --yes", env);
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(message) });
    expect(ann.files()).toEqual(before);
    expect(await nvccVersions(lab, ["node1"])).toEqual(["12.4.131"]);
  });

  test("no secret is in the bucket, in a checkout, on the node or in what was printed", async () => {
    const holders = (text: string, ...folders: string[]) => run(["grep", "-rlF", "--", text, ...folders]);
    expect((await holders("cuda-12.4.1", s3.folder)).stdout).not.toBe("");
    const onNode = ["/var/lib/gpunode", "/var/log"].map((it) => lab.node("node1").path(it));
    for (const secret of [...Object.values(secrets), s3.credentials.AWS_SECRET_ACCESS_KEY]) {
      expect(printed).not.toContain(secret);
      expect(await holders(secret, s3.folder, ann.dir, bo.dir, ...onNode)).toMatchObject({ code: 1 });
    }
  });
});
