import fc from "fast-check";
import { pinOf } from "../../../model/package-index";
import { pinnedPackage } from "../../../model/packages";
import { parsePackageIndex, satisfies } from "../../../platform/apt/package-index";
import { checksum, indexOf } from "./stanzas";

test("a stanza, with folded lines, alternatives and architecture qualifiers", () => {
  const index = parsePackageIndex(`Package: libcublas11
Source: nvidia-cuda-toolkit (11.8.0-5)
Version: 1:11.11.3.6~11.8.0-5
Pre-Depends: dpkg (>=1.17)
Depends: python3:any,
 g++-11 | clang (<< 1:15~)
Provides: libcublas.so.11 (= 11.11)
Description: a library
 Version: 99
Size: 10
Installed-Size: 2
SHA256: ${checksum}
`);
  expect(index.get("libcublas11")).toEqual([
    {
      name: "libcublas11",
      source: "nvidia-cuda-toolkit",
      version: "1:11.11.3.6~11.8.0-5",
      depends: [
        [{ name: "dpkg", operator: ">=", version: "1.17" }],
        [{ name: "python3" }],
        [{ name: "g++-11" }, { name: "clang", operator: "<<", version: "1:15~" }],
      ],
      provides: ["libcublas.so.11"],
      size: 10,
      installedSize: 2048,
      sha256: checksum,
    },
  ]);
});

test("versions come newest first, whatever the order of the stanzas", () => {
  const versions = ["1:1.0-1", "12.10.0-1", "12.4.131-1", "12.4.99-2", "12.4.99-1", "12.4.99~rc1-1"];
  fc.assert(
    fc.property(fc.shuffledSubarray(versions, { minLength: versions.length }), (shuffled) => {
      const index = indexOf(...shuffled.map((it) => `nvcc ${it}`));
      expect(index.get("nvcc").map((it) => it.version)).toEqual(versions);
    }),
    { seed: 1 },
  );
});

test("whatever an index says, what is taken from it fits in the lock", () => {
  const text = fc.string({ unit: fc.constantFrom(..."019ab_.+~:-$; "), maxLength: 4 });
  let taken = 0;
  fc.assert(
    fc.property(text, text, text, (name, version, size) => {
      const stanza = `Package: a${name}\nVersion: 1${version}\nSize: ${size}\nSHA256: ${checksum}\n`;
      for (const entry of [...parsePackageIndex(stanza).values()].flat()) {
        pinnedPackage.parse(pinOf(entry));
        taken++;
      }
    }),
    { seed: 2, numRuns: 1000 },
  );
  expect(taken).toBeGreaterThan(100);
});

test("a stanza with no SHA-256 cannot be pinned, and is left out", () => {
  expect(parsePackageIndex("Package: old\nVersion: 1\nMD5sum: 00\n").size).toBe(0);
});

test.each([
  ["<<", [true, false, false]],
  ["<=", [true, true, false]],
  ["=", [false, true, false]],
  [">=", [false, true, true]],
  [">>", [false, false, true]],
] as const)("the relation %s", (operator, expected) => {
  expect(["9", "10", "10-1"].map((it) => satisfies(it, { name: "a", operator, version: "10" }))).toEqual(
    expected,
  );
});
