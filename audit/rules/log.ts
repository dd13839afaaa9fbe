// What only a log shows.
import { rulesOf } from "../../model/finding";

export const logRules = rulesOf({
  "dpkg-locked": {
    severity: "error",
    component: "repository",
    title: "Another process holds the package manager's lock",
    cause:
      "Another package manager is running. On a machine that has just booted it is usually unattended-upgrades or cloud-init.",
    fix: "Wait for it, which can take ten minutes or more. `apt-get -o DPkg::Lock::Timeout=600` waits for you. `sudo fuser -v /var/lib/dpkg/lock-frontend` shows which process holds the lock. Never delete a lock file or kill dpkg.",
  },
  "needs-root": {
    severity: "error",
    component: "node",
    title: "The command needs root",
    cause: "It was run by a user who may not change the system.",
    fix: "Run it again with sudo.",
  },
  "dpkg-interrupted": {
    severity: "error",
    component: "repository",
    title: "An earlier installation was interrupted",
    cause: "dpkg stopped part-way, and has packages that are unpacked but not configured.",
    fix: "Run `sudo dpkg --configure -a`, then `sudo apt-get -f install`.",
  },
  "apt-unmet-dependencies": {
    severity: "error",
    component: "repository",
    title: "The packages asked for cannot be installed together",
    cause:
      "A package needs, or conflicts with, another that the package manager will not change by itself. With NVIDIA's packages that is mostly the old driver branch, or the distribution's packages mixed with NVIDIA's. \"Held broken packages\" does not mean that anything is on hold.",
    fix: "Simulate the whole change with `apt-get -s install` (or `dnf --assumeno`), naming the new branch's packages and the old ones to remove, and read the unmet dependencies. Check `apt-mark showhold` separately. `gpunode upgrade --driver BRANCH --replace-driver` changes a branch as one transaction.",
  },
  "package-not-found": {
    severity: "error",
    component: "repository",
    title: "No repository has the package",
    cause:
      "The repository is not set up, its index is stale or faulty, or it has no such version for this system.",
    fix: "Run `apt-get update` (or `dnf makecache`) and see what is available with `apt-cache policy` and `apt-cache search cuda-drivers`. Keep the working driver until the new one has a candidate, and check that you do not get another branch by accident.",
  },
  "package-file-conflict": {
    severity: "error",
    component: "repository",
    title: "Two packages own one file",
    cause:
      "Packages from two sources or two branches, such as the distribution's and NVIDIA's, ship the same file.",
    fix: "Remove the older package, run `sudo apt-get -f install`, and take all of the driver from one source. Do not force the overwrite.",
  },
  "download-corrupt": {
    severity: "error",
    component: "repository",
    title: "A download does not match its index",
    cause: "The mirror was being updated, or a proxy served an old copy.",
    fix: "Run `sudo apt-get clean` and `sudo apt-get update` (or `dnf clean all`) and try again later. If the error remains, empty the proxy's cache or use another mirror.",
  },
  "repository-unreachable": {
    severity: "error",
    component: "repository",
    title: "A repository cannot be fetched",
    cause:
      "The name does not resolve, the connection or its certificate fails, or the server has no such path.",
    fix: "Fetch the address with `curl -I` on that machine, and check its DNS, proxy and clock. After a 404, check the distribution and architecture in the path, and update the index.",
  },
  "repository-unsigned": {
    severity: "error",
    component: "repository",
    title: "The signature of NVIDIA's repository is not accepted",
    cause:
      "This line does not say why. Either the machine lacks the repository's key, or apt's verifier sqv rejects the SHA-1 signature of key 3BF863CC (Debian 13, from 1 February 2026), or a proxy damaged the index.",
    fix: "Run `apt-get update` and read the warning above this line. NO_PUBKEY: install `cuda-keyring`. sqv and SHA1: use the repository made for this distribution (Debian 13's has key 8793F200), as importing the key again does not help. Never turn signature checks off.",
  },
  "disk-full": {
    severity: "error",
    component: "node",
    title: "A disk is full",
    cause: "A filesystem has no space or no inodes left, or a quota is used up.",
    fix: "Find it with `df -h` and `df -i` (look at /boot, /var and /tmp too), free space, and run the command again. After an installation, run `sudo dpkg --configure -a` first.",
  },
  "compiler-too-new": {
    severity: "error",
    component: "nvcc",
    title: "The host compiler is too new for this CUDA",
    cause:
      "nvcc accepts compilers only up to a version fixed for each CUDA release. Installing an older one does not change the default g++.",
    fix: "Install a g++ that this CUDA accepts and tell the build to use it: `CXX=g++-N`, and `nvcc -ccbin g++-N` or `CUDAHOSTCXX`. Leave the system's default alone. Or use a newer CUDA.",
  },
  "module-build-failed": {
    severity: "error",
    component: "driver",
    title: "The driver's kernel module did not build",
    cause:
      "The driver may be older than the kernel supports, the compiler may not be the kernel's, or the headers may be incomplete.",
    fix: "Read the first error in /var/lib/dkms/nvidia*/*/build/make.log or /var/log/nvidia-installer.log. Use a newer driver or the earlier kernel, and do not reboot until `dkms status` says installed.",
  },
  "module-compiler-mismatch": {
    severity: "error",
    component: "kernel",
    title: "The kernel was built with another compiler",
    cause:
      "A kernel module needs the compiler that built the kernel, and the default one is a different version.",
    fix: "Install the gcc that /proc/version names, and build the module again with `CC` set to it.",
  },
  "module-kernel-mismatch": {
    severity: "error",
    component: "driver",
    title: "The driver's module is not built for this kernel",
    cause:
      "The running kernel has no NVIDIA module, or one built for another kernel. Mostly a kernel update came without its headers, so DKMS built nothing.",
    fix: "Compare `dkms status` with `uname -r`. Install the running kernel's headers and the headers meta-package, then run `sudo dkms autoinstall`. If `dkms status` lists nothing, install the driver.",
  },
  "driver-in-use": {
    severity: "error",
    component: "driver",
    title: "The loaded driver is in use",
    cause:
      "A job, a display server or a service such as nvidia-persistenced holds the driver, so it cannot be unloaded or replaced.",
    fix: "Drain the node, find the holders with `sudo fuser -v /dev/nvidia*`, and stop them; or reboot.",
  },
  "driver-wrong-for-gpu": {
    severity: "error",
    component: "driver",
    title: "This driver does not support the GPU",
    cause:
      "The GPU is older or newer than the driver's branch, or needs the other kind of kernel module (open or proprietary).",
    fix: "Install the driver that `gpunode resolve --gpu NAME` gives for the GPU.",
  },
  "gpu-init-failed": {
    severity: "error",
    component: "gpus",
    title: "The driver could not start a GPU",
    cause:
      "The GPU's firmware did not answer, the BIOS gave it no address space, another driver such as vfio-pci holds it, or it is faulty.",
    fix: "Read the NVRM lines of `dmesg`, and see with `lspci -k` which driver holds the GPU. Turn on Above 4G Decoding, check the power cables, and power-cycle the node.",
  },
  "no-cuda-device": {
    severity: "error",
    component: "gpus",
    title: "The program sees no GPU",
    cause:
      "CUDA_VISIBLE_DEVICES hides the GPUs, the job or container was given none, or the driver is not loaded or found no GPU.",
    fix: "Run `nvidia-smi` in the same shell or container. If it lists GPUs, check CUDA_VISIBLE_DEVICES. If it lists them only outside the job or container, ask for GPUs (`--gres=gpu:1`, `docker run --gpus all`). If it fails everywhere, give its message and the output of `dmesg` to `gpunode explain`.",
  },
  "cuda-init-failed": {
    severity: "error",
    component: "driver",
    title: "CUDA could not start",
    cause:
      "CUDA gives no reason. Usually nvidia_uvm is not loaded or is stuck after a suspend, or a GPU has failed.",
    fix: "If `nvidia-smi` fails too, or `dmesg` has an Xid, give that output to `gpunode explain`. Otherwise stop the GPU's jobs and run `sudo rmmod nvidia_uvm; sudo modprobe nvidia_uvm`, or reboot.",
  },
  "ptx-too-new": {
    severity: "error",
    component: "driver",
    title: "The driver cannot compile the program's PTX",
    cause:
      "The program has no native code for this GPU, and its PTX is from a newer CUDA than the driver knows. Minor-version compatibility does not cover PTX.",
    fix: "Build with `-gencode` for this GPU, or with a toolkit no newer than the CUDA version that `nvidia-smi` shows; or upgrade the driver.",
  },
  "gpu-out-of-memory": {
    severity: "error",
    component: "gpus",
    title: "The GPU's memory ran out",
    cause: "The job needs more than is free, or another process holds the memory.",
    fix: "See who holds it with `nvidia-smi`. Use a smaller batch or model, or a GPU that is free.",
  },
  "gpu-busy": {
    severity: "error",
    component: "gpus",
    title: "The GPU is busy or unavailable",
    cause:
      "The GPU is in exclusive compute mode and in use, its compute mode is prohibited, or it is waiting for a reset.",
    fix: "See the compute mode and the processes with `nvidia-smi`. Wait for the other job, or pick another GPU.",
  },
  "gpu-access-denied": {
    severity: "error",
    component: "gpus",
    title: "The process may not open the GPU",
    cause: "It lacks permission on /dev/nvidia*, or its container lost the devices when systemd reloaded.",
    fix: "Check `ls -l /dev/nvidia*` against the user's groups. Restart a container that worked before, and give it its devices with CDI or `--device`.",
  },
  "gpu-program-fault": {
    severity: "error",
    component: "apps",
    title: "A GPU kernel of the program failed",
    cause:
      "It used a bad address, failed an assertion or crashed. That is mostly a fault in the program or its input.",
    fix: "Run it with CUDA_LAUNCH_BLOCKING=1 or under `compute-sanitizer`. Suspect the GPU only if several programs fail on that one GPU.",
  },
  "cudnn-init-failed": {
    severity: "error",
    component: "cudnn",
    title: "cuDNN or cuBLAS could not start",
    cause:
      "The message gives no reason. Either the GPU's memory is used up, or the library does not fit the CUDA or the driver.",
    fix: "Watch the memory with `nvidia-smi` and try a smaller batch. If memory is free, look for a version in the lines above, or run `gpunode audit`.",
  },
  "build-files-missing": {
    severity: "error",
    component: "cuda",
    title: "The build does not find a CUDA header or library",
    cause: "That part is not installed, or its folder is not given to the compiler.",
    fix: "Install the toolkit, or the library's -dev package, and tell the build where it is: CUDA_HOME, or `-I/usr/local/cuda/include -L/usr/local/cuda/lib64`.",
  },
  "toolkit-mismatch": {
    severity: "error",
    component: "cuda",
    title: "The program was built for another CUDA",
    cause: "It was built with one CUDA and finds the compiler or libraries of another.",
    fix: "Put the CUDA that it was built for first in PATH, CUDA_HOME and LD_LIBRARY_PATH, or install a build for the CUDA that is there.",
  },
  "built-without-cuda": {
    severity: "error",
    component: "apps",
    title: "The program was built without CUDA",
    cause: "This is a CPU-only build, so no driver or toolkit will let it use a GPU.",
    fix: "Install its CUDA build, or build it again with CUDA turned on.",
  },
  "container-runtime-missing": {
    severity: "error",
    component: "environment",
    title: "The container engine cannot give GPUs to containers",
    cause: "The NVIDIA Container Toolkit is not installed, or the engine is not set up for it.",
    fix: "Install `nvidia-container-toolkit`, run `sudo nvidia-ctk runtime configure --runtime=docker` (for CDI, `nvidia-ctk cdi generate`), and restart the engine.",
  },
});
