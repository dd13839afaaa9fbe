// The keys that ask for an app: Caffe, Kaldi, or the user's own.
import * as z from "zod";
import { checkForm } from "../../input/forms";
import { buildPackages, type SourceInput, sourceKeys, sourceOf } from "../../input/source";
import {
  asFlag,
  exactVersion,
  flag,
  location,
  mapping,
  oneOf,
  reject,
  sha256,
  shellText,
} from "../../input/values";
import { type AppSetting, caffeGit } from "./settings";
const KALDI_GIT = "https://github.com/kaldi-asr/kaldi.git";

/** `false` takes back an inherited app. */
export interface AppLevel {
  caffe: AppSetting | false;
  kaldi: AppSetting | false;
  apps: Record<string, AppSetting | false>;
}

const sharedKeys = {
  packages: buildPackages,
  check: shellText.describe("Shell text, or its lines, that proves it on one GPU by exiting with 0."),
};

function shared(
  context: z.RefinementCtx,
  given: SourceInput & { packages?: string[]; check?: string },
  git?: string,
): Pick<AppSetting, "source" | "packages" | "check"> {
  const { packages = [], check } = given;
  const source = sourceOf(context, given, { git });
  return { packages, ...(source && { source }), ...(check && { check }) };
}

/** A map, or one of these booleans. `fix` says so for any other value. */
function mapOr<Map extends object>(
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

export function caffe(baseDir: string): z.ZodType<AppLevel["caffe"]> {
  const map = mapping({
    blas: oneOf("openblas", "atlas").describe("Default: openblas."),
    cudnn: flag.describe("Default: on where the stack has cuDNN."),
    nccl: flag.describe("Training on several GPUs. Default: on where the stack has NCCL."),
    python: flag.describe("pycaffe. Default: false."),
    opencv: flag.describe("The image layers. Default: true."),
    databases: flag.describe("The LMDB and LevelDB data layers. Default: true."),
    ...sharedKeys,
    ...sourceKeys(baseDir),
  }).partial();
  const fix = "Write true, false, or a map such as {python: true} or {ref: master}.";
  return mapOr([true, false], map, fix).transform((it, context): AppLevel["caffe"] => {
    if (it === false) return false;
    const given = it === true ? {} : it;
    const { blas = "openblas", cudnn, nccl, python = false, opencv = true, databases = true } = given;
    const chosen = { ...(cudnn !== undefined && { cudnn }), ...(nccl !== undefined && { nccl }) };
    const options = { blas, ...chosen, python, opencv, databases };
    return { name: "caffe", kind: "caffe", options, ...shared(context, given, caffeGit) };
  });
}

export function kaldi(baseDir: string): z.ZodType<AppLevel["kaldi"]> {
  const openfst = mapping({
    version: exactVersion("1.8.4"),
    archive: location(baseDir).describe("OpenFst's source archive: a URL or a path."),
    sha256: sha256.describe("The archive's checksum."),
  })
    .partial()
    .transform((it, context) =>
      checkForm(context, it, "An archive", ["version", "archive", "sha256"])
        ? { version: it.version, location: it.archive, sha256: it.sha256 }
        : z.NEVER,
    );
  const map = mapping({
    openfst: openfst.describe("OpenFst's source, in place of the release that gpunode names."),
    ...sharedKeys,
    ...sourceKeys(baseDir),
  }).partial();
  const fix = "Write true, false, or a map such as {ref: master}.";
  return mapOr([true, false], map, fix).transform((it, context): AppLevel["kaldi"] => {
    if (it === false) return false;
    const given = it === true ? {} : it;
    const options = given.openfst ? { openfst: given.openfst } : {};
    return { name: "kaldi", kind: "kaldi", options, ...shared(context, given, KALDI_GIT) };
  });
}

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
          : "The fleet file has its own use for that word. Choose another name.",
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
  const fix = "Give a map with its source, `build` and `check`, or false to take back an inherited app.";
  return z
    .record(name, mapOr([false], map, fix))
    .transform((apps) =>
      Object.fromEntries(
        Object.entries(apps).map(([name, app]) => [name, typeof app === "object" && { name, ...app }]),
      ),
    );
}
