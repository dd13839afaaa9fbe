// What the fleet file must say of a node for it to run some earlier pins.
import { majorOf, matchesVersion, seriesOf } from "../../catalog/version";
import { installedAt } from "../../fleet/edit/levels";
import type { Lock } from "../../fleet/lock";
import type { Part } from "../../model/pins";
import type { Settings } from "../../model/settings";
import { isTypedMap, type Key, type Typed, withVersion } from "../../model/typed";
import type { RequestedVersions } from "../../node/history/events";
import type { Pins } from "../../recipes/generation/manifest";
import { isLocked } from "../guards/transitions";

export interface Restoring {
  settings: Settings;
  typed(key: Key): Typed | undefined;
  pins: Pins;
  /** What the file said then, where the node's history has it. */
  wishes?: RequestedVersions;
  /** The driver that the node has and keeps, and whether the lock would need a pin for it that is not to be had. */
  driver?: { version: string; lacksPin: boolean };
  /** Parts to be named by their exact version, because other nodes need the lock's answer to a looser wish. */
  exact: ReadonlySet<Part>;
  lock: Lock;
}

type Values = Record<Key, Typed>;

function wishFor(
  { wishes, exact }: Restoring,
  part: "cuda" | "cudnn" | "nccl",
  version: string,
  now?: string,
): string {
  if (exact.has(part)) return version;
  const fitting = [wishes?.[part], now].find(
    (it) => it !== undefined && it !== "none" && matchesVersion(version, it),
  );
  return fitting ?? (part === "cuda" ? seriesOf(version) : version);
}

/** A new framework resets the versions below it, so they are then given even where they stay. */
function hasOtherFramework({ settings, wishes }: Restoring): boolean {
  return wishes !== undefined && wishes.framework !== settings.framework;
}

function cuda(node: Restoring): Values {
  const pin = node.pins.cuda;
  const { from, version } = pin;
  const now = node.settings.cuda;
  if (from === "runfile") return {};
  const wish = wishFor(node, "cuda", version, now.from === from ? now.version : undefined);
  const isSame = now.from === from && wish === now.version;
  if (isSame && !hasOtherFramework(node)) return {};
  if (!isSame && pin.from === "installed") return { cuda: installedAt(pin.path, version, wish) };
  const source = from === "repository" ? undefined : from;
  return { cuda: withVersion(now.from === from ? node.typed("cuda") : source, wish) };
}

function cudnn(node: Restoring): Values {
  const [pin, now] = [node.pins.cudnn, node.settings.cudnn];
  if (pin?.from === "archive") return {};
  const typed = now.from === "repository" ? now.version : now.from;
  // `auto` comes to none where no cuDNN fits.
  const wasAuto = node.wishes
    ? node.wishes.cudnn === "auto"
    : typed === "auto" && isLocked(node.lock, "cudnn", { from: "none" });
  const none = wasAuto && !node.exact.has("cudnn") ? "auto" : "none";
  const wish =
    pin?.from === "repository"
      ? wishFor(node, "cudnn", pin.version, now.from === pin.from ? typed : undefined)
      : none;
  return wish === typed && !hasOtherFramework(node) ? {} : { cudnn: withVersion(node.typed("cudnn"), wish) };
}

function nccl(node: Restoring): Values {
  const now = node.settings.nccl;
  const wish = node.pins.nccl && wishFor(node, "nccl", node.pins.nccl.version, now);
  return wish === now ? {} : { nccl: wish ?? "none" };
}

function openblas({ pins, settings: { openblas: now }, typed, exact }: Restoring): Values {
  if (!pins.openblas) return now.from === "none" ? {} : { openblas: "none" };
  const { from, version } = pins.openblas;
  if (from === "distribution" && exact.has("openblas")) return { openblas: { from, version } };
  if (now.from === from && matchesVersion(version, now.version)) return {};
  if (from === "distribution") return { openblas: from };
  return { openblas: now.from === from ? withVersion(typed("openblas"), version) : version };
}

function apps(node: Restoring): Values {
  const values: Values = {};
  for (const { name, kind, source } of node.settings.apps) {
    const key = kind === "own" ? `apps.${name}` : name;
    const [pin, typed] = [node.pins.apps.find((it) => it.name === name), node.typed(key)];
    if (!pin) values[key] = "false";
    if (pin?.source.kind !== "git" || source?.kind !== "git" || !isTypedMap(typed)) continue;
    // With no history, nothing says that the ref in the file is the one that once led to this commit.
    const known = node.wishes?.refs?.[name] ?? (isLocked(node.lock, "apps", pin) ? source.ref : undefined);
    const ref = (node.exact.has("apps") ? undefined : known) ?? pin.source.commit;
    if (ref !== source.ref) values[key] = { ...typed, ref };
  }
  for (const { name } of node.pins.apps) {
    const isDropped = !node.settings.apps.some((it) => it.name === name);
    if (isDropped && ["caffe", "kaldi"].includes(name)) values[name] = "true";
  }
  return values;
}

/** A rollback changes no driver, so the wish must be one that the installed driver meets. */
function driver({ driver: installed, settings, wishes, typed, exact }: Restoring): Values {
  const now = settings.driver.version;
  if (!installed || now === "keep") return {};
  const { version, lacksPin } = installed;
  const fitting = [now, wishes?.driver].find((it) => it === "keep" || (it && matchesVersion(version, it)));
  const wish = lacksPin ? "keep" : exact.has("driver") ? version : (fitting ?? String(majorOf(version)));
  return wish === now ? {} : { driver: withVersion(typed("driver"), wish) };
}

/** What cannot be known from a node, such as where an archive was or an app's options, is left as it is. */
export function restoredValues(node: Restoring): Values {
  const framework: Values = hasOtherFramework(node) ? { framework: node.wishes?.framework ?? "none" } : {};
  return Object.assign(framework, ...[cuda, cudnn, nccl, openblas, apps, driver].map((part) => part(node)));
}
