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

export const caffeGit = "https://github.com/BVLC/caffe.git";
