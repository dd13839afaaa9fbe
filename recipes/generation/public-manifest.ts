// Every user of a node can read a manifest, since audit, plan and verify need no root. So it leaves out where a
// source came from and how an app was built, either of which may hold a secret.
import * as z from "zod";
import type { Facts } from "../../model/facts/facts";
import type { Step } from "../../model/step";
import { generationsFolder } from "../stack";
import { manifestForChoices } from "./manifest";
import { versionName, type Versions } from "./versions";

const privateKeys = new Set(["location", "url", "build"]);

function publicText(manifest: object): string {
  return `${JSON.stringify(manifest, (key, value: unknown) => (privateKeys.has(key) ? undefined : value), 2)}\n`;
}

/** The name of a generation with apps depends on their `build:`, so it is written down. */
export function manifestText(manifest: object, versions: Versions): string {
  return publicText({ ...manifest, versionName: versions.apps && versionName(versions) });
}

const knownFormat = z.object({ format: z.literal(1) });

/** The manifests on a node that hold something private, as earlier releases wrote them, each with its new text. */
export function manifestsWithPrivateData({ generations }: Facts): { id: string; text: string }[] {
  return Object.entries(generations).flatMap(([id, { manifest }]) => {
    if (!knownFormat.safeParse(manifest).success) return [];
    const whole = manifest as object;
    if (publicText(whole) === `${JSON.stringify(whole, null, 2)}\n`) return [];
    const versions = manifestForChoices.safeParse(manifest).data;
    return { id, text: versions ? manifestText(whole, versions) : publicText(whole) };
  });
}

export function redactionSteps(facts: Facts): Step[] {
  return manifestsWithPrivateData(facts).map(({ id, text }) => ({
    title: `remove URLs and build commands from the manifest of ${id}`,
    script: "recipes/generation/scripts/replace-manifest.sh",
    args: [`${generationsFolder}/${id}`, text],
  }));
}
