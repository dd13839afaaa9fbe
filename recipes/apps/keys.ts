// The keys that ask for an app: Caffe, Kaldi, or the user's own.
import * as z from "zod";
import { buildPackages, type SourceInput, sourceOf } from "../../input/source";
import { asFlag, reject, shellText } from "../../input/values";
import type { AppSetting } from "./settings";

/** `false` removes an inherited app. */
export interface AppLevel {
  caffe: AppSetting | false;
  kaldi: AppSetting | false;
  apps: Record<string, AppSetting | false>;
}

export const sharedKeys = {
  packages: buildPackages,
  check: shellText.describe(
    "Shell text, or its lines, that verifies the app on one GPU. It must exit with 0.",
  ),
};

export function shared(
  context: z.RefinementCtx,
  given: SourceInput & { packages?: string[]; check?: string },
  git?: string,
): Pick<AppSetting, "source" | "packages" | "check"> {
  const { packages = [], check } = given;
  const source = sourceOf(context, given, { git });
  return { packages, ...(source && { source }), ...(check && { check }) };
}

/** A map, or one of these booleans. `fix` says so for any other value. */
export function mapOr<Map extends object>(
  flags: boolean[],
  map: z.ZodType<Map>,
  fix: string,
): z.ZodType<Map | boolean> {
  return z.preprocess(
    (typed, context) => {
      const it = asFlag(typed);
      if (it === null || it === undefined) return reject(context, "It has no value.", fix);
      if (Array.isArray(it)) return reject(context, "It is a list.", fix);
      if (typeof it === "object" || flags.includes(it as boolean)) return it;
      return reject(context, `It is not ${flags.join(", ")} or a map.`, fix);
    },
    z.union([z.literal(flags), map]),
  );
}

export interface AppInput extends SourceInput {
  /** More of the distribution's packages that it needs. */
  packages?: string[];
  /** Shell text, or its lines, that verifies the app on one GPU. It must exit with 0. */
  check?: string | string[];
}
