// Small things that several sections of the page show.
import type { ComponentChildren, VNode } from "preact";
import type { Finding } from "../../../model/finding";
import { foldedNames } from "../names";
import type { Mark } from "../overview";
import { oneLine } from "../text";

export type Badge = Mark | "clean" | "ignored";
const glyphs: Record<Badge, string> = {
  error: "×",
  warning: "!",
  info: "i",
  unknown: "?",
  clean: "✓",
  ignored: "–",
};

/** Each has its own shape and letter, so that colour is never needed. `silent`: the word stands beside it. */
export function Icon({ badge, silent }: { badge: Badge; silent?: boolean }): VNode {
  const label = silent ? { "aria-hidden": true } : { role: "img" as const, "aria-label": badge };
  return (
    <i class={`icon ${badge}`} {...label}>
      {glyphs[badge]}
    </i>
  );
}

/** What the filters choose by: a severity, a component and a code. */
export type Facet = [Badge, string, string];

export function facetOf({ severity, component, code }: Finding): Facet {
  return [severity, component, code];
}

/** The attributes of an element that filter.js may hide. */
export function filtered(nodes: string[], facets?: Facet[]): Record<string, string | undefined> {
  return {
    "data-nodes": nodes.map((it) => oneLine(it, 255)).join("\n"),
    "data-facets": facets && JSON.stringify(facets),
  };
}

export function anchorOf(scope: string, { severity, code }: Finding): string {
  return `${scope}-${severity}-${code.replace(/[^\w-]/g, "_")}`;
}

export function Names({ names }: { names: string[] }): VNode {
  return (
    <>
      <b class="names">{foldedNames(names)}</b>
      {names.length > 1 && <small class="count"> {names.length} nodes</small>}
    </>
  );
}

/** A rule's words, with `commands` set as code. */
export function Prose({ text }: { text: string }): VNode {
  return <>{text.split(/`([^`]+)`/).map((it, i) => (i % 2 ? <code>{it}</code> : it))}</>;
}

interface TableProps {
  label: string;
  titles: string[];
  kind: string;
  children: ComponentChildren;
}

/** It scrolls sideways by itself, with the keyboard too, so that the page never does. */
export function Table({ label, titles, kind, children }: TableProps): VNode {
  return (
    <div class="scroll" tabindex={0} role="region" aria-label={label}>
      <table class={kind}>
        <thead>
          <tr>
            {titles.map((it) => (
              <th scope="col">{it}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

export function NodesCell({ names }: { names: string[] }): VNode {
  return (
    <th scope="row">
      <Names names={names} />
    </th>
  );
}
