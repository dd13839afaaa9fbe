import * as z from "zod";
import { dottedVersion } from "../../model/packages";
import {
  type Location,
  type PinnedSource,
  sourceInManifest,
  sourcePin,
  type SourceSetting,
} from "../../model/source";
import type { CaffeOptions } from "./caffe/options";

export interface KaldiOptions {
  /** OpenFst's source, in place of the release that gpunode names. */
  openfst?: { version: string; location: Location; sha256: string };
}

export interface OwnAppOptions {
  /** Shell text, run in a copy of the source. It installs into `$OUT`; programs in `$OUT/bin` go on PATH. */
  build: string;
}

interface Common {
  /** `caffe`, `kaldi`, or the app's key under `apps:`. */
  name: string;
  /** Default: the one that the kind names. */
  source?: SourceSetting;
  /** More of the distribution's packages that it needs. */
  packages: string[];
  /** Shell text that verifies the app on one GPU, in place of the built-in check. */
  check?: string;
}

export type AppChoice =
  | { kind: "caffe"; options: CaffeOptions }
  | { kind: "kaldi"; options: KaldiOptions }
  | { kind: "own"; options: OwnAppOptions };

export type AppSetting = Common & AppChoice;

export type App = Omit<AppSetting, "source"> & { source: PinnedSource; compiler?: string; revision: number };

/** `compiler` is the gcc for an app that accepts only an older one than nvcc does. */
export const appPin = z.strictObject({
  name: z.string(),
  source: sourcePin,
  compiler: dottedVersion.optional(),
});

export const appsInManifest = z.array(appPin.extend({ source: sourceInManifest }).strip()).default([]);
