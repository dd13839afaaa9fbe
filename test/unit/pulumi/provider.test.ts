import { NodeError } from "../../../model/node-error";
import { activate } from "../../../node/apply/activate";
import { remove } from "../../../node/apply/remove";
import { stage } from "../../../node/apply/stage";
import { probe } from "../../../node/probe";
import { requireDeclared } from "../../../provider/declared-nodes";
import { GenerationProvider } from "../../../provider/generations";
import {
  currentType,
  type Inputs,
  type Outputs,
  type ProgramInputs,
  stagedType,
  unknown,
} from "../../../provider/properties";
import { differences } from "../../../recipes";
import { type Connection, SshError } from "../../../ssh/connection";
import { missing, stackWith, verified } from "./plans";

jest.mock("../../../node/apply/activate", () => ({ activate: jest.fn() }));
jest.mock("../../../node/probe", () => ({ probe: jest.fn() }));
jest.mock("../../../node/apply/remove", () => ({ remove: jest.fn() }));
jest.mock("../../../node/apply/stage", () => ({ stage: jest.fn() }));
jest.mock("../../../provider/declared-nodes", () => ({ requireDeclared: jest.fn() }));
jest.mock("../../../recipes", () => ({ ...jest.requireActual("../../../recipes"), differences: jest.fn() }));

const run = jest.fn();
const get = jest.fn();
const log = { status: jest.fn(), warn: jest.fn(), flush: jest.fn() };
const secret = <T>(value: T) =>
  ({ "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", value }) as T;

/** One resource, taken through the calls that the engine makes. */
class Resource {
  private readonly provider = new GenerationProvider({ get }, log);
  private readonly urn: string;
  inputs = {} as Inputs;
  outputs!: Outputs;

  constructor(type: string) {
    this.urn = `urn:pulumi:fleet::gpunode::gpunode:index:GpuFleet$${type}::fleet-gpu01`;
  }

  async preview(given: Partial<ProgramInputs>) {
    const stack = JSON.stringify(stackWith("12.4.1"));
    const usual = { target: { host: "gpu01" }, state: "present" as const, reboot: false, differences: [] };
    const { inputs } = await this.provider.check(this.urn, this.inputs, { ...usual, stack, ...given });
    const changes = !this.outputs || (await this.provider.diff("id", this.urn, this.outputs, inputs)).changes;
    return { inputs, changes };
  }

  async up(given: Partial<ProgramInputs> = {}): Promise<boolean> {
    const { inputs, changes } = await this.preview(given);
    if (!this.outputs) this.outputs = (await this.provider.create(this.urn, inputs)).outs;
    else if (changes) this.outputs = (await this.provider.update("id", this.urn, this.outputs, inputs)).outs;
    this.inputs = inputs;
    return changes;
  }

  async refresh(): Promise<boolean> {
    this.outputs = (await this.provider.read("id", this.urn, this.outputs)).props;
    return (await this.provider.diff("id", this.urn, this.outputs, this.inputs)).changes;
  }
}

let current: Resource;
const newer = JSON.stringify(stackWith("12.8.0"));

beforeEach(async () => {
  jest.resetAllMocks();
  get.mockReturnValue({ run } as unknown as Connection);
  jest.mocked(differences).mockReturnValue({ stage: [], switch: [] });
  jest.mocked(activate).mockResolvedValue({ status: "done", changed: true, verification: verified });
  current = new Resource(currentType);
  await current.up({ differences: ["not current"] });
  jest.clearAllMocks();
});

test("records the stack and its verification, and then has nothing to do", async () => {
  expect(current.outputs).toMatchObject({
    format: 1,
    status: "done",
    cuda: "12.4.1",
    verification: verified,
  });
  expect(await current.up()).toBe(false);
});

test.each([
  ["a difference", { differences: ["drift"] }],
  ["another stack", { stack: newer }],
])("applies again for %s", async (_, inputs) => {
  expect(await current.up(inputs)).toBe(true);
  expect(activate).toHaveBeenCalledTimes(1);
});

test("the order of a stack's keys is no change", async () => {
  const reversed = Object.fromEntries(Object.entries(stackWith("12.4.1")).reverse());
  expect(await current.up({ stack: JSON.stringify(reversed) })).toBe(false);
});

test("a new address and password touch no node, stay secret, and are what a refresh uses", async () => {
  await current.up({ target: { host: "moved" }, credentials: secret({ password: "new" }) });
  expect(get).not.toHaveBeenCalled();
  expect(current.outputs).toMatchObject({ credentials: secret({ password: "new" }), verification: verified });
  await current.refresh();
  expect(get).toHaveBeenCalledWith({ host: "moved", password: "new" });
});

