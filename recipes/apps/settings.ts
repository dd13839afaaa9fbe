import type { Location, SourceSetting } from "../../model/source";

export interface CaffeOptions {
  /** Default: `openblas`. */
  blas: "openblas" | "atlas";
  /** Default: on where the stack has cuDNN. */
  cudnn?: boolean;
  /** Training on several GPUs. Default: on where the stack has NCCL. */
  nccl?: boolean;
  /** pycaffe, for the distribution's Python 3. Default: off. */
  python: boolean;
  /** The image layers. Default: on. */
  opencv: boolean;
  /** The LMDB and LevelDB data layers. Default: on. */
  databases: boolean;
}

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
  /** Shell text that proves it on one GPU by exiting with 0, in place of the kind's own check. */
  check?: string;
}

export type AppChoice =
  | { kind: "caffe"; options: CaffeOptions }
  | { kind: "kaldi"; options: KaldiOptions }
  | { kind: "own"; options: OwnAppOptions };

export type AppSetting = Common & AppChoice;

export const caffeGit = "https://github.com/BVLC/caffe.git";
