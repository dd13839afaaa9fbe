import { seriesOf } from "../../catalog/version";
import { type Typed, withVersion } from "../../model/typed";
import { constraintFor, hasOtherFramework, type Restoring, type Values } from "../restore";

/** The setting for a toolkit that is installed in this folder. The usual folder is left out. */
export function installedAt(path: string, release: string, requested: string): Typed {
  return path === `/usr/local/cuda-${seriesOf(release)}`
    ? withVersion("installed", requested)
    : { from: "installed", version: requested, path };
}

export function restoreCuda(node: Restoring): Values {
  const pin = node.pins.cuda;
  const now = node.settings.cuda;
  if (!pin) return now.from === "none" ? {} : { cuda: "none" };
  const { from, version } = pin;
  if (from === "runfile") return {};
  const requested = constraintFor(node, "cuda", version, now.from === from ? now.version : undefined);
  const isSame = now.from === from && requested === now.version;
  if (isSame && !hasOtherFramework(node)) return {};
  if (!isSame && pin.from === "installed") return { cuda: installedAt(pin.path, version, requested) };
  const source = from === "repository" ? undefined : from;
  return { cuda: withVersion(now.from === from ? node.typed("cuda") : source, requested) };
}
