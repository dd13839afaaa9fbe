import { spawnSync } from "node:child_process";
import fc from "fast-check";
import {
  compareVersions,
  isVersionConstraint,
  matchesVersion,
  seriesOf,
  upstreamVersion,
} from "../../../catalog/version";
import { compareDebian } from "../../../platform/apt/version";
import { testWith } from "../../programs";

const seed = 20261;
const dotted = fc.array(fc.nat(130), { minLength: 1, maxLength: 4 });

test.each([
  ["570.26", "570.124.06", -1],
  ["12.10", "12.9", 1],
  ["8", "8.0.0", 0],
  ["535.104.05", "535.104.5", 0],
  ["8.0.61.2", "8.0.61", 1],
])("compareVersions(%s, %s) is %d", (a, b, order) => expect(compareVersions(a, b)).toBe(order));

test.each([
  ["1:550.54.15-0ubuntu1", "550.54.15"],
  ["0.3.21+ds-4", "0.3.21"],
  ["11.8.89~11.8.0-5~deb12u1", "11.8.89"],
  ["8.5.0.96-1+cuda11.7", "8.5.0.96"],
  ["7.5-18", "7.5"],
])("upstreamVersion(%s) is %s", (version, upstream) => expect(upstreamVersion(version)).toBe(upstream));

test.each([
  ["12.4.1", "12.4"],
  ["12.10", "12.10"],
  ["8", "8.0"],
])("seriesOf(%s) is %s", (version, series) => expect(seriesOf(version)).toBe(series));

test.each([
  ["12.1.1", "12.1", true],
  ["12.10", "12.1", false],
  ["8.9.7.29", "8", true],
  ["8.9.7.29", "8.0", false],
  ["12.4.1", "auto", true],
  ["9.1.0.70", "9.1.0.70", true],
  ["9.1.0.70", "^9.1", true],
  ["9.1.0.70", "<=9.1.0", true],
  ["9.1.0.70", ">9.1.0.69", true],
  ["9.1.0.70", ">9.1.0.70", false],
  ["535.104.05", ">=535.104.05 <550", true],
  ["535.54.03", ">=535.104.05", false],
  ["7.5", "7.x || 9", true],
  ["12.4", "12.0 - 12.3", false],
  ["12.4", "", false],
])("matchesVersion(%s, %j) is %s", (version, wish, matches) =>
  expect(matchesVersion(version, wish)).toBe(matches),
);

test.each(["auto", "12", "8.0.61.2", "535.104.05", ">=12.2 <13", "~12.4", "12.x"])(
  "%j is a request",
  (text) => expect(isVersionConstraint(text)).toBe(true),
);
test.each(["", " ", "latest", "12.", "12,4", "12.4.1-1", "12 ||", "12; id"])(
  "%j is not a version constraint",
  (text) => expect(isVersionConstraint(text)).toBe(false),
);

test("a range with a full version agrees with compareVersions", () => {
  const full = fc.array(fc.nat(3), { minLength: 4, maxLength: 4 }).map((it) => it.join(".0"));
  fc.assert(
    fc.property(full, full, (a, b) => matchesVersion(a, `>=${b}`) === compareVersions(a, b) >= 0),
    { seed, numRuns: 500 },
  );
});

test("a version matches each of its starts, and no start with a digit added", () => {
  fc.assert(
    fc.property(dotted, fc.integer({ min: 1, max: 4 }), (numbers, length) => {
      const start = numbers.slice(0, length).join(".");
      expect(matchesVersion(numbers.join("."), start)).toBe(true);
      expect(matchesVersion(numbers.join("."), `${start}1`)).toBe(false);
    }),
    { seed },
  );
});

testWith(["dpkg"], "compareDebian agrees with dpkg --compare-versions", () => {
  const piece = fc.constantFrom(
    "0",
    "00",
    "1",
    "9",
    "10",
    ".",
    "~",
    "+",
    "a",
    "Z",
    "ubuntu",
    "9007199254740993",
  );
  const tail = fc.array(piece, { maxLength: 3 }).map((it) => it.join(""));
  const version = fc
    .tuple(fc.constantFrom("", "", "", "0:", "1:"), tail, fc.array(tail.filter(Boolean), { maxLength: 2 }))
    .map(([epoch, upstream, revisions]) => [`${epoch}1${upstream}`, ...revisions].join("-"));
  const pairs = fc.sample(fc.tuple(version, version), { seed, numRuns: 400 });
  pairs.push(["1.0", "1.0-0"], ["1.0~rc1", "1.0"], ["1.9007199254740993", "1.9007199254740992"]);
  const lines = pairs.map(([a, b]) => `${a} ${["lt", "eq", "gt"][compareDebian(a, b) + 1]} ${b}\n`);
  const check =
    'while read -r a op b; do dpkg --compare-versions "$a" "$op" "$b" && echo ok || echo "$a $op $b"; done';
  const { stdout } = spawnSync("sh", ["-c", check], { input: lines.join(""), encoding: "utf8" });
  expect(stdout).toBe("ok\n".repeat(pairs.length));
});
