// What the CUDA runtime says, as it comes through PyTorch, TensorFlow, JAX, Caffe, Kaldi and Docker.
import { type LogPattern, startCauses } from "./pattern";
import { driverFor, gpuArchitecture, reportedToolkit } from "./refine";

const CUDA_LIBRARY =
  /^lib(?:cudart|cublas|cudnn|cufft|curand|cusolver|cusparse|cupti|cufile|cutensor|nccl|npp|nvrtc|nvjitlink|nvjpeg|nvtoolsext|nvinfer|nvvm|openblas)/i;

const wheelsFirst =
  "For a framework from pip, run `unset LD_LIBRARY_PATH` and try again: the variable can put the node's libraries before the wheel's own. On gpunode's nodes, `libraryPath: auto` (the default) keeps them off it from the next login.";

/** A library that needs a symbol which the copy of its sibling that was loaded does not have. */
const mixedLibraries = [
  /(?:undefined )?symbol:? \w+,? version lib(?:nvJitLink|cublas\w*|cudart|cusparse|cupti)\.so/,
  /undefined symbol:? (?:__nvJitLink|cublasLt|nccl[A-Z]|cupti[A-Z])\w+/,
];

export const cudaPatterns: LogPattern[] = [
  {
    code: "loader-path",
    regexes: [
      /\b(?<library>lib[\w-]{1,40}\.so[\d.]*): cannot open shared object file/,
      /\b(?<library>lib[\w-]{1,40}\.so[\d.]*) => not found/,
      /\b(?<library>lib[\w-]{1,40}\.so[\d.]*), needed by \S+ not found/,
      /(?:could(?: not|n't) (?:load|open|dlopen|find) (?:dynamic |CUDA )?library|unable to load(?: any of)?|library) ['{]?(?<library>lib[\w-]{1,40}\.so[\d.]*\b)(?:'|[.,]? (?:LD_|error|is not found|lib))/,
      /couldn't find (?<library>libnvidia-ml\.so) library/,
    ],
    read: ({ library = "" }) => {
      if (/^lib(?:cuda|nvidia-ml|nvcuvid|nvidia-ptxjitcompiler)\.so/i.test(library))
        return { code: "libcuda-missing", detail: `${library} cannot be loaded.` };
      if (!CUDA_LIBRARY.test(library)) return;
      // TensorFlow looks for TensorRT at every start, and works without it.
      const severity = /^libnvinfer/i.test(library) ? "warning" : "error";
      return {
        severity,
        subject: severity === "warning" ? "TensorRT" : undefined,
        cause: `The dynamic loader does not find ${library}. Its folder is not on the loader's path, or the version installed is not the one that the program was built for.`,
        fix: `Look for it with \`find /usr /opt -name '${library}*'\`. If it is there, name its folder in a file under /etc/ld.so.conf.d, run \`sudo ldconfig\`, and check with \`ldd\`; sudo drops LD_LIBRARY_PATH. If not, install that version or rebuild the program: a link to another version is not safe.`,
      };
    },
  },
  {
    code: "libcuda-missing",
    regexes: [
      /CUDA driver is a stub library|cuda_?error_?stub_?library/,
      /found no NVIDIA driver on your system/,
      /the NVIDIA driver was not detected/,
      /NVML shared library not found/,
    ],
    symptomOf: ["driver-not-loaded"],
  },
  {
    code: "cudnn-header-mismatch",
    regexes: [
      /loaded runtime CuDNN library: (?<loaded>[\d.]*\d).*?but source was compiled with:? (?<built>[\d.]*\d)/,
      /PyTorch was compiled against \(?(?<built>\d+(?:, \d+){0,2})\)? but (?:found runtime version|linked against) \(?(?<loaded>\d+(?:, \d+){0,2})/,
      /cuDNN (?:version|lib) mismatch: (?:linked-against version (?<loaded>\d+) != compiled-against version (?<built>\d+))?/,
      /mixed dnn version\. the header is version (?<built>\d+) while the library is version (?<loaded>\d+)/,
      /found cuDNN version (?<loaded>\d+), but JAX was built against version (?<built>\d+)/,
      /outdated cuDNN installation found\.? version JAX was built against: (?<built>\d+).*?installed version: (?<loaded>\d+)/,
      /CUDNN_STATUS_(?:SUBLIBRARY_)?VERSION_MISMATCH/,
      /libcudnn\w*\.so[\d.]*: (?:undefined symbol|symbol \S+ version libcudnn)/,
    ],
    read: ({ loaded, built }) => ({
      severity: "error",
      detail:
        loaded &&
        built &&
        `It was built with cuDNN ${cudnnVersion(built)} and loaded ${cudnnVersion(loaded)}.`,
      cause:
        "The loader picked another cuDNN library than the one that the program was compiled with. Mostly the machine has more than one copy.",
      fix:
        wheelsFirst +
        " Otherwise, list every copy with `ldconfig -p | grep cudnn` and `find / -name 'libcudnn.so*' -o -name 'cudnn*.h'`, or with `gpunode audit`. Keep one for each toolkit, of the program's major version and no older, and take the others out of LD_LIBRARY_PATH. Or rebuild against the one that is loaded.",
    }),
  },
  {
    code: "driver-too-old",
    regexes: [
      /driver version is insufficient for (?:the )?CUDA runtime/,
      /cuda_?error_?insufficient_?driver/,
      /the NVIDIA driver on your system is too old/,
      /unsatisfied condition: cuda ?>= ?(?<cuda>\d+\.\d+)/,
      /API call is not supported in the installed CUDA driver|cuda_?error_?call_?requires_?newer_?driver/,
      /this container was built for NVIDIA driver release [\d.]+ or later, but version [\d.]+ was detected and compatibility mode is UNAVAILABLE/,
    ],
    read: ({ cuda }, log) => ({ severity: "error", ...driverFor(cuda ?? reportedToolkit(log), log) }),
    symptomOf: ["libcuda-missing", "driver-not-loaded", "driver-reboot-pending"],
  },
  {
    code: "ptx-too-new",
    regexes: [/PTX was compiled with an unsupported toolchain/, /cuda_?error_?unsupported_?ptx_?version/],
  },
  {
    code: "app-architecture",
    regexes: [
      /with CUDA capability sm_(?<target>\d+) is not compatible with the current PyTorch/,
      /which is of cuda capability (?<capability>\d+\.\d)\.? (?:PyTorch no longer supports|minimum and maximum)/,
      /ignoring visible gpu device .*?with cuda compute capability (?<capability>\d+\.\d)/,
      /no kernel image is available for execution/,
      /cuda_?error_?(?:no_?kernel_?image_?for_?device|no_?binary_?for_?gpu|invalid_?device_?function)/,
      /(?<!hip error: |hip\w{1,30}\W{1,4})invalid device function/,
      /CUBLAS_STATUS_ARCH_MISMATCH|CUDNN_STATUS_(?:NOT_SUPPORTED_)?ARCH_MISMATCH/,
    ],
    read: ({ target, capability }, log) =>
      log.first(/\bhip(?: ?error|GetLastError)|rocm error/)
        ? undefined
        : { severity: "error", ...gpuArchitecture(target ?? capability?.replace(".", ""), log) },
  },
  {
    code: "toolkit-mismatch",
    regexes: [
      /the detected CUDA version \((?<found>[\d.]+)\) mismatches the version that was used to compile PyTorch \((?<built>[\d.]+)\)/,
      /installed CUDA version (?<found>[\d.]+) does not match the version torch was compiled with (?<built>[\d.]*\d)(?! but since)(?![\d.]*\d)/,
      /PyTorch and torch\w+ were compiled with different CUDA (?:major )?versions/,
      /found CUDA version \d+, but JAX was built against version/,
      /outdated (?:cuda|cublas|cusparse|cusolver|cufft|cupti) installation found/,
      ...mixedLibraries,
      /unsupported \.version [\d.]+; current version is/,
    ],
    read: ({ found, built }, log) => ({
      detail: found && `It was built with CUDA ${built} and finds ${found}.`,
      ...([...mixedLibraries, /outdated \w+ installation found/].some((it) => log.first(it)) && {
        fix: `${wheelsFirst} For another program, put the CUDA that it was built for first in LD_LIBRARY_PATH, or build it again.`,
      }),
    }),
  },
  {
    code: "built-without-cuda",
    regexes: [
      /torch not compiled with CUDA enabled/,
      /cannot use GPU in CPU-only Caffe/,
      /a CUDA-enabled jaxlib is not installed/,
      /backend 'cuda'+: module '[\w.]+' has no attribute 'GpuAllocatorConfig'/,
      /intended to be used with GPUs but you have not compiled Kaldi with CUDA/,
    ],
  },
  {
    code: "container-runtime-missing",
    regexes: [
      /could not select device driver '\w*' with capabilities: \[\[[\w ]*gpu/,
      /unknown (?:or invalid runtime name:|runtime specified) nvidia/,
      /unresolvable CDI devices nvidia\.com/,
      /nvidia-container-runtime(?:-hook)?'?: (?:executable file not found|no such file)/,
      /no runtime for 'nvidia' is configured/,
    ],
  },
  {
    code: "gpu-out-of-memory",
    regexes: [
      /CUDA(?: error| failure| runtime error \(2\) ?| failed with error)?:? '?(?:2 ')?out of memory/,
      /cuda_?error_?(?:out_?of_?memory|memory_?allocation)/,
      /cudaSuccess \(2 vs\. 0\)/,
      /cudaMalloc\w* failed: out of memory/,
      /OOM when allocating tensor.*?(?:device:GPU|GPU_\d+_bfc)/,
      /allocator \(GPU_\d+_bfc\) ran out of memory trying to allocate \S+ \(rounded/,
      /RESOURCE_EXHAUSTED: out of memory (?:while trying to allocate|allocating)/,
      /cupy\.cuda\.memory\.OutOfMemoryError/,
      /failed to allocate a memory region of \d+ bytes/,
      /CU(?:BLAS|DNN)_STATUS_ALLOC_FAILED/,
    ],
  },
  {
    code: "gpu-busy",
    regexes: [
      /CUDA-capable device(?:s|\(s\)) (?:is\/)?are busy or unavailable/,
      /cuda_?error_?devices?_?unavailable/,
      /exclusive-thread device already in use/,
      /failed to create CUDA context, no more unused GPUs/,
    ],
    symptomOf: ["ecc-errors", "gpu-off-bus"],
  },
  {
    code: "gpu-program-fault",
    regexes: [
      /an illegal memory access was encountered|cuda_?error_?illegal_?address/,
      /device-side assert triggered/,
      /CUDA error: misaligned address/,
      /unspecified launch failure/,
    ],
    symptomOf: ["ecc-errors", "gpu-off-bus"],
  },
  {
    code: "no-cuda-device",
    regexes: [
      /no CUDA.capable device is (?:detected|available)/,
      /cuda_?error_?no_?device\b/,
      /no CUDA GPUs? (?:are available|detected)/,
      /no NVIDIA graphics adapter found/,
      /FAILED_PRECONDITION: no visible GPU devices/,
      /nvidia-smi(?: -\w+)? no devices were found/,
      /^no devices were found\.?$/,
    ],
    symptomOf: [...startCauses, "cuda-init-failed"],
  },
  {
    code: "cuda-init-failed",
    regexes: [
      /CUDA unknown error/,
      /cuInit\W{1,4}(?:\w+\W{1,4}){0,4}CUDA_ERROR_UNKNOWN/,
      /cudaGetDeviceCount returned (?:999|30|3)\b/,
      /cuda (?:runtime )?error \(?(?:999|30)\)? ?: '?unknown error/,
      /error 999: unknown error/,
      /diagnostics: cudaError_t \d+ : '(?:unknown|initialization) error/,
      /cudaSuccess \((?:999|30) vs\. 0\) unknown error/,
      /CUDA driver initialization failed/,
    ],
    symptomOf: [...startCauses, "xid-event", "ecc-errors"],
  },
  {
    code: "cudnn-init-failed",
    regexes: [
      /could not create cudnn handle/,
      /CU(?:DNN|BLAS)_STATUS_NOT_INITIALIZED/,
      /this is probably because cuDNN failed to initialize/,
      /DNN library initialization failed/,
    ],
    symptomOf: [
      ...startCauses,
      "cudnn-header-mismatch",
      "gpu-out-of-memory",
      "loader-path",
      "app-architecture",
    ],
  },
];

/** From 5103, 90100, `8, 5, 0` or 8.5.0. */
function cudnnVersion(text: string): string {
  if (!/^\d{4,6}$/.test(text)) return text.replaceAll(", ", ".");
  const number = Number(text);
  const major = number < 10_000 ? 1000 : 10_000;
  return [Math.floor(number / major), Math.floor((number % major) / 100), number % 100].join(".");
}
