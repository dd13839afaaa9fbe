// What changed between two audits.
import type { Component, Finding } from "../../model/finding";
import { groupedBy } from "../../system/grouped";
import { plain } from "../../system/sanitise";
import type { Audit, NodeAudit } from "../audit";
import { components, componentTitle } from "../columns";
import { type OnNode, seenText } from "./overview";
import { oneLine } from "./text";

export interface VersionChange {
  node: string;
  component: Component | "os";
  /** Null where the node had none. */
  from: string | null;
  to: string | null;
}

export interface Changes {
  /** When the earlier audit began. */
  since: string;
  nodesAdded: string[];
  nodesGone: string[];
  new: OnNode<Finding>[];
  changed: OnNode<Finding & { was: Pick<Finding, "severity" | "expected" | "actual"> }>[];
  resolved: OnNode<Finding>[];
  /** No longer found, but not seen to be gone: the node or the check could not be read. */
  unconfirmed: OnNode<Finding & { why: string }>[];
  /** Still there, and now ignored. */
  ignored: OnNode<Finding>[];
  versions: VersionChange[];
}

/** A node with one of these is not compared with the lock at all. */
const endsComparison = ["not-locked", "not-provisioned"];

// The earlier audit was made plain when it was saved.
const keyOf = (it: Finding): string => plain(`${it.code}\n${it.component}\n${it.subject ?? ""}`);
const stateOf = (it: Finding): string =>
  JSON.stringify([keyOf(it), it.severity, plain(it.expected), it.actual && plain(it.actual)]);

/** Removes and gives the first finding that is like this one. */
function take(from: Finding[], like: Finding, by: (it: Finding) => string): Finding | undefined {
  const key = by(like);
  const index = from.findIndex((it) => by(it) === key);
  return index < 0 ? undefined : from.splice(index, 1)[0];
}

function whyUnseen(gone: Finding, before: NodeAudit, now: NodeAudit): string | undefined {
  if (now.status === "unreachable") return "the node is unreachable";
  if (before.status === "unreachable") return undefined;
  // If the check was already unknown when the finding was made, another check made that finding.
  const unknown = now.unknown.find(
    ({ check, component, reason }) =>
      [gone.component, "node"].includes(component) &&
      !before.unknown.some(
        (it) => it.check === check && it.component === component && plain(it.reason) === plain(reason),
      ),
  );
  if (unknown) return `${unknown.check} is unknown`;
  const had = [...before.findings, ...before.ignored].map((it) => it.code);
  const ended = [...now.findings, ...now.ignored].find(
    ({ code }) => endsComparison.includes(code) && !had.includes(code),
  );
  return ended && `the node is ${ended.code}`;
}

function versionChanges(before: NodeAudit, now: NodeAudit): VersionChange[] {
  if (before.status === "unreachable" || now.status === "unreachable") return [];
  return (["os", ...components] as const).flatMap((component) => {
    const [from, to] = [before, now].map((node) => {
      const runs = component === "os" ? node.os : node.runs[component];
      if (runs !== undefined) return plain(runs);
      return node.unknown.some((it) => [component, "node"].includes(it.component)) ? undefined : null;
    });
    return from === undefined || to === undefined || from === to
      ? []
      : [{ node: now.name, component, from, to }];
  });
}

/** `partial`: the audit was limited to some nodes, so the others are not gone. */
export function changesSince(earlier: Audit, audit: Audit, partial = false): Changes {
  const known = new Map(earlier.nodes.map((it) => [plain(it.name), it]));
  const present = new Set(audit.nodes.map((it) => plain(it.name)));
  const changes: Changes = {
    since: earlier.at,
    nodesAdded: [...present].filter((it) => !known.has(it)),
    nodesGone: partial ? [] : [...known.keys()].filter((it) => !present.has(it)),
    new: [],
    changed: [],
    resolved: [],
    unconfirmed: [],
    ignored: [],
    versions: [],
  };
  for (const now of audit.nodes) {
    const node = now.name;
    const before = known.get(plain(node));
    const left = [...(before?.findings ?? [])];
    for (const finding of now.findings.filter((it) => !take(left, it, stateOf))) {
      const was = take(left, finding, keyOf);
      if (!was) changes.new.push({ node, ...finding });
      else {
        const { severity, expected, actual } = was;
        changes.changed.push({ node, ...finding, was: { severity, expected, actual } });
      }
    }
    if (!before) continue;
    for (const finding of now.ignored)
      if (take(left, finding, keyOf)) changes.ignored.push({ node, ...finding });
    const otherBasis = earlier.basis !== audit.basis && before.status !== "unreachable";
    for (const gone of left) {
      const why = whyUnseen(gone, before, now) ?? (otherBasis ? "only one audit used the lock" : undefined);
      if (why) changes.unconfirmed.push({ node, ...gone, why });
      else changes.resolved.push({ node, ...gone });
    }
    changes.versions.push(...versionChanges(before, now));
  }
  return changes;
}

export interface ChangeRow {
  kind: "new" | "changed" | "resolved" | "unconfirmed" | "ignored" | "version" | "added" | "gone";
  nodes: string[];
  /** A code, or a component. */
  what: string;
  detail: string;
  about?: About;
}

type About = Partial<Pick<Finding, "severity" | "code">> & { component: string };

/** Each change once, with its nodes. */
export function changeRows(changes: Changes): ChangeRow[] {
  const rows = <T extends { node: string } & Partial<About>>(
    kind: ChangeRow["kind"],
    items: T[],
    words: (item: T) => [string, string],
  ): ChangeRow[] =>
    groupedBy(items, words).map((same) => {
      const [what, detail] = words(same[0]);
      const [{ severity, code, component }] = same;
      const about = component ? { severity, code, component } : undefined;
      return {
        kind,
        nodes: same.map((it) => it.node),
        what: oneLine(what),
        detail: oneLine(detail, 1000),
        about,
      };
    });
  const subject = (it: Finding): string => oneLine(it.subject ?? "");
  const named = (names: string[]): { node: string }[] => names.map((node) => ({ node }));
  return [
    ...rows("new", changes.new, (it) => [it.code, seenText(it)]),
    ...rows("changed", changes.changed, ({ was, ...it }) => {
      const severity = was.severity === it.severity ? "" : `${was.severity}, `;
      return [it.code, `${seenText(it)}; was ${severity}${seenText(was)}`];
    }),
    ...rows("unconfirmed", changes.unconfirmed, (it) => [it.code, `${subject(it)} may remain: ${it.why}`]),
    ...rows("resolved", changes.resolved, (it) => [it.code, subject(it)]),
    ...rows("ignored", changes.ignored, (it) => [it.code, subject(it)]),
    ...rows("version", changes.versions, ({ component, from, to }) => [
      component === "os" ? "OS" : componentTitle(component),
      `${oneLine(from ?? "none")} -> ${oneLine(to ?? "none")}`,
    ]),
    ...rows("added", named(changes.nodesAdded), () => ["", ""]),
    ...rows("gone", named(changes.nodesGone), () => ["", ""]),
  ];
}
