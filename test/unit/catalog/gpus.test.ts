import fc from "fast-check";
import { isKnownCapability } from "../../../catalog/architectures";
import data from "../../../catalog/data/gpus.json";
import { findGpu, gpuByPciId, isNvSwitch } from "../../../catalog/gpus";
import { Refusal } from "../../../catalog/requirements";

test.each([
  ["K40c", "3.5"],
  ["Tesla K40c", "3.5"],
  ["K40", "3.5"],
  ["C1060", "1.3"],
  ["GTX 550 Ti", "2.1"],
  ["GTX 750 Ti", "5.0"],
  ["Tesla C2050 / C2070", "2.0"],
  ["GT 1030", "6.1"],
  ["GTX TITAN X", "5.2"],
  ["gtx1080ti", "6.1"],
  ["Quadro 4000", "2.0"],
  ["Quadro RTX 4000", "7.5"],
  ["Quadro RTX 8000", "7.5"],
  ["NVIDIA RTX 4000 Ada Generation", "8.9"],
  ["Tesla V100-SXM2-16GB", "7.0"],
  ["NVIDIA A100-SXM4-80GB", "8.0"],
  ["Tesla A100", "8.0"],
  ["NVIDIA H100 80GB HBM3", "9.0"],
  ["h100", "9.0"],
  ["RTX 4090", "8.9"],
  ["3090", "8.6"],
  ["RTX 5090", "12.0"],
  ["10de:1024", "3.5"],
  ["10DE:1DB4", "7.0"],
  ["1024", "3.5"],
  ["0x1080", "2.0"],
  ["8.6", "8.6"],
  ["sm_86", "8.6"],
  ["sm_120", "12.0"],
])("%s has compute capability %s", (text, capability) =>
  expect(findGpu(text).computeCapability).toBe(capability),
);

test.each(["TITAN X", "GTX 750", "GT 730", "RTX 6000", "T10", "1080"])("%s is not guessed at", (text) =>
  expect(() => findGpu(text)).toThrow(/different compute capabilities; did you mean .* or /),
);

test("a mistyped name gets a suggestion, and nonsense gets none", () => {
  expect(() => findGpu("RTX 4900")).toThrow("did you mean GeForce RTX 4090");
  expect(() => findGpu("banana")).toThrow('no GPU "banana".');
});

test("any text gives a GPU or a refusal", () => {
  fc.assert(
    fc.property(fc.string(), (text) => {
      try {
        return /^\d+\.\d$/.test(findGpu(text).computeCapability);
      } catch (error) {
        return error instanceof Refusal;
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});

test("ids are looked up by device, then by range", () => {
  expect(gpuByPciId("0x1024")).toEqual({ name: "Tesla K40c", computeCapability: "3.5", pciId: "1024" });
  expect(gpuByPciId("237f")).toEqual({ name: "GH100 (10de:237f)", computeCapability: "9.0", pciId: "237f" });
  expect(gpuByPciId("ffff")).toBeUndefined();
  expect(gpuByPciId("8086:1024")).toBeUndefined();
});

test("an NVSwitch is no GPU", () => {
  expect(["1af1", "0x22A3", "2330"].map(isNvSwitch)).toEqual([true, true, false]);
  expect(data.nvSwitches.filter(gpuByPciId)).toEqual([]);
});

test("ranges are in order and apart, and hold every device", () => {
  expect(data.ranges.filter((it, i) => it.from > it.to || it.from <= (data.ranges[i - 1]?.to ?? ""))).toEqual(
    [],
  );
  expect(data.ranges.filter((it) => !isKnownCapability(it.capability))).toEqual([]);
  expect(data.devices.filter((line) => !gpuByPciId(line.slice(0, 4)))).toEqual([]);
});
