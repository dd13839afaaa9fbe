/**
 * The last line is every nvidia- name but nvidia-container and nvidia-docker. These are globs because apt compiles a
 * regular expression anew for each package that it knows, in every command.
 */
const driverNames = [
  "cuda-drivers* dkms firmware-nvidia* libcuda1* libcudadebugger* libegl-nvidia* libgl1-nvidia* libgles-nvidia*",
  "libglx-nvidia* libnvcuvid* libnvoptix* libxnvctrl* xserver-xorg-video-nvidia*",
  ...["[!cd]", "c[!o]", "co[!n]", "d[!o]"].map((it) => `nvidia-${it}* libnvidia-${it}*`),
].join(" ");

/**
 * NVIDIA's repository uses the same names for driver packages as the distributions do. Without this, adding
 * it would let the next `apt upgrade` swap a working driver. An exact version can still be asked for.
 * The installed version needs a stanza of its own: if the repository has it too, it would tie with the newer.
 * The file sorts last, so that unmanaged pins come first.
 */
export const driverGuard = `Explanation: gpunode: an upgrade must not take driver packages from NVIDIA's repository
Package: ${driverNames}
Pin: release a=now
Pin-Priority: 500

Package: ${driverNames}
Pin: release l=NVIDIA CUDA
Pin-Priority: 50
`;
