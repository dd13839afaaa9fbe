import type { NodeAudit } from "../../../audit/audit";
import { changeRows, changesSince } from "../../../audit/report/changes";
import { jsonText } from "../../../audit/report/text";
import {
  auditOf,
  found,
  hostileContent,
  hostileTexts,
  node,
  offBus,
  unreachable,
  xidUnknown,
} from "./made-up";

const n = (more: Partial<NodeAudit> = {}) => node("n", more);
const drifted = n({ findings: [found()] });
const driverUnknown = { ...xidUnknown, check: "driver", component: "driver" } as const;

test.each<[string, NodeAudit, NodeAudit, string[]]>([
  ["only the evidence differs", drifted, n({ findings: [found({ evidence: ["later"] })] }), []],
  ["a finding appears", n(), drifted, ["new driver-version"]],
  ["a finding goes", drifted, n(), ["resolved driver-version"]],
  ["its value moves", drifted, n({ findings: [found({ actual: "560" })] }), ["changed driver-version"]],
  [
    "its severity moves",
    drifted,
    n({ findings: [found({ severity: "error" })] }),
    ["changed driver-version"],
  ],
  [
    "another GPU has it",
    n({ findings: [offBus] }),
    n({ findings: [{ ...offBus, subject: "b" }] }),
    ["new gpu-off-bus", "resolved gpu-off-bus"],
  ],
  ["the node goes down", drifted, unreachable("n"), ["new node-unreachable", "unconfirmed driver-version"]],
  [
    "the node comes back",
    unreachable("n"),
    n({ unknown: [{ ...xidUnknown, component: "node" }] }),
    ["resolved node-unreachable"],
  ],
  [
    "its check becomes unknown",
    drifted,
    n({ unknown: [driverUnknown], runs: { driver: undefined } }),
    ["unconfirmed driver-version"],
  ],
  ["another component becomes unknown", drifted, n({ unknown: [xidUnknown] }), ["resolved driver-version"]],
  [
    "a check beside it was always unknown",
    n({ findings: [offBus], unknown: [xidUnknown] }),
    n({ unknown: [xidUnknown] }),
    ["resolved gpu-off-bus"],
  ],
  [
    "the lock no longer has the node",
    drifted,
    n({ findings: [found({ code: "not-locked" })] }),
    ["new not-locked", "unconfirmed driver-version"],
  ],
  [
    "it is now ignored",
    drifted,
    n({ ignored: [{ ...found(), reason: "r", until: "2027-01-01" }] }),
    ["ignored driver-version"],
  ],
  [
    "versions move",
    n(),
    n({ os: "ubuntu24.04", runs: { cuda: "12.8", nccl: undefined } }),
    ["version OS", "version CUDA", "version NCCL"],
  ],
])("%s", (_, before, now, rows) => {
  expect(
    changeRows(changesSince(auditOf(before), auditOf(now))).map((it) => `${it.kind} ${it.what}`),
  ).toEqual(rows);
});

test("nodes are added and gone, but none is gone from a limited audit", () => {
  const [before, now] = [auditOf(node("a"), drifted), auditOf(node("a"), node("b", { findings: [offBus] }))];
  expect(changesSince(before, now)).toMatchObject({
    nodesAdded: ["b"],
    nodesGone: ["n"],
    new: [{ node: "b" }],
    resolved: [],
  });
  expect(changesSince(before, now, true).nodesGone).toEqual([]);
});

test("an audit without the lock does not resolve what the lock showed", () => {
  const changes = changesSince(auditOf(drifted), { ...auditOf(n()), basis: "peers" });
  expect(changes).toMatchObject({ resolved: [], unconfirmed: [{ code: "driver-version" }] });
});

test.each(Object.entries(hostileTexts))("saving an audit with %s changes nothing", (_, text) => {
  const { audit } = hostileContent(text);
  expect(changeRows(changesSince(JSON.parse(jsonText(audit)), audit))).toEqual([]);
});
