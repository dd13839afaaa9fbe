// The kinds of value that the fleet file's keys take. Scalars arrive as the text that was typed.
import { homedir } from "node:os";
import * as path from "node:path";
import * as z from "zod";
import { isVersionConstraint } from "../catalog/version";
import { whyNotUser } from "./names";
import { didYouMean, explain, quoted } from "./problems";

/** Fails a transform, at `key` inside the value or at the value itself. */
export function reject(context: z.RefinementCtx, cause: string, fix: string, key?: string): never {
  context.addIssue({ code: "custom", message: explain(cause, fix), path: key ? [key] : [] });
  return z.NEVER;
}

/** A map with only these keys. The issue for any other key has the list of the valid keys as its message. */
export function mapping<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape).join(", ");
  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? known : undefined),
  });
}

/** Editors read `12.8` as a number, so the JSON Schema must allow one wherever text may look like one. */
export const text = z
  .string()
  .refine((it) => it.trim() !== "", { abort: true, error: explain("It is empty.", "Give a value.") })
  .refine((it) => !it.includes("\uFFFD"), {
    abort: true,
    error: explain("It holds bytes that are not UTF-8.", "Save the file as UTF-8."),
  })
  .meta({ type: ["string", "number"] });

/** Text that passes `test`. `what` ends the sentence "… is not". */
export function textThat(
  test: (it: string) => boolean,
  what: string,
  fix: string,
  words: string[] = [],
): z.ZodString {
  return text
    .superRefine((it, context) => {
      if (words.includes(it) || test(it)) return;
      const near = didYouMean(it, words);
      context.addIssue({ code: "custom", message: explain(`${quoted(it)} is not ${what}.`, near + fix) });
    })
    .meta({ type: ["string", "number"], ...(words.length > 0 && { examples: words }) });
}

export const line = textThat((it) => !/\p{Cc}/u.test(it), "one line of plain text", "Write it on one line.");

export function oneOf<const Word extends string>(...words: Word[]): z.ZodType<Word, Word> {
  return z.enum(words, {
    error: ({ input }) =>
      explain(
        typeof input === "string" ? `${quoted(input)} is not a choice here.` : "It must be one word.",
        `${didYouMean(typeof input === "string" ? input : "", words)}Choose from: ${words.join(", ")}.`,
      ),
  });
}

/** Also YAML 1.1's words, which people bring from Ansible. */
export function asFlag(value: unknown): unknown {
  if (typeof value !== "string") return value;
  if (/^(true|yes|on)$/i.test(value)) return true;
  return /^(false|no|off)$/i.test(value) ? false : value;
}

export const flag = z.preprocess(asFlag, z.boolean(explain("It is not a boolean.", "Write true or false.")));

export function wholeNumber(min: number, max: number, cause = "It is not a count."): z.ZodType<number> {
  const error = explain(cause, `Write a whole number from ${min} to ${max}.`);
  return z.preprocess(
    (it) => (typeof it === "string" && /^\d+$/.test(it) ? Number(it) : it),
    z.int(error).min(min, error).max(max, error),
  );
}

export const port = wholeNumber(1, 65535, "It is not a port number.");

export const NAME_RULE =
  "Use letters, digits, `.`, `_` and `-`, at most 253, and start with a letter or digit.";

/** For the name of a group, or a scheduler's name for a node. It is safe as a file name and as an argument. */
export function isName(it: string): boolean {
  return /^[A-Za-z0-9][\w.-]{0,252}$/.test(it);
}

/** Directory logins such as `ann@lab.org` and `LAB\ann` are user names too. */
export const user = text
  .superRefine((it, context) => {
    const why = whyNotUser(it);
    if (why)
      reject(
        context,
        `${quoted(it)} is not a user name. ${why}`,
        "Correct it, or set `User` in the ssh config.",
      );
  })
  .meta({ type: ["string", "number"] });

export function versionConstraint(example: string, words: string[] = []): z.ZodString {
  const fix = `Write a version such as ${example}, a quoted range such as ">=${example}", or ${["auto", ...words].join(", ")}.`;
  return textThat(isVersionConstraint, "a version", fix, ["auto", ...words]);
}

export function exactVersion(example: string, pattern = /^\d+(\.\d+)+$/): z.ZodString {
  return textThat((it) => pattern.test(it), "an exact version", `Write it in full, such as ${example}.`);
}

export const sha256 = textThat(
  (it) => /^[0-9a-f]{64}$/i.test(it),
  "a SHA-256 checksum",
  "Give the 64 hex digits that `sha256sum FILE` prints.",
).toLowerCase();

const NO_CREDENTIALS = "Remove them: the URL goes into the lock, logs and Pulumi's state.";

/** A URL of one of these schemes, kept as typed: `{distro}` must survive. */
export function url(schemes: string[], credentialsFix = NO_CREDENTIALS): z.ZodType<string, string> {
  return text.transform((it, context) => checkedUrl(it, context, schemes, credentialsFix));
}

export function checkedUrl(
  it: string,
  context: z.RefinementCtx,
  schemes: string[],
  credentialsFix = NO_CREDENTIALS,
): string {
  // `ssh://git@host` names an account, which is no secret. A password may hold a `/`.
  const credentials = it.startsWith("ssh://")
    ? /^ssh:\/\/[^/@]*:[^/]*@/
    : /^(\w+:\/\/)?([^/]*|[^/:]+:(?!\/\/|\d+\/).*)@/;
  if (credentials.test(it)) return reject(context, "The URL holds credentials.", credentialsFix);
  const starts = schemes.map((scheme) => (scheme === "file" ? "file:///" : `${scheme}://`));
  if (starts.some((start) => it.startsWith(start)) && !/[\s\p{C}]/u.test(it) && URL.canParse(it)) return it;
  return reject(
    context,
    `${quoted(it)} is not a URL.`,
    `Start it with ${starts.join(" or ")}, and use no spaces.`,
  );
}

function absolute(it: string, context: z.RefinementCtx, baseDir: string): string {
  if (/\p{Cc}/u.test(it))
    return reject(context, "It is not a path.", "Give the file's path, not its content.");
  if (/^~[^/]/.test(it)) return reject(context, "Only your own `~/` is expanded.", "Write the path in full.");
  return path.resolve(baseDir, it.startsWith("~") ? path.join(homedir(), it.slice(1)) : it);
}

/** A file on the controller, made absolute. */
export function localPath(baseDir: string): z.ZodType<string, string> {
  return text.transform((it, context) => absolute(it, context, baseDir));
}

/** See `Location`. */
export function location(baseDir: string): z.ZodType<string, string> {
  return text.transform((it, context) =>
    /^([a-z][a-z0-9+]*:\/|file:)/i.test(it)
      ? checkedUrl(it, context, ["https", "http", "file"])
      : absolute(it, context, baseDir),
  );
}

/** Given whole, or as its lines. */
export const shellText = z
  .union([text, z.array(text).min(1, explain("It is empty.", "Give at least one command."))])
  .transform((it) => (typeof it === "string" ? it : it.join("\n")));
