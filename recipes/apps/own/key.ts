import * as z from "zod";
import { sourceKeys } from "../../../input/source";
import { mapping, reject, shellText } from "../../../input/values";
import { type AppInput, type AppLevel, mapOr, shared, sharedKeys } from "../keys";

/** No app may have one of the names `taken`. */
export function ownApps(baseDir: string, taken: string[]): z.ZodType<AppLevel["apps"]> {
  const name = z
    .string()
    .regex(
      /^[a-z][a-z0-9_-]{0,63}$/,
      "Use lower-case letters, digits, `_` and `-`, at most 64, and start with a letter.",
    )
    .refine((it) => !taken.includes(it), {
      error: ({ input }) =>
        input === "caffe" || input === "kaldi"
          ? `Write \`${input}:\` beside \`apps:\`, or give your own build of it another name.`
          : "That name is reserved. Choose another name.",
    });
  const map = mapping({
    ...sourceKeys(baseDir),
    build: shellText.describe(
      "Shell text, or its lines, run in a copy of the source. It installs into $OUT.",
    ),
    ...sharedKeys,
  })
    .partial()
    .transform((it, context) => {
      const app = shared(context, it);
      if (!app.source)
        reject(
          context,
          "An app needs a source.",
          "Give `git` and `ref`, `archive` and `sha256`, or `folder`.",
        );
      if (!it.build) reject(context, "An app needs `build`.", "Give the commands that install it into $OUT.");
      if (!it.check)
        reject(
          context,
          "An app needs `check`.",
          "Give a command that exits with 0 only if it works on a GPU.",
        );
      return { kind: "own", options: { build: it.build ?? "" }, ...app } as const;
    });
  const fix = "Give a map with its source, `build` and `check`, or false to remove an inherited app.";
  return z
    .record(name, mapOr([false], map, fix))
    .transform((apps) =>
      Object.fromEntries(
        Object.entries(apps).map(([name, app]) => [name, typeof app === "object" && { name, ...app }]),
      ),
    );
}

/** It needs a source. */
export interface OwnAppInput extends AppInput {
  /** Shell text, or its lines, run in a copy of the source. It installs into `$OUT`. */
  build: string | string[];
  check: string | string[];
}
