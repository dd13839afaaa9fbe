import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { parseFleet } from "../../../fleet/load";
import { parseDrainNote } from "../../../model/drain";
import { parseHolders } from "../../../node/drain/holders";
import { parseSlurmNode } from "../../../node/drain/slurm";

const seeded = { seed: 4, numRuns: 100 };
const setting = (text: string) =>
  parseFleet(`nodes:\n  a:\n    drain: ${text}\n`, "/lab/fleet.yaml").nodes[0]?.settings.drain;

describe("the drain key", () => {
  test.each<[string, object]>([
    ["slurm", { with: "slurm" }],
    [
      "{deadline: 1h30m, stop: [gdm], kill: yes}",
      { with: "wait", deadlineSeconds: 5400, stop: ["gdm"], kill: true },
    ],
    ["{with: slurm, name: n1, deadline: 0s}", { with: "slurm", name: "n1", deadlineSeconds: 0 }],
    [
      "{commands: {drain: [a, b], resume: c}}",
      { with: "commands", commands: { drain: "a\nb", resume: "c", folder: "/lab" } },
    ],
    [
      "{commands: {on: node, drain: a, resume: c}}",
      { with: "commands", commands: { drain: "a", resume: "c" } },
    ],
  ])("%s", (text, expected) => expect(setting(text)).toEqual(expected));

  test.each([
    ["slrum", "Did you mean `slurm`?"],
    ["{deadline: 120}", "Give it with its unit"],
    ["{dedline: 2h}", "Did you mean `deadline`?"],
    ["{stop: [--all]}", "not the name of a service"],
    ["{stop: gdm}", "list"],
    ["{with: commands}", "It needs `commands`"],
    ["{commands: {drain: a}}", "resume"],
    ["{with: slurm, commands: {drain: a, resume: b}}", "Remove one of the two"],
    ["{name: n1}", "Add `with: slurm`"],
    ["{with: slurm, name: 'n[1-9]'}", "not a node's name"],
    ["{with: slurm, name: ALL}", "every node"],
  ])("%s is refused", (text, message) => {
    expect(() => setting(text)).toThrow(message);
    expect(() => setting(text)).toThrow("fleet.yaml:3");
  });

  test("a deadline is the sum of its parts", () => {
    const part = fc.nat(999);
    const property = fc.property(part, part, part, part, (d, h, m, s) => {
      expect(setting(`{deadline: ${d}d${h}h${m}m${s}s}`)?.deadlineSeconds).toBe(
        ((d * 24 + h) * 60 + m) * 60 + s,
      );
    });
    fc.assert(property, { ...seeded, numRuns: 20 });
  });

  test("the Kubernetes example loads", () => {
    const file = path.join(__dirname, "../../../examples/kubernetes/fleet.yaml");
    expect(parseFleet(fs.readFileSync(file, "utf8"), file).nodes[3]?.settings.drain).toMatchObject({
      commands: { folder: path.dirname(file), resume: expect.stringContaining("\nkubectl uncordon") },
    });
  });
});

describe("whose drain Slurm shows", () => {
  const ours = "gpunode: driver change";
  const stamp = " [root@2026-01-05T15:16:42]";
  const closedBy = (state: string, reason: string) =>
    parseSlurmNode(
      `NodeName=n1 Arch=x86_64\n   State=${state} ThreadsPerCore=1\n   Reason=${reason}\n   Comment=x\n`,
    ).closedBy;

  test.each([
    ["MIXED+DRAIN", ours + stamp, "gpunode"],
    ["DOWN*+DRAIN", `${ours} : Not responding${stamp}`, "gpunode"],
    ["DOWN+DRAIN", `${ours}${stamp}\n          Node unexpectedly rebooted`, "gpunode"],
    ["IDLE+DRAIN", `${ours} : gres/gpu count reported lower than configured (0 < 1)${stamp}`, "another"],
    ["IDLE+DRAIN", `${ours}${stamp}\n          bad DIMM`, "another"],
    ["DOWN", `Node unexpectedly rebooted${stamp}`, "another"],
    ["IDLE+FAIL", `fan${stamp}`, "another"],
    ["IDLE+CLOUD+POWERED_DOWN", "", undefined],
  ])("%s, %j", (state, reason, expected) => expect(closedBy(state, reason)).toBe(expected));

  test("words that someone adds to our reason make the drain theirs", () => {
    const words = fc.stringMatching(/^[a-z][a-z ,.=-]{0,30}$/);
    const joint = fc.constantFrom(" ", "; ", " : ", "");
    fc.assert(
      fc.property(
        joint,
        words,
        (join, more) => closedBy("IDLE+DRAIN", ours + join + more + stamp) === "another",
      ),
      seeded,
    );
  });
});

describe("the processes that hold the driver", () => {
  const one = (program: string, second = "", job = "") =>
    parseHolders(["7", "ann", program, `/bin/${program}`, second, "", "", job].join("\t"))[0];

  test("a display server that a job started ends with the job", () => {
    expect([one("Xorg")?.daemon, one("Xorg", "", "job")?.daemon]).toEqual(["a display server", undefined]);
  });

  test("no argument is shown but a script's name", () => {
    expect(one("python3", "exp/train.py")?.command).toBe("/bin/python3 exp/train.py");
    const argument = fc.oneof(
      fc.stringMatching(/^[\w-]{1,40}$/),
      fc.stringMatching(/^--\w{1,8}=\w{1,8}\/a\.py$/),
    );
    fc.assert(
      fc.property(argument, (it) => one("python3", it)?.command === "/bin/python3"),
      seeded,
    );
  });
});

test.each(["", "{", "[]", '{"since":"x"}'])("%j is no note", (text) =>
  expect(parseDrainNote(text)).toBeUndefined(),
);
