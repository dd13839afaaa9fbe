import { matchesVersion } from "../../catalog/version";
import { withVersion } from "../../model/typed";
import type { Restoring, Values } from "../restore";

export function restoreOpenblas({ pins, settings: { openblas: now }, typed, exact }: Restoring): Values {
  if (!pins.openblas) return now.from === "none" ? {} : { openblas: "none" };
  const { from, version } = pins.openblas;
  if (from === "distribution" && exact.has("openblas")) return { openblas: { from, version } };
  if (now.from === from && matchesVersion(version, now.version)) return {};
  if (from === "distribution") return { openblas: from };
  return { openblas: now.from === from ? withVersion(typed("openblas"), version) : version };
}
