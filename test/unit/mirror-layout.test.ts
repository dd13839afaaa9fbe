import fc from "fast-check";
import { parseFleet } from "../../fleet/load";
import { parseSums, pathOf, sumsText } from "../../mirror/layout";

const sum = "a".repeat(64);

test("any URL comes to a path inside the folder that SHA256SUMS can list", () => {
  const piece = fc.oneof(
    fc.constantFrom("/", "..", "%2e%2e", "%2f", "%00", "%0a", "\\", "?"),
    fc.string({ unit: "binary" }),
  );
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const path = pathOf(`http://example.org/${pieces.join("")}`) ?? "";
      expect(path).toMatch(/^example\.org\//);
      expect([...parseSums(sumsText(new Map([[path, sum]])))]).toEqual([[path, sum]]);
    }),
    { seed: 1 },
  );
});

test("apt's spelling of a URL names the same file, and no secret shows in it", () => {
  expect(pathOf("http://h:81/a/./g%2b%2b_1%7e2.deb")).toBe("h_81/a/g++_1~2.deb");
  expect(pathOf("https://me:secret@h/a.tgz?token=secret")).toMatch(/^h\/a\.tgz_[0-9a-f]{16}$/);
  expect(pathOf("file:///etc/passwd")).toBeUndefined();
});

test("SHA256SUMS cannot name a file outside the folder", () => {
  const lines = ["../key", "/etc/passwd", "h/../../key", "h/a\r"].map((it) => `${sum}  ${it}\n`);
  expect([...parseSums(lines.join("")).keys()]).toEqual(["h/a"]);
});

test("mirror: is inherited from the top of the file, and none takes it back", () => {
  const { nodes } = parseFleet("mirror: ./m\nnodes:\n  a:\n  b: { mirror: none }\n", "/srv/fleet.yaml");
  expect(nodes.map((it) => it.settings.mirror)).toEqual(["/srv/m", undefined]);
});
