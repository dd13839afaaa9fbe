// A server from 2015 goes from CUDA 7.0 to 7.5, as its owner would take it there.
import fs from "node:fs";
import path from "node:path";
import YAML from "yaml";
import { type Lab, startLab } from "../lab";
import { buildByHand, classicNode } from "../lab/classic";
import { describeLab } from "../lab/jest";
import { sha256 } from "../lab/repository/cache";
import { snapshot } from "../lab/snapshot";

const cards = ["Tesla K40c", "Tesla K20m", "Tesla K20m"];

describeLab("Ubuntu 14.04 with a K40c, two K20m and a Caffe on CUDA 7.0", () => {
  let lab: Lab;
  const node = () => lab.node(classicNode.name);
  const ssh = async (user: string, command: string) => {
    const { stdout, stderr } = await node().ssh(command, user);
    return (stdout + stderr).trim();
  };
  const gpunode = async (...args: string[]) => {
    const { code, stdout, stderr } = await lab.gpunode([...args, "--json"]);
    return { code, output: stdout + stderr, node: JSON.parse(stdout).nodes?.[0] };
  };
  const onEachCard = async (user: string, caffe: string) =>
    (await ssh(user, `for gpu in 0 1 2; do ${caffe} device_query -gpu $gpu; done`)).split("\n");
  const expectOwnersCaffe = async () =>
    expect(await onEachCard("admin", "~/caffe/build/tools/caffe")).toEqual(
      cards.map((it) => `${it}: kernel 350, CUDA 7000, cuDNN 3008`),
    );
  const versions = (...names: string[]) =>
    ssh(
      "alice",
      `dpkg-query -W -f '\${db:Status-Abbrev}\${Package} \${Version}\\n' ${names.join(" ")} | grep ^ii`,
    );

  function edit(settings: object): void {
    const file = path.join(lab.dir, "fleet.yaml");
    const fleet = YAML.parseDocument(fs.readFileSync(file, "utf8"));
    for (const [key, value] of Object.entries(settings)) fleet.setIn(["nodes", classicNode.name, key], value);
    fs.writeFileSync(file, fleet.toString());
  }

  beforeAll(async () => {
    lab = await startLab({ nodes: [classicNode] });
    await buildByHand(lab);
  });
  afterAll(() => lab?.stop());

  test("init finds CUDA 7.0 and driver 346, on which the owner's Caffe runs", async () => {
    await expectOwnersCaffe();
    const files = ["--ssh-config", "ssh_config", "--known-hosts", "known_hosts"];
    expect(await gpunode("init", "--force", ...files, "admin@k40")).toMatchObject({
      code: 0,
      output: expect.stringMatching(/ubuntu14\.04.*K40c.*driver 346\.46.*CUDA 7\.0/),
    });
  });

  test("7.5 needs driver 352, so without consent it is refused before any change", async () => {
    const archive = await lab.repository.cudnnArchive("4.0.7");
    const deb = await lab.repository.legacyDeb("ubuntu1404", { retiredKey: true });
    expect(path.basename(deb)).toBe("cuda-repo-ubuntu1404_7.5-18_amd64.deb");
    edit({
      repository: { package: deb, key: "./repository.pub" },
      cuda: "7.5",
      driver: "352",
      cudnn: { version: "4.0.7", archive, sha256: sha256(fs.readFileSync(archive)) },
      environment: "managed",
      // The stand-in cannot train.
      caffe: {
        folder: "file:///home/admin/caffe",
        blas: "atlas",
        opencv: false,
        check: "caffe device_query -gpu 0",
      },
    });
    const before = await snapshot(node());
    expect(await gpunode("up", "--yes")).toMatchObject({
      code: 2,
      output: expect.stringMatching(/346\.46.*--replace-driver/s),
    });
    expect(await snapshot(node())).toBe(before);
  });

  test("with consent it ends on 7.5 and 352, with Caffe proved on each card", async () => {
    const run = await gpunode("up", "--yes", "--replace-driver");
    expect(run.code ? run.output : run.node).toMatchObject({ status: "verified", cuda: "7.5" });
    expect(run.node.verification).toMatchObject({
      deviceQuery: "samples",
      gpus: cards.map(() => ({
        status: "passed",
        detail: expect.stringContaining("Caffe: its `check:` passed"),
      })),
    });
    expect(await ssh("alice", "cat /proc/driver/nvidia/version")).toContain(" 352.39 ");
    // The node has a CUDA of its own, so 7.5 is unpacked.
    expect(await ssh("alice", "nvcc -V")).toContain("release 7.5");
    expect((await versions("'cuda-repo-*'", "'cuda-toolkit-*'", "'nvidia-3??'")).split("\n")).toEqual([
      "ii cuda-repo-ubuntu1404 7.5-18",
      "ii cuda-toolkit-7-0 7.0-28",
      "ii nvidia-352 352.39-0ubuntu1",
    ]);
  }, 900_000);

  test("a plain user starts the new Caffe, built for sm_35 against 7.5 and cuDNN 4", async () => {
    const expected = cards.map((it) => `${it}: kernel 350, CUDA 7050, cuDNN 4007`);
    expect(await onEachCard("alice", "caffe")).toEqual(expected);
    expect(await ssh("alice", "bash -lc 'caffe device_query -gpu 0'")).toBe(expected[0]);
    expect(await ssh("alice", "cuobjdump -lelf $CAFFE_ROOT/lib/libcaffe.so | grep -o 'sm_[0-9]*'")).toBe(
      "sm_35",
    );
    // The owner's .bashrc puts CUDA 7.0 first.
    expect(await onEachCard("admin", "$CAFFE_ROOT/build/tools/caffe")).toEqual(expected);
  });

  test("the owner's Caffe still starts on 7.0, and autoremove would leave it that toolkit", async () => {
    await expectOwnersCaffe();
    expect(await ssh("alice", "readlink /usr/local/cuda")).toBe("cuda-7.0");
    expect(await ssh("alice", "apt-get -s autoremove")).toContain(" 0 to remove");
  });

  test("after a reboot both still start, and a plan finds nothing to do", async () => {
    await node().reboot();
    await expectOwnersCaffe();
    expect(await ssh("alice", "caffe device_query -gpu 2")).toContain("CUDA 7050");
    expect(await gpunode("plan")).toMatchObject({ code: 0, node: { differences: [] } });
  });
});
