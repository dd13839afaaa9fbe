import * as z from "zod";
import { checkForm } from "../../../input/forms";
import { sourceKeys } from "../../../input/source";
import { exactVersion, location, mapping, sha256 } from "../../../input/values";
import { type AppInput, type AppLevel, mapOr, shared, sharedKeys } from "../keys";

const KALDI_GIT = "https://github.com/kaldi-asr/kaldi.git";

export function kaldiKey(baseDir: string): z.ZodType<AppLevel["kaldi"]> {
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

export interface KaldiInput extends AppInput {
  /** OpenFst's source, in place of the release that gpunode names. */
  openfst?: { version: string; archive: string; sha256: string };
}
