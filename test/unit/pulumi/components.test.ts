import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { waitForRPCs } from "@pulumi/pulumi/runtime/settings";
import { GpuFleet, GpuNode, type NodeInput, type NodeOutputs } from "../../../components";
import { planInProgram } from "../../../components/planning";
import { emptyLock } from "../../../fleet/lock";
import { type NodePlan, type PlannedNode, PlanRefused } from "../../../plan/plan";
import { planFleet, saveLock } from "../../../plan/plan-fleet";
import { currentType, reveal, stagedType } from "../../../provider/properties";
import { missing, nodeWith, readyPlan, verified } from "./plans";

jest.mock("../../../plan/plan-fleet", () => ({ planFleet: jest.fn(), saveLock: jest.fn() }));
jest.mock("../../../ssh/pool", () => ({
  Pool: class {
    get = () => mockConnection;
  },
}));

const mockConnection = { run: jest.fn() };
const dir = fs.mkdtempSync(path.join(os.tmpdir(), "gpunode-components-"));
process.env.XDG_CACHE_HOME = dir;
afterAll(() => fs.rmSync(dir, { recursive: true }));

const commands = { first: "echo 1", second: "echo 2" };
const pluginCommand = "command:local:Command";

type Inputs = pulumi.runtime.MockResourceArgs["inputs"];
let declared: pulumi.runtime.MockResourceArgs[];
const inputsOf = (type: string) => declared.filter((it) => it.type === type).map((it) => reveal(it.inputs));
const switched = ({ site }: Inputs) => ({
  reason: "",
  generation: "gen-1",
  cuda: "12.4.1",
  verification: verified,
  appliedSite: site,
});

function planAs(plan: (node: PlannedNode) => NodePlan): void {
  jest
    .mocked(planFleet)
    .mockImplementation(async (nodes) => ({ nodes: nodes.map(plan), lock: emptyLock(), lockChanges: [] }));
}

/** Runs a program against mocks that know only the given types of command. */
async function run<T>(
  program: () => pulumi.Output<T>,
  { preview = false, current = switched as (inputs: Inputs) => object, allow = [] as string[] } = {},
): Promise<T | undefined> {
  declared = [];
  const mocks: pulumi.runtime.Mocks = {
    call: ({ token }) => {
      throw new Error(`Unexpected call of ${token}`);
    },
    newResource: (args) => {
      declared.push(args);
      const { type, name: id, inputs } = args;
      if (type === stagedType) return { id, state: preview ? {} : { reason: "" } };
      if (type === currentType)
        return { id, state: preview ? {} : { state: inputs.state, ...current(inputs) } };
      if (["gpunode:index:GpuFleet", "gpunode:index:GpuNode", ...allow].includes(type))
        return { id, state: {} };
      throw new Error(`Unexpected resource of type ${type}`);
    },
  };
  await pulumi.runtime.setMocks(mocks, "gpunode", "fleet", preview);
  const result = await (program() as unknown as { promise(): Promise<T> }).promise();
  await new Promise(setImmediate);
  await waitForRPCs();
  return result;
}

const fleetOf = (input: NodeInput) => (): pulumi.Output<NodeOutputs | undefined> =>
  new GpuFleet("lab", { nodes: { gpu01: input }, lockFile: "/fleet.lock" }).nodes.apply((it) => it.gpu01);

let logged: jest.SpyInstance;
beforeEach(() => {
  jest.resetAllMocks();
  process.env.PULUMI_CONFIG_PASSPHRASE = "a phrase";
  delete process.env.PULUMI_CONFIG_PASSPHRASE_FILE;
  logged = jest.spyOn(console, "log").mockImplementation(() => {});
  jest.spyOn(console, "warn").mockImplementation(() => {});
  planAs((node) => readyPlan(node, { differences: { stage: [missing], switch: [] } }));
});

describe("GpuFleet", () => {
  test("hands each resource its differences, and locks", async () => {
    expect(await run(fleetOf({}))).toMatchObject({
      status: "verified",
      generation: "gen-1",
      versions: { cuda: "12.4.1" },
    });
    expect(inputsOf(stagedType)).toMatchObject([
      { differences: ["cuda: nvcc is missing, should be 12.4.1"] },
    ]);
    expect(inputsOf(currentType)).toMatchObject([{ differences: ["to be checked again after staging"] }]);
    expect(saveLock).toHaveBeenCalledWith(expect.anything(), "/fleet.lock");
  });

  test("is not verified without a verification", async () => {
    const current = (inputs: Inputs) => ({ ...switched(inputs), verification: undefined });
    expect((await run(fleetOf({}), { current }))?.status).toBe("installed");
  });

  test("a preview names the downloads and writes no lock", async () => {
    planAs((node) =>
      readyPlan(node, { downloads: [{ name: "cuda-nvcc-12-4", version: "12.4.131-1", bytes: 4e7 }] }),
    );
    await run(fleetOf({}), { preview: true });
    expect(logged).toHaveBeenCalledWith(expect.stringContaining("40.0 MB:\n  cuda-nvcc-12-4 12.4.131-1"));
    expect(saveLock).not.toHaveBeenCalled();
  });

  test("bad input and a refusal are errors that Pulumi prints with no stack trace", async () => {
    expect(() => new GpuFleet("lab", { file: path.join(dir, "none.yaml") })).toThrow(pulumi.RunError);
    expect(() => new GpuFleet("lab", {})).toThrow("give either `file`, or `nodes`");
    jest.mocked(planFleet).mockRejectedValue(new PlanRefused("no way"));
    const error = await planInProgram([nodeWith()], {}, {} as pulumi.Resource).catch((it) => it);
    expect(error).toBeInstanceOf(pulumi.RunError);
    expect(error.stack).toBe("no way");
  });
});

