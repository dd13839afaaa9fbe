import { seriesOf } from "../../catalog/version";
import { type Typed, withVersion } from "../../model/typed";
import { constraintFor, hasOtherFramework, type Restoring, type Values } from "../restore";

/** The wish for a toolkit of this release that a node has in this folder. The usual folder goes without saying. */
export function installedAt(path: string, release: string, wish: string): Typed {
  return path === `/usr/local/cuda-${seriesOf(release)}`
    ? withVersion("installed", wish)
    : { from: "installed", version: wish, path };
}

export function restoreCuda(node: Restoring): Values {
  const pin = node.pins.cuda;
  const now = node.settings.cuda;
  if (!pin) return now.from === "none" ? {} : { cuda: "none" };
  const { from, version } = pin;
  if (from === "runfile") return {};
  const wish = constraintFor(node, "cuda", version, now.from === from ? now.version : undefined);
  const isSame = now.from === from && wish === now.version;
  if (isSame && !hasOtherFramework(node)) return {};
  if (!isSame && pin.from === "installed") return { cuda: installedAt(pin.path, version, wish) };
  const source = from === "repository" ? undefined : from;
  return { cuda: withVersion(now.from === from ? node.typed("cuda") : source, wish) };
}
