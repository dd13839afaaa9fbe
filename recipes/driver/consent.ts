// Why a node's driver is not replaced, and what its owner can do.
import type { Requirements } from "../../catalog/requirements";
import { resolve, tryResolve } from "../../catalog/resolve";
import { matchesVersion, upstreamVersion } from "../../catalog/version";
import { NodeRefusal } from "../../model/refusal";
import type { Pin } from "../pins";
import type { ResolveContext } from "../resolve-context";
import { describeDriver, type DriverIdentity, unfinishedChange } from "./change";

/** The newest CUDA that the node's own driver serves. */
function servedCuda(wish: Requirements): string | undefined {
  const relaxed = { modules: undefined, framework: undefined, offer: undefined };
  return tryResolve({ ...wish, ...relaxed, packaged: undefined, driver: "keep", cuda: "auto", cudnn: "none" })
    ?.cuda;
}

/** The setting that asks for another driver, in words, and how to do without. */
function cause(
  wish: Requirements,
  present: DriverIdentity,
): { field: string; reason: string; instead: string } {
  const isAsked =
    !matchesVersion(present.version, wish.driver ?? "auto") ||
    (wish.modules ?? present.modules) !== present.modules;
  if (isAsked) {
    const reason = `The node's driver, ${present.version}, is not the one asked for.`;
    return { field: "driver", reason, instead: "To leave it, set `driver: keep`." };
  }
  const served = servedCuda(wish);
  return {
    field: "cuda",
    reason: `CUDA ${resolve(wish).cuda} needs a newer driver than the node's ${present.version}.`,
    instead: served ? `To leave it, set \`cuda: ${served}\`, which that driver serves.` : "",
  };
}

/** Packages laid over a runfile's files make a driver of two versions, and there would be no way back. */
export function refuseRunfile({ facts }: ResolveContext, wish: Requirements, present: DriverIdentity): void {
  const { unpackaged, uninstaller, library } = facts.driver;
  // An uninstaller may be left over from before the packages that hold the library now.
  if (unfinishedChange(facts) || !(unpackaged ?? (uninstaller && !library))) return;
  const signs = [unpackaged && `no package holds ${unpackaged}`, uninstaller && `${uninstaller} exists`];
  const { field, reason, instead } = cause(wish, present);
  const remove = uninstaller
    ? "nvidia-uninstall"
    : `sh NVIDIA-Linux-${facts.machine}-${present.version}.run --uninstall`;
  throw new NodeRefusal(
    field,
    `${reason} It seems to come from NVIDIA's runfile: ${signs.filter(Boolean).join(", and ")}.`,
    `gpunode never installs over such a driver. When the node is idle, run \`sudo ${remove}\` on it, reboot, ` +
      `and run again.\n${instead}`,
  );
}

export function refuseReplacement(
  { facts }: ResolveContext,
  wish: Requirements,
  present: DriverIdentity,
  pin: Pin<"driver">,
): never {
  const { field, reason, instead } = cause(wish, present);
  const packages = Object.keys(facts.packages).filter(
    (name) => upstreamVersion(facts.packages[name] ?? "") === present.version,
  );
  throw new NodeRefusal(
    field,
    `${reason} Driver ${describeDriver(present)} would be replaced by ${describeDriver(pin)} from the ${pin.from}.`,
    [
      packages.length > 0 ? `Its packages are ${packages.join(", ")}.` : "",
      "That drains the node, and needs consent: --replace-driver, `replaceDriver: true`, or GPUNODE_REPLACE_DRIVER=1.",
      instead,
    ].join("\n"),
  );
}
