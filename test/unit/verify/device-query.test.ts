import * as fs from "node:fs";
import * as path from "node:path";
import fc from "fast-check";
import {
  formatPciLocation,
  parseDeviceQuery,
  parsePciLocation,
  samePciLocation,
} from "../../../recipes/verify/read-device-query";
import { describeSamples, samplesFolder } from "../../samples";

const seeded = { seed: 20, numRuns: 200 };
const read = (name: string) => fs.readFileSync(path.join(samplesFolder, name), "utf8");

describeSamples("public samples", () => {
  test("each gives the facts that its index lists", () => {
    const index = JSON.parse(read("outputs/index.json"));
    const entries = (Array.isArray(index) ? index : Object.values(index).find(Array.isArray)) as {
      file: string;
      kind: string;
      expect: object;
    }[];
    const queries = entries.filter((it) => it.kind === "devicequery");
    expect(queries.length).toBeGreaterThan(5);
    for (const { file, expect: facts } of queries) {
      expect({ file, ...parseDeviceQuery(read(`outputs/${file}`)) }).toMatchObject({ file, ...facts });
    }
  });

  test("PCI locations are decimal, and CUDA 4.0 has no domain", () => {
    const locations = (name: string) => parseDeviceQuery(read(name)).gpus.map((it) => it.location);
    expect(locations("h100/deviceQuery.txt")).toEqual([parsePciLocation("0000:00:06.0")]);
    expect(locations("outputs/devicequery-06.txt")).toEqual(
      ["0000:82:00.0", "0000:83:00.0"].map(parsePciLocation),
    );
    expect(locations("outputs/devicequery-01.txt")).toEqual([{ bus: 1, device: 0 }]);
  });

  test("a hidden card is an error with its text", () => {
    expect(parseDeviceQuery(read("h100/deviceQuery-hidden.txt"))).toEqual({
      ok: false,
      errorCode: 100,
      errorText: "no CUDA-capable device is detected",
      gpus: [],
    });
  });
});

const location = fc.record(
  { domain: fc.nat(0x1ffff), bus: fc.nat(255), device: fc.nat(31) },
  { noNullPrototype: true },
);

test("PASS with no cards is not ok", () => {
  expect(parseDeviceQuery("There are no available device(s) that support CUDA\nResult = PASS").ok).toBe(
    false,
  );
  expect(parseDeviceQuery("Detected 0 CUDA Capable device(s)\nResult = PASS").ok).toBe(false);
});

test("any cards are read back, whatever the indent and line ending", () => {
  const gpu = fc.record({
    name: fc.string(),
    computeCapability: fc.tuple(fc.nat(12), fc.nat(9)).map((it) => it.join(".")),
    memoryMiB: fc.nat(300_000),
    location,
  });
  const separator = fc.constantFrom("\n", "\r\n", "  \n    ");
  fc.assert(
    fc.property(fc.array(gpu, { minLength: 1 }), separator, (gpus, newline) => {
      const lines = gpus.flatMap(({ name, computeCapability, memoryMiB, location: at }, index) => [
        `Device ${index}: "${name}"`,
        `  CUDA Capability Major/Minor version number:    ${computeCapability}`,
        `  Total amount of global memory:    ${memoryMiB} MBytes (${memoryMiB * 2 ** 20} bytes)`,
        `  Device PCI Domain ID / Bus ID / location ID:   ${at.domain} / ${at.bus} / ${at.device}`,
      ]);
      expect(parseDeviceQuery([...lines, "Result = PASS"].join(newline))).toEqual({ ok: true, gpus });
    }),
    seeded,
  );
});

test("other text supports no facts", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), (text) => {
      expect(parseDeviceQuery(text)).toEqual({ gpus: [] });
    }),
    seeded,
  );
});

test("a location is the same in sysfs's and nvidia-smi's spelling, and differs by each part", () => {
  fc.assert(
    fc.property(location, fc.constantFrom("domain", "bus", "device"), (at, part) => {
      const busId = formatPciLocation(at);
      expect(parsePciLocation(busId)).toEqual(at);
      expect(samePciLocation(parsePciLocation(`0000${busId.toUpperCase()}`), at)).toBe(true);
      expect(samePciLocation({ ...at, [part]: at[part] + 1 }, at)).toBe(false);
    }),
    seeded,
  );
});
