// A key's map may take several forms, each with its own keys.
import type { z } from "zod";
import { reject } from "./values";

/** Reports each key that `form` needs and lacks, and each key that it does not allow. */
export function checkForm<Given extends object, Needed extends keyof Given & string>(
  context: z.RefinementCtx,
  given: Given,
  form: string,
  needed: Needed[],
  optional: (keyof Given & string)[] = [],
): given is Given & { [Key in Needed]-?: NonNullable<Given[Key]> } {
  const allowed: string[] = [...needed, ...optional];
  const missing = needed.filter((key) => given[key] === undefined);
  const extra = Object.entries(given).filter(([key, value]) => value !== undefined && !allowed.includes(key));
  for (const key of missing)
    reject(context, `${form} needs \`${key}\`.`, `Give all of: ${needed.join(", ")}.`);
  for (const [key] of extra) {
    reject(
      context,
      `This key cannot be used with ${form.toLowerCase()}.`,
      `Keep only: ${allowed.join(", ")}.`,
      key,
    );
  }
  return missing.length + extra.length === 0;
}

/** A file holds one version, so `auto` or a range would say nothing about it. */
export function checkExact(context: z.RefinementCtx, schema: z.ZodString, version: string): void {
  for (const { message } of schema.safeParse(version).error?.issues ?? []) {
    context.addIssue({ code: "custom", message, path: ["version"] });
  }
}