test("a node with no plan keeps its stack and outputs", async () => {
  const before = current.outputs;
  expect(await current.up({ stack: undefined, pending: "held", target: { host: "moved" } })).toBe(false);
  expect(current.inputs.cuda).toBe("12.4.1");
  expect(current.outputs).toBe(before);
  expect(await current.up()).toBe(false);
});

test("does not switch while staging is pending, and does once it is not", async () => {
  await current.up({ stack: newer, blocked: "needs a reboot" });
  expect(activate).not.toHaveBeenCalled();
  expect(current.outputs).toMatchObject({ status: "pending", reason: "needs a reboot", cuda: "12.4.1" });
  await current.up({ stack: newer, blocked: "" });
  expect(current.outputs).toMatchObject({ status: "done", reason: "", cuda: "12.8.0" });
});

test("a node that went away after planning is pending, and is taken up again", async () => {
  const staged = new Resource(stagedType);
  run.mockRejectedValueOnce(new SshError("unreachable", "no route"));
  await staged.up();
  expect(stage).not.toHaveBeenCalled();
  expect(staged.outputs).toMatchObject({ status: "pending", reason: "no route" });
  expect(staged.outputs.generation).toBeNull();
  jest.mocked(stage).mockResolvedValue({ status: "done", changed: false });
  expect(await staged.up()).toBe(true);
  expect(staged.outputs.status).toBe("done");
});

test("a failure on the node is thrown", async () => {
  jest.mocked(activate).mockRejectedValue(new NodeError("verification failed"));
  await expect(current.up({ stack: newer })).rejects.toThrow("verification failed");
});

test("a verification outlives only a run that changed nothing, and is then not that run's", async () => {
  jest.mocked(activate).mockResolvedValue({ status: "done", changed: false });
  await current.up({ differences: ["mended meanwhile"] });
  expect(current.outputs).toMatchObject({ verification: verified, last: { verified: false } });
  await current.up({ stack: newer });
  expect(current.outputs.verification).toBeNull();
});

test("with nothing to switch, staging's verification replaces the old one", async () => {
  jest.mocked(activate).mockResolvedValue({ status: "done", changed: false });
  await current.up({
    differences: ["new driver"],
    __stagedVerification: { ...verified, status: "not-tested" },
  });
  expect(current.outputs.verification?.status).toBe("not-tested");
});

test("absent removes once for the two resources, and keeps no stack", async () => {
  jest.mocked(remove).mockResolvedValue({ status: "done", changed: true });
  for (const resource of [new Resource(stagedType), current])
    await resource.up({ state: "absent", stack: undefined });
  expect(remove).toHaveBeenCalledTimes(1);
  expect(current.outputs.generation).toBeNull();
  expect(await current.up()).toBe(true);
});

test("an unknown plan previews as a change", async () => {
  const unknowns = {
    stack: unknown,
    pending: unknown,
    differences: unknown as never,
    target: unknown as never,
  };
  expect(await current.preview(unknowns)).toMatchObject({ changes: true, inputs: { cuda: unknown } });
});

test("a refresh shows drift, and not the differences that the last run repaired", async () => {
  expect(await current.refresh()).toBe(false);
  jest.mocked(differences).mockReturnValue({ stage: [], switch: [missing] });
  expect(await current.refresh()).toBe(true);
  expect(current.outputs.differences).toEqual(["cuda: nvcc is missing, should be 12.4.1"]);
  await current.up();
  expect(current.outputs.differences).toEqual([]);
});

test("a refresh of an unreachable node warns and keeps the state", async () => {
  const before = current.outputs;
  jest.mocked(probe).mockRejectedValue(new SshError("unreachable", "no route"));
  expect(await current.refresh()).toBe(false);
  expect(current.outputs).toEqual(before);
  expect(log.warn).toHaveBeenCalledWith(expect.any(String), "Not refreshed: no route");
});

test("a refresh does not reach a node that no program has declared", async () => {
  jest.mocked(requireDeclared).mockImplementation(() => {
    throw new Error("never declared");
  });
  await current.refresh();
  expect(get).not.toHaveBeenCalled();
  expect(log.warn).toHaveBeenCalledWith(expect.any(String), "Not refreshed: never declared");
});

test("state of a newer format is refused", async () => {
  current.outputs.format = 2;
  await expect(current.up()).rejects.toThrow("Upgrade gpunode");
});
