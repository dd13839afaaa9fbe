import { adHocFleetText, seenFleetText } from "../../../cli/fleet/new";
import { namedHosts } from "../../../fleet/host-argument";
import { parseFleet } from "../../../fleet/load";
import { FleetError } from "../../../input/problems";
import type { Facts } from "../../../model/facts/facts";
import { describeNode } from "../../../plan/adopt";

const nodesOf = (text: string) => parseFleet(text, "fleet.yaml").nodes;
const toolkit = (version: string) => ({ path: `/usr/local/cuda-${version}`, version, nvcc: version });

function seen(name: string, facts: Partial<Facts>) {
  const usual: Partial<Facts> = {
    os: "debian12",
    kernel: { running: "6", next: "6", withHeaders: [] },
    gpus: [{ busId: "0", name: "A10" }],
    driver: { loaded: "550.54.15", onDisk: {}, smi: "ok" },
    toolkits: [],
    packages: {},
    files: {},
    records: [],
    loaderCudart: [],
    environment: { block: [] },
  };
  return describeNode({ name, login: { host: name, user: "admin" } }, { ...usual, ...facts } as Facts);
}

test.each([
  [["ann@lab.org@g1:2222"], [{ name: "g1", login: { host: "g1", port: 2222, user: "ann@lab.org" } }]],
  [["g[1-2]"], [{ name: "g1" }, { name: "g2" }]],
  [
    ["h:1", "h:2"],
    [{ name: "h-1" }, { name: "h-2" }],
  ],
  [
    ["[fd00::1]:22", "fd00::2"],
    [{ login: { host: "fd00::1", port: 22 } }, { login: { host: "fd00::2", port: undefined } }],
  ],
])("reads the hosts %j", (args, expected) => {
  expect(namedHosts(args)).toMatchObject(expected);
});

test.each(["-oProxyCommand=x", "a b", "@h", "h:", "h:99999", "a;b@h", "h[1-2]", "me:hunter2@h"])(
  "refuses the host %s",
  (it) => {
    expect(() => adHocFleetText(it, {})).toThrow(FleetError);
    expect(() => adHocFleetText(it, {})).not.toThrow("hunter2");
  },
);

test("a host and versions from the command line make a fleet file", () => {
  const { name, text } = adHocFleetText("admin@10.0.0.1:2222", { cuda: "12.10", cudnn: ">=9 <10" });
  expect(nodesOf(text)).toMatchObject([
    {
      name,
      address: { host: "10.0.0.1", port: 2222, user: "admin" },
      settings: { cuda: { version: "12.10" }, cudnn: { version: ">=9 <10" } },
    },
  ]);
  expect(nodesOf(`${text}  later:\n`)[1]).toMatchObject({
    address: { host: "later", user: "admin" },
    settings: nodesOf(text)[0]?.settings,
  });
  expect(() => adHocFleetText("h", { cuda: "twelve" })).toThrow("h: cuda: `twelve` is not a version");
});

test("each node keeps what it runs", () => {
  const toolkits = [toolkit("11.8"), toolkit("12.10"), toolkit("12.9")];
  const text = seenFleetText(
    [
      seen("linked", { toolkits, cudaLink: "/usr/local/cuda-11.8", cudnn: "8.9.7" }),
      seen("newest", { toolkits, driver: { onDisk: {}, smi: "absent" } }),
      seen("packaged", { toolkits: [{ ...toolkit("11.8"), path: "/usr/lib/nvidia-cuda-toolkit" }] }),
      seen("runtime", { loaderCudart: ["/usr/local/cuda-12.4/lib64/libcudart.so.12"] }),
      seen("provisioned", { toolkits: [toolkit("12.9")], environment: { block: ["CUDA_HOME=x"] } }),
      seen("bare", { gpus: [] }),
    ],
    [],
    {},
  );
  expect(
    nodesOf(text).map(({ settings, hold }) => [
      settings.driver.version,
      settings.cuda,
      [settings.cudnn.from, settings.openblas.from, settings.environment].join(" ").trim(),
      hold,
    ]),
  ).toEqual([
    [
      "keep",
      { from: "installed", version: "11.8", path: "/usr/local/cuda-11.8" },
      "none none keep",
      undefined,
    ],
    [
      "auto",
      { from: "installed", version: "12.10", path: "/usr/local/cuda-12.10" },
      "none none keep",
      undefined,
    ],
    [
      "keep",
      { from: "installed", version: "11.8", path: "/usr/lib/nvidia-cuda-toolkit" },
      "none none keep",
      undefined,
    ],
    ["keep", { from: "repository", version: "auto" }, "none none keep", expect.stringContaining("no nvcc")],
    ["keep", { from: "installed", version: "12.9" }, "repository distribution", undefined],
    ["auto", { from: "repository", version: "auto" }, "repository distribution", "no NVIDIA GPU was found"],
  ]);
  expect(text).toMatch(/# It has cuDNN 8\.9\.7/);
  expect(text.match(/user: admin/g)).toHaveLength(1);
});

test("what a node says cannot become a setting", () => {
  const text = seenFleetText([seen("a", { os: "x\n  evil:\r  worse:" })], [], {});
  expect(nodesOf(text).map((it) => it.name)).toEqual(["a"]);
});
