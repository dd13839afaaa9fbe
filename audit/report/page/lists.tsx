// The page's plain tables: changes, unknown checks and ignored findings.
import type { VNode } from "preact";
import { groupedBy } from "../../../system/grouped";
import type { Audit } from "../../audit";
import { componentTitle } from "../../columns";
import { changeRows, type Changes } from "../changes";
import { ignoredGroups, nodesOf, seenText, unknownGroups } from "../overview";
import { shownTime } from "../text";
import { filtered, NodesCell, Prose, Table } from "./parts";

export function ChangeList({ changes }: { changes: Changes }): VNode {
  const rows = changeRows(changes);
  return (
    <section id="changes">
      <h2>
        Changes <small>since {shownTime(changes.since)}</small>
      </h2>
      {rows.length === 0 ? (
        <p>Nothing has changed.</p>
      ) : (
        <Table label="Changes" kind="list" titles={["Nodes", "Change", "What", "Detail"]}>
          {rows.map(({ kind, nodes, what, detail, about }) => (
            <tr
              {...filtered(nodes, about && [[about.severity ?? "clean", about.component, about.code ?? ""]])}
            >
              <NodesCell names={nodes} />
              <td>
                <span class={`change ${kind}`}>{kind}</span>
              </td>
              <td>{about?.code ? <code>{what}</code> : what}</td>
              <td>{detail}</td>
            </tr>
          ))}
        </Table>
      )}
    </section>
  );
}

export function Unknowns({ audit }: { audit: Audit }): VNode {
  return (
    <section id="unknown">
      <h2>
        Unknown <small>could not be checked, so not known to be fine</small>
      </h2>
      <Table label="Unknown checks" kind="list" titles={["Nodes", "Check", "Component", "Why"]}>
        {unknownGroups(audit).map((same) => {
          const [{ check, component, reason }] = same;
          return (
            <tr {...filtered(nodesOf(same), [["unknown", component, check]])}>
              <NodesCell names={nodesOf(same)} />
              <td>
                <code>{check}</code>
              </td>
              <td>{componentTitle(component)}</td>
              <td>
                <Prose text={reason} />
              </td>
            </tr>
          );
        })}
      </Table>
    </section>
  );
}

export function Ignored({ audit }: { audit: Audit }): VNode {
  const groups = ignoredGroups(audit).flatMap((group) =>
    groupedBy(group, (it) => [it.component, seenText(it)]),
  );
  return (
    <section id="ignored">
      <h2>
        Ignored <small>by the fleet file</small>
      </h2>
      <Table label="Ignored findings" kind="list" titles={["Nodes", "Code", "Until", "Found", "Reason"]}>
        {groups.map((same) => {
          const [it] = same;
          return (
            <tr {...filtered(nodesOf(same), [["ignored", it.component, it.code]])}>
              <NodesCell names={nodesOf(same)} />
              <td>
                <code>{it.code}</code>
              </td>
              <td>
                <time>{it.until}</time>
              </td>
              <td>{seenText(it)}</td>
              <td>{it.reason}</td>
            </tr>
          );
        })}
      </Table>
    </section>
  );
}
