import { majorOf, matchesVersion } from "../../catalog/version";
import { withVersion } from "../../model/typed";
import type { Restoring, Values } from "../restore";

/** A rollback changes no driver, so the wish must be one that the installed driver meets. */
export function restoreDriver({ driver: installed, settings, wishes, typed, exact }: Restoring): Values {
  const now = settings.driver.version;
  if (!installed || now === "keep") return {};
  const { version, lacksPin } = installed;
  const fitting = [now, wishes?.driver].find((it) => it === "keep" || (it && matchesVersion(version, it)));
  const wish = lacksPin ? "keep" : exact.has("driver") ? version : (fitting ?? String(majorOf(version)));
  return wish === now ? {} : { driver: withVersion(typed("driver"), wish) };
}