describe("GpuNode", () => {
  test("waits for a host that another resource made, and keeps its password secret", async () => {
    await run(() => new GpuNode("gpu01", { host: pulumi.output("10.0.0.9"), password: "hunter2" }).status);
    expect(mockConnection.run).toHaveBeenCalledWith(
      expect.stringContaining("cloud-init status --wait"),
      expect.anything(),
    );
    expect(jest.mocked(planFleet).mock.calls[0]?.[0][0]?.address).toMatchObject({
      host: "10.0.0.9",
      password: "hunter2",
    });
    const { credentials, ...rest } = declared.find(({ type }) => type === stagedType)?.inputs as Inputs;
    expect(pulumi.runtime.isRpcSecret(credentials)).toBe(true);
    expect(JSON.stringify(rest)).not.toContain("hunter2");
    expect(typeof rest.stack).toBe("string");
  });

  test.each([
    ["an empty passphrase", "", undefined],
    ["an empty passphrase that hides a file's", "", "a phrase"],
    ["an empty passphrase file", undefined, "\n"],
  ])("a password is refused with %s, and a node with none is not", async (_, phrase, inFile) => {
    if (phrase === undefined) delete process.env.PULUMI_CONFIG_PASSPHRASE;
    else process.env.PULUMI_CONFIG_PASSPHRASE = phrase;
    if (inFile)
      fs.writeFileSync((process.env.PULUMI_CONFIG_PASSPHRASE_FILE = path.join(dir, "phrase")), inFile);
    const refusal = run(() => new GpuNode("gpu01", { password: "hunter2" }).status);
    await expect(refusal).rejects.toThrow("passphrase is empty");
    expect(declared).toEqual([]);
    expect(await run(() => new GpuNode("gpu01", {}).status)).toBe("verified");
  });

  test("previews both resources for a host that is not known yet, and reaches nothing", async () => {
    const host = () => pulumi.output(pulumi.unknown as unknown as string);
    await run(() => new GpuNode("gpu01", { host: host() }).status, { preview: true });
    expect(declared.map(({ type }) => type)).toEqual(["gpunode:index:GpuNode", stagedType, currentType]);
    expect(planFleet).not.toHaveBeenCalled();
  });

  test("nodes that share a lock file plan and save in turn", async () => {
    const order: string[] = [];
    jest.mocked(saveLock).mockImplementation(() => void order.push("save"));
    jest.mocked(planFleet).mockImplementation(async (nodes, { partial }) => {
      order.push(`plan, partial ${partial}`);
      await new Promise(setImmediate);
      return { nodes: nodes.map((node) => readyPlan(node)), lock: emptyLock(), lockChanges: [] };
    });
    await run(() =>
      pulumi.all(["a", "b"].map((name) => new GpuNode(name, { lockFile: "/one.lock" }).status)),
    );
    expect(order).toEqual(["plan, partial true", "save", "plan, partial true", "save"]);
  });
});

describe("commands", () => {
  const allow = [pluginCommand, "command:remote:Command"];

  test("are resources of @pulumi/command, in order after the switch, and hold no login", async () => {
    await run(() => new GpuNode("gpu01", { commands, password: "hunter2" }).status, { allow });
    expect(declared.slice(-3).map(({ name }) => name)).toEqual(["gpu01", "gpu01/first", "gpu01/second"]);
    expect(inputsOf(pluginCommand)[0]).toMatchObject({ create: "echo 1", triggers: ["gen-1", "echo 1"] });
    const script = fs.readFileSync(inputsOf(pluginCommand)[0].interpreter[1], "utf8");
    expect(JSON.stringify(inputsOf(pluginCommand)) + script).not.toContain("hunter2");
  });

  test("that 0.1.0 recorded stay its resources while their node is held", async () => {
    planAs((node) => ({ status: "held", node, reason: "thesis" }));
    const site = { commands: [{ name: "first", run: "echo 1" }], hops: [{ host: "10.0.0.1" }] };
    await run(fleetOf({ commands }), { allow, current: () => switched({ site }) });
    expect(inputsOf("command:remote:Command")).toMatchObject([{ triggers: ["gen-1", "echo 1"] }]);
    expect(inputsOf(pluginCommand)).toEqual([]);
  });

  test("are not declared for a node that was never switched", async () => {
    const outputs = await run(fleetOf({ commands }), { current: () => ({ reason: "needs a reboot" }) });
    expect(outputs).toEqual({ status: "pending", reason: "needs a reboot" });
    expect(inputsOf(pluginCommand)).toEqual([]);
  });

  test.each([[{ first: "edited" }], [{}]])(
    "stay as they were while a node is held, though the file says %j",
    async (edited) => {
      await run(fleetOf({ commands }), { allow });
      const steps = () => inputsOf(pluginCommand).map(({ create, triggers }) => ({ create, triggers }));
      const [before, recorded] = [steps(), switched(inputsOf(currentType)[0])];
      planAs((node) => ({ status: "held", node, reason: "thesis" }));
      const outputs = await run(fleetOf({ commands: edited }), { allow, current: () => recorded });
      expect(outputs).toMatchObject({ status: "pending", reason: "thesis", generation: "gen-1" });
      expect(steps()).toEqual(before);
    },
  );

  test("show in the preview of a node that will change", async () => {
    await run(fleetOf({ commands }), { allow, preview: true });
    expect(inputsOf(pluginCommand).map(({ create }) => create)).toEqual(["echo 1", "echo 2"]);
  });
});
