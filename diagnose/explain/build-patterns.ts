// What nvcc, and the builds that call it, say.
import type { LogPattern } from "./pattern";
import { compilerFor, toolkitsFor } from "./refine";

export const buildPatterns: LogPattern[] = [
  {
    code: "gpu-architecture-unsupported",
    regexes: [
      /unsupported gpu architecture '?(?:compute|sm)_(?<target>\d+)/,
      /value '?(?:compute|sm)_(?<target>\d+)[af]?'? is not defined for option '?gpu-(?:name|architecture|code)/,
      /unknown CUDA arch \((?<capability>\d+\.\d)\S*\) or GPU not supported/,
      /nvrtc: error: invalid value for --gpu-architecture/,
    ],
    read: ({ target, capability }) => ({
      severity: "error",
      ...toolkitsFor(target ?? capability?.replace(".", "")),
    }),
  },
  {
    code: "compiler-too-new",
    regexes: [
      /unsupported GNU version!? gcc (?:versions )?(?:later than (?<most>[\d.]*\d)|(?<refused>[\d.]*\d) and up)/,
      /CUDA (?<cuda>\d+[._]\d+) does not support \S+ \(\S+\)\.? you need \S+ < (?<refused>[\d.]*\d)/,
      /CUDA (?<cuda>\d+[._]\d+) does not support \S*[gc]\+\+/,
      /is greater than the maximum required version by CUDA (?<cuda>\d+\.\d+)/,
      /unsupported GNU version/,
    ],
    read: ({ most, refused, cuda }) => compilerFor({ most, refused, cuda: cuda?.replace("_", ".") }),
  },
  {
    code: "compiler-too-new",
    regexes: [/unsupported clang version/],
    read: {
      fix: "Name an older clang, or a g++ that this CUDA accepts, with `nvcc -ccbin`. Or use a newer CUDA.",
    },
  },
  {
    code: "nvcc-missing",
    regexes: [
      /nvcc'?:? (?:command not found|not found|no such file or directory)/,
      /command not found: nvcc|no such file or directory: '\S*nvcc'/,
      /the program 'nvcc' is currently not installed/,
      /no CMAKE_CUDA_COMPILER could be found|failed to find nvcc|could not find '?nvcc/,
      /CUDA_HOME environment variable is not set/,
    ],
    read: {
      severity: "error",
      cause:
        "nvcc is not found. The toolkit is not installed, or its bin folder is not on PATH: NVIDIA's packages do not put it there.",
      fix: "If /usr/local/cuda/bin/nvcc exists, add its folder to PATH and set CUDA_HOME=/usr/local/cuda. If not, install the toolkit. `gpunode up` does both.",
    },
  },
  {
    code: "build-files-missing",
    regexes: [
      /error: (?<file>(?:cuda(?:_runtime\w*|_fp16)?|cublas\w*|cudnn\w*|curand\w*|cusparse|cufft|cusolver\w*|nccl)\.h): no such file/,
      /cannot find (?<file>-l(?:cuda|cudart|cublas|cudnn|curand|cusparse|cufft|cusolver|nccl)\w*)/,
    ],
    read: ({ file }) => ({ detail: `${file} is not found.` }),
  },
];
