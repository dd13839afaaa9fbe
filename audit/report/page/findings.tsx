import type { VNode } from "preact";
import type { Finding } from "../../../model/finding";
import { type Group, groupedBy } from "../../../system/grouped";
import { foldedNames } from "../names";
import { findingGroups, nodesOf, type OnNode } from "../overview";
import { counted } from "../text";
import { anchorOf, facetOf, filtered, Icon, Names, Prose } from "./parts";

type Findings = Group<OnNode<Finding>>;

const mostEvidence = 20;

function Lines({ evidence }: { evidence: string[] }): VNode {
  const more = evidence.length - mostEvidence;
  return (
    <pre>
      {[
        ...evidence.slice(0, mostEvidence),
        ...(more > 0 ? [`and ${more} more, in the JSON report`] : []),
      ].join("\n")}
    </pre>
  );
}

function Evidence({ same }: { same: Findings }): VNode {
  const kinds = groupedBy(same, (it) => it.evidence);
  if (kinds.length === 1) return same[0].evidence.length > 0 ? <Lines evidence={same[0].evidence} /> : <></>;
  return (
    <details open={kinds.length <= 3}>
      <summary>Evidence, node by node</summary>
      {kinds.map((kind) => (
        <>
          <small>{foldedNames(nodesOf(kind))}</small>
          <Lines evidence={kind[0].evidence} />
        </>
      ))}
    </details>
  );
}

function Fix({ text }: { text: string }): VNode {
  return (
    <p class="fix">
      <b>Fix</b>{" "}
      <span>
        <Prose text={text} />
      </span>
    </p>
  );
}

function Case({ same, ownFix }: { same: Findings; ownFix: boolean }): VNode {
  const [first] = same;
  return (
    <li {...filtered(nodesOf(same), [facetOf(first)])}>
      <div>
        <Names names={nodesOf(same)} />
      </div>
      <div>
        <dl>
          {Object.entries({
            Subject: first.subject,
            Found: first.actual ?? "missing",
            Expected: first.expected,
          }).map(
            ([title, text]) =>
              text !== undefined && (
                <div>
                  <dt>{title}</dt> <dd>{text}</dd>{" "}
                </div>
              ),
          )}
        </dl>
        <Evidence same={same} />
        {ownFix && <Fix text={first.fix} />}
      </div>
    </li>
  );
}

/** `scope` keeps the anchors of an audit's findings apart from a bench's. */
export function Findings({
  nodes,
  scope,
}: {
  nodes: { name: string; findings: Finding[] }[];
  scope: string;
}): VNode {
  const articles = findingGroups(nodes).map((group) => {
    const [first] = group;
    const oneFix = group.every((it) => it.fix === first.fix);
    const cases = groupedBy(group, (it) => [it.component, it.subject, it.expected, it.actual, it.fix]);
    return (
      <article id={anchorOf(scope, first)} class={first.severity}>
        <h3>
          <span class="severity">
            <Icon badge={first.severity} silent /> {first.severity}
          </span>{" "}
          <span>
            <Prose text={first.title} />
          </span>{" "}
          <code>{first.code}</code> <small>{counted(nodesOf(group).length, "node")}</small>
        </h3>
        <p class="cause">
          <Prose text={first.cause} />
        </p>
        <ul>
          {cases.map((same) => (
            <Case same={same} ownFix={!oneFix} />
          ))}
        </ul>
        {oneFix && <Fix text={first.fix} />}
      </article>
    );
  });
  return <>{articles}</>;
}
