import { majorOf, matchesVersion } from "../../catalog/version";
import { withVersion } from "../../model/typed";
import type { Restoring, Values } from "../restore";

/** A rollback changes no driver, so the requested version must match the installed driver. */
export function restoreDriver({ driver: installed, settings, earlier, typed, exact }: Restoring): Values {
  const now = settings.driver.version;
  if (!installed || now === "keep") return {};
  const { version, lacksPin } = installed;
  const fitting = [now, earlier?.driver].find((it) => it === "keep" || (it && matchesVersion(version, it)));
  const requested = lacksPin ? "keep" : exact.has("driver") ? version : (fitting ?? String(majorOf(version)));
  return requested === now ? {} : { driver: withVersion(typed("driver"), requested) };
}
