import fc from "fast-check";
import type { Facts } from "../../../model/facts/facts";
import { installedDriver, ownGpus } from "../../../model/facts/gpus";
import { parseProbe } from "../../../node/probe/parse";
import { loadScript } from "../../../system/script";

function parse(...lines: string[]): Facts {
  const facts = parseProbe([...lines, "end yes", ""].join("\n"));
  if (!facts) throw new Error("The output was taken for an unfinished one.");
  return facts;
}

test("an H200 whose driver is not from packages", () => {
  const facts = parse(
    "pci 0000:00:06.0 0x2335 0x030200 nvidia",
    "nvrm NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.178.04  Release Build  (nixbld@narrow-root)  ",
    "libcuda /usr/local/nvidia/lib64/libcuda.so.580.178.04",
    "smi 00000000:00:06.0, 0x233510DE, 580.178.04, NVIDIA H200, 9.0, Disabled",
    "smi CUDA Version        : 13.0",
    "smi exit=0",
    "smi-ran yes",
  );
  expect(facts).toMatchObject({
    gpus: [
      { busId: "0000:00:06.0", pciId: "2335", name: "NVIDIA H200", computeCapability: "9.0", mig: false },
    ],
    driver: { loaded: "580.178.04", library: "580.178.04", modules: "open", cuda: "13.0", smi: "ok" },
  });
});

test.each([
  ["x86_64 Kernel Module  352.39  Fri Aug 14 18:09:10 PDT 2015", "352.39", "proprietary"],
  ["x86_64 Kernel Module  535.104.05  Sat Aug 19 01:15:15 UTC 2023", "535.104.05", "proprietary"],
  ["x86_64 Kernel Module  550.120  Fri Sep 13 10:10:01 UTC 2024", "550.120", "proprietary"],
  [
    "Open Kernel Module for aarch64  570.86.15  Release Build  (dvs-builder@U16-I2-C03-12-4)",
    "570.86.15",
    "open",
  ],
])("the banner %s", (banner, loaded, modules) => {
  expect(parse(`nvrm NVRM version: NVIDIA UNIX ${banner}`).driver).toMatchObject({ loaded, modules });
});

test("a driver that is built but not loaded", () => {
  const facts = parse("kernel 6.1.0-1 6.1.0-2", "module 6.1.0-2 570.86.10 Dual MIT/GPL");
  expect([installedDriver(facts), facts.driver.loaded, facts.driver.modules]).toEqual([
    "570.86.10",
    undefined,
    "open",
  ]);
});

test("cuda-compat's library is not the driver's", () => {
  const libraries = ["/usr/local/cuda-13.0/compat/libcuda.so.580.95.05", "/usr/lib/libcuda.so.535.216.03"];
  expect(parse(...libraries.map((it) => `libcuda ${it}`)).driver.library).toBe("535.216.03");
});

test("cards and switches that a virtual machine has are not the node's", () => {
  const bus = (driver: string) =>
    parse(`pci 0000:3b:00.0 0x2330 0x030200 ${driver}`, `pci 0000:05:00.0 0x22a3 0x068000 ${driver}`);
  expect([ownGpus(bus("")).length, bus("").nvswitch]).toEqual([1, true]);
  expect([ownGpus(bus("vfio-pci")).length, bus("vfio-pci").nvswitch]).toEqual([0, false]);
});

test.each([
  [0, "SecureBoot disabled", "off"],
  [1, "SecureBoot validation is disabled in shim", "off"],
  [1, "/var/lib/dkms/mok.pub is not enrolled", "no-key"],
  [1, "/var/lib/dkms/mok.pub is already in the enrollment request", "no-key"],
  [1, "/var/lib/dkms/mok.pub is blocked in MokListX", "no-key"],
  [1, "/var/lib/dkms/mok.pub is already enrolled", "key-enrolled"],
  [1, "/var/lib/dkms/mok.pub is already in db", "key-enrolled"],
  [1, "/var/lib/dkms/mok.pub is already in the built-in trusted keyring", "key-enrolled"],
])("Secure Boot %i, where mokutil says %s", (value, said, expected) => {
  expect(parse(`secure-boot    6   0   0   0   ${value}`, `mok ${said}`).secureBoot).toBe(expected);
});

test.each([
  [[], "absent"],
  [["smi exit=1", "smi-ran yes"], "failed"],
  [["smi exit=137", "smi-ran yes"], "hung"],
  [["smi-ran yes"], "hung"],
])("nvidia-smi's ending %j", (lines, expected) => {
  expect(parse(...lines).driver.smi).toBe(expected);
});

describe("garbage", () => {
  const script = loadScript("node/probe/probe.sh");
  const tags = [...script.matchAll(/(?:say "|(?:tag|say_lines|send_file) "?|print(?:f '| "))([a-z-]+)/g)].map(
    ([, tag]) => tag,
  );
  const word = fc.oneof(
    fc.string({ unit: "binary", maxLength: 6 }),
    fc.constantFrom("", "__proto__", "0x030200", "0x2330", "0000:3b:00.0,", "12.4", "exit=0", "ID=", "\t"),
  );
  const line = fc
    .tuple(fc.constantFrom(...tags.filter((it) => it !== "end")), fc.array(word, { maxLength: 6 }))
    .map(([tag, words]) => [tag, ...words].join(" "));

  test("never throws, and gives a plain OS name and numbers that are numbers", () => {
    expect(tags).toEqual(expect.arrayContaining(["pci", "smi", "disk", "package", "real"]));
    fc.assert(
      fc.property(fc.array(line, { maxLength: 60, size: "max" }), (lines) => {
        const facts = parse(...lines);
        expect(facts.os).toMatch(/^[\w.-]*$/);
        expect(Object.values(facts.disks).map((it) => it.freeBytes)).not.toContain(Number.NaN);
        expect(parseProbe(lines.join("\n"))).toBeUndefined();
      }),
      { seed: 10, numRuns: 300 },
    );
  });
});

test("the system's settings come before the users'", () => {
  const files = ["/home/z/.bashrc", "/etc/profile", "/home/a/.bashrc", "/etc/environment"];
  const { mentions } = parse(...files.map((it) => `mention ${it} 1 PATH first /usr/local/cuda/bin`));
  expect(mentions.map(({ file }) => file)).toEqual([files[1], files[3], files[0], files[2]]);
});

test("a card that a slow nvidia-smi listed twice is one card", () => {
  const row = "smi 00000000:00:06.0, 0x102410DE, 470.256.02, Tesla K40c";
  const facts = parse(row, "smi-slow yes", row, "smi exit=0", "smi-ran yes");
  expect(facts).toMatchObject({ gpus: [{ name: "Tesla K40c" }], driver: { smi: "ok", isSmiSlow: true } });
});
