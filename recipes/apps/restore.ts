import { isTypedMap } from "../../model/typed";
import type { Restoring, Values } from "../restore";

export function restoreApps(node: Restoring): Values {
  const values: Values = {};
  for (const { name, kind, source } of node.settings.apps) {
    const key = kind === "own" ? `apps.${name}` : name;
    const [pin, typed] = [node.pins.apps.find((it) => it.name === name), node.typed(key)];
    if (!pin) values[key] = "false";
    if (pin?.source.kind !== "git" || source?.kind !== "git" || !isTypedMap(typed)) continue;
    // Without a history, the ref in the file may not be the one that gave this commit.
    const known = node.earlier?.refs?.[name] ?? (node.isLocked("apps", pin) ? source.ref : undefined);
    const ref = (node.exact.has("apps") ? undefined : known) ?? pin.source.commit;
    if (ref !== source.ref) values[key] = { ...typed, ref };
  }
  for (const { name } of node.pins.apps) {
    const isDropped = !node.settings.apps.some((it) => it.name === name);
    if (isDropped && ["caffe", "kaldi"].includes(name)) values[name] = "true";
  }
  return values;
}
