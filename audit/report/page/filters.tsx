import type { VNode } from "preact";
import type { Audit } from "../../audit";
import { components, componentTitle } from "../../columns";
import type { Measurement } from "../../measurement";
import { worstFirst } from "../overview";

function Choice({ name, title, options }: { name: string; title: string; options: string[][] }): VNode {
  return (
    <select name={name} aria-label={title}>
      <option value="">Any {title.toLowerCase()}</option>
      {options.map(([value, text]) => (
        <option value={value}>{text ?? value}</option>
      ))}
    </select>
  );
}

/** Hidden until filter.js has run, since it does nothing without it. */
export function Filters({ audit, measurement }: { audit?: Audit; measurement?: Measurement }): VNode {
  const nodes = audit?.nodes ?? [];
  const findings = [...nodes, ...(measurement?.nodes ?? [])].flatMap((it) => it.findings);
  const codes = new Set([...findings, ...nodes.flatMap((it) => it.ignored)].map((it) => it.code));
  const badges = [...worstFirst, ...(audit ? ["unknown", "ignored"] : [])];
  return (
    <form id="filters" role="search" autocomplete="off" hidden>
      <input type="search" name="text" aria-label="Search" placeholder="Search nodes, versions, findings" />
      <Choice name="severity" title="Severity" options={badges.map((it) => [it])} />
      {audit && (
        <Choice
          name="component"
          title="Component"
          options={components.map((it) => [it, componentTitle(it)])}
        />
      )}
      <Choice name="code" title="Code" options={[...codes].sort().map((it) => [it])} />
      <label>
        <input type="checkbox" name="troubled" /> Only with findings
      </label>
      {audit && (
        <label>
          <input type="checkbox" name="grouped" checked /> Group equal nodes
        </label>
      )}
      <button type="reset">Reset</button>
    </form>
  );
}
