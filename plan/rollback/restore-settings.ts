import type { Lock } from "../../fleet/lock";
import { recipes } from "../../recipes";
import { hasOtherFramework, type Restoring, type Values } from "../../recipes/restore";
import { isLocked } from "../guards/transitions";

/**
 * What the fleet file must say of a node for it to run some earlier pins. What cannot be known from a node, such as
 * where an archive was or an app's options, is left as it is.
 */
export function restoredValues({ lock, ...known }: Omit<Restoring, "isLocked"> & { lock: Lock }): Values {
  const node: Restoring = { ...known, isLocked: (part, pin) => isLocked(lock, part, pin) };
  const framework: Values = hasOtherFramework(node) ? { framework: node.earlier?.framework ?? "none" } : {};
  return Object.assign(framework, ...recipes.map((it) => it.restore?.(node)));
}
