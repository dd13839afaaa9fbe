import fc from "fast-check";
import { oddOnesOut, type Peer } from "../../../audit/checks/peers";

const rtx = { busId: "0000:3b:00.0", name: "GeForce RTX 3090", computeCapability: "8.6" };
const usual = { driver: "550.54.15", cuda: "12.4.1", nvcc: "12.4.131", cudnn: "9.1.0", kernel: "5.15.0-1" };

function peer(name: string, runs = {}, more: Partial<Peer> = {}): Peer {
  return {
    name,
    kind: "",
    os: "ubuntu22.04",
    gpus: [rtx],
    unknown: [],
    runs: { ...usual, ...runs },
    ...more,
  };
}

function told(...peers: Peer[]) {
  return [...oddOnesOut(peers)].flatMap(([name, findings]) =>
    findings.map((it) => `${name} ${it.severity} ${it.component}: ${it.actual}, not ${it.expected}`),
  );
}

test("names the node that differs from most, once for a toolkit and its nvcc", () => {
  expect(
    told(peer("a"), peer("b", { cuda: "12.2.0", nvcc: "12.2.91", cudnn: undefined }), peer("c")),
  ).toEqual(["b warning cuda: 12.2.0, not 12.4.1", "b warning cudnn: null, not 9.1.0"]);
});

test("with no most, it names both sides", () => {
  expect(told(peer("a"), peer("b", { driver: "535.1" }))).toEqual([
    "a warning driver: 550.54.15, not 535.1",
    "b warning driver: 535.1, not 550.54.15",
  ]);
});

test("an old GPU that cannot follow is only noted", () => {
  const k40 = { ...rtx, name: "Tesla K40c", computeCapability: "3.5" };
  const old = peer("old", { driver: "470.256.02", cuda: "11.4.4", cudnn: "8.2.4" }, { gpus: [k40] });
  expect(told(peer("a"), peer("b"), old).map((it) => it.split(":")[0])).toEqual([
    "old info driver",
    "old info cuda",
    "old info cudnn",
  ]);
});

test("leaves out a login node, another kind, another system's kernel, and what was not read", () => {
  const unread = { unknown: [{ check: "nvcc", component: "nvcc" as const, reason: "the shell hung" }] };
  expect(
    told(
      peer("a"),
      peer("b"),
      peer("login", {}, { gpus: [], runs: {} }),
      peer("other", { cuda: "11.8.0" }, { kind: "speech" }),
      peer("debian", { kernel: "6.1.0" }, { os: "debian12" }),
      peer("slow", { nvcc: undefined }, unread),
    ),
  ).toEqual([]);
});

test("who is named does not depend on the order, and someone is whenever two differ", () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom("550.1", "550.2", "560.1"), { maxLength: 9 }), (drivers) => {
      const peers = drivers.map((driver, i) => peer(`n${i}`, { driver }));
      const named = (all: Peer[]) => [...oddOnesOut(all).keys()].sort();
      expect(named(peers.toReversed())).toEqual(named(peers));
      expect(named(peers).length > 0).toBe(new Set(drivers).size > 1);
    }),
    { seed: 5, numRuns: 60 },
  );
});
