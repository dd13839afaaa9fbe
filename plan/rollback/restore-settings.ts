import type { Lock } from "../../fleet/lock";
import { recipes } from "../../recipes";
import { hasOtherFramework, type Restoring, type Values } from "../../recipes/restore";
import { isLocked } from "../guards/transitions";

/**
 * The settings that make a node run earlier pins. Those that the node does not record, such as an archive's location or
 * an app's options, are not changed.
 */
export function restoredValues({ lock, ...known }: Omit<Restoring, "isLocked"> & { lock: Lock }): Values {
  const node: Restoring = { ...known, isLocked: (part, pin) => isLocked(lock, part, pin) };
  const framework: Values = hasOtherFramework(node) ? { framework: node.earlier?.framework ?? "none" } : {};
  return Object.assign(framework, ...recipes.map((it) => it.restore?.(node)));
}
