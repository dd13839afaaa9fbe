import type { VNode } from "preact";
import type { Audit } from "../../audit";
import { markOf, worstFirst } from "../overview";
import { counted } from "../text";
import { type Badge, Icon } from "./parts";

export function Summary({ audit: { nodes } }: { audit: Audit }): VNode {
  const tile = (badge: Badge, title: string, count: number, note: string): VNode => (
    <li class={count > 0 ? badge : "none"}>
      <span>
        <Icon badge={badge} silent /> {title}
      </span>{" "}
      <b>{count}</b> <small>{count > 0 || badge === "clean" ? note : "none"}</small>
    </li>
  );
  const spread = (badge: Badge, title: string, counts: number[]): VNode =>
    tile(
      badge,
      title,
      counts.reduce((a, b) => a + b, 0),
      `on ${counted(counts.filter(Boolean).length, "node")}`,
    );
  const unreachable = nodes.filter((it) => it.status === "unreachable").length;
  const titles = { error: "Errors", warning: "Warnings", info: "Info" };
  return (
    <ul class="summary" aria-label="Summary">
      {tile(
        "clean",
        "Clean nodes",
        nodes.filter((it) => !markOf(it)).length,
        `of ${nodes.length}${unreachable > 0 ? `; ${unreachable} unreachable` : ""}`,
      )}
      {worstFirst.map((severity) =>
        spread(
          severity,
          titles[severity],
          nodes.map((node) => node.findings.filter((it) => it.severity === severity).length),
        ),
      )}
      {spread(
        "unknown",
        "Unknown",
        nodes.map((it) => it.unknown.length),
      )}
      {spread(
        "ignored",
        "Ignored",
        nodes.map((it) => it.ignored.length),
      )}
    </ul>
  );
}
