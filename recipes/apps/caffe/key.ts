import * as z from "zod";
import { sourceKeys } from "../../../input/source";
import { flag, mapping, oneOf } from "../../../input/values";
import { type AppInput, type AppLevel, mapOr, shared, sharedKeys } from "../keys";
import { caffeGit } from "./options";

export interface CaffeInput extends AppInput {
  /** Default: `openblas`. */
  blas?: "openblas" | "atlas";
  /** Default: on where the stack has cuDNN. */
  cudnn?: boolean;
  /** Training on several GPUs. Default: on where the stack has NCCL. */
  nccl?: boolean;
  /** pycaffe. Default: false. */
  python?: boolean;
  /** The image layers. Default: true. */
  opencv?: boolean;
  /** The LMDB and LevelDB data layers. Default: true. */
  databases?: boolean;
}

export function caffeKey(baseDir: string): z.ZodType<AppLevel["caffe"]> {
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
