#!/bin/bash
# The main job on a real GPU, with NVIDIA's real packages. See CONTRIBUTING.md.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=${here%/test/real-gpu}
# shellcheck source=test/real-gpu/repository.sh
. "$here/repository.sh"

fail() { printf 'FAILED: %s\n' "$*" >&2 && exit 1; }
# The later checks still run, since packing takes long.
failures=0
miss() { printf 'FAILED: %s\n' "$*" >&2 && failures=$((failures + 1)); }
step() { printf '\n== [%s s] %s\n' "$SECONDS" "$*" >&2; }
gpunode() { (cd "$site/fleet" && "$root/bin/gpunode" "$@"); }
in_login() { env -i /usr/bin/su -l -c "cd $site && $1"; }
installed() { dpkg-query -W -f '${Status} ${Package} ${Maintainer}\n' "$@" | awk '$3 == "installed"' | cut -d' ' -f4-; }

[[ ${1:-} = --purge-this-machine && -x ${2:-} && $EUID = 0 ]] ||
  fail "Usage, as root: run.sh --purge-this-machine PYTHON [--offline]
It purges NVIDIA's CUDA, cuDNN and NCCL packages from this machine, and installs them again at its end. The driver stays.
PYTHON has pip's PyTorch and JAX. With --offline, the machine's own apt sources are set aside meanwhile."
python=$2 offline=${3:-}
[ ! -e /var/lib/gpunode ] || fail "gpunode manages this machine already."

series=$(installed 'cuda-compiler-*' | sed -nE 's/^cuda-compiler-([0-9]+)-([0-9]+) .*/\1.\2/p')
[[ $series =~ ^[0-9]+\.[0-9]+$ ]] || fail "The machine must have one toolkit from NVIDIA's packages."
mapfile -t packages < <(installed | grep -i cudatools | cut -d' ' -f1 |
  grep -E -- "-${series/./-}\$|-config-common\$|^(libcudnn|libnccl|nsight-)")
driver=$(readlink -e "$(ldconfig -p | awk '$1 == "libcuda.so.1" && !seen++ { print $NF }')")
! dpkg -L "${packages[@]}" | grep -xF "$driver" || fail "The driver's library is in one of these packages."
mapfile -t held < <(apt-mark showhold)
site=$(mktemp -d /var/tmp/gpunode-real-gpu.XXXXXX)
chmod 755 "$site"

restore() {
  step "Install the ${#packages[@]} packages again, as they were"
  if (cd "$site/nvidia" && dpkg -i "${packages[@]/%/.deb}" >"$site/restore.log" 2>&1); then
    [ "${#held[@]}" = 0 ] || apt-mark hold "${held[@]}" >/dev/null
  else
    tail -n 20 "$site/restore.log" >&2
    fail "The packages could not be installed again. They are in $site/nvidia, and the log is $site/restore.log."
  fi
  if [ -d "$site/sources" ]; then
    rm -r /etc/apt/sources.list.d
    mv "$site/sources" /etc/apt/sources.list.d
  fi
  rm -r "$site"
}

step "Pack ${#packages[@]} packages of CUDA $series, cuDNN and NCCL into a signed repository"
pack "$site/nvidia" "${packages[@]}"
add_meta_package "$site/nvidia"
sign "$site/nvidia" NVIDIA "NVIDIA CUDA"
du -sh "$site/nvidia"
trap restore EXIT
if [ "$offline" = --offline ]; then
  mapfile -t openblas < <(installed 'libopenblas*' | cut -d' ' -f1)
  pack "$site/distribution" "${openblas[@]}"
  sign "$site/distribution" Ubuntu Ubuntu
  mv /etc/apt/sources.list.d "$site/sources"
  mkdir /etc/apt/sources.list.d
  echo "deb [signed-by=$site/key.asc] file:$site/distribution /" >/etc/apt/sources.list.d/offline.list
fi

step "Purge them"
dpkg --purge --force-hold "${packages[@]}" >/dev/null
[ ! -e "/usr/local/cuda-$series" ] || fail "/usr/local/cuda-$series is still there."
ldconfig
sh "$here/state.sh" >"$site/after-purge"

mkdir "$site/fleet"
write_fleet() {
  cat >"$site/fleet/fleet.yaml" <<END
nodes:
  here:
    host: local
    repository: { url: "file://$site/nvidia", key: $site/key.asc }
    driver: keep
    cuda: "$series"
    cudnn: auto
    nccl: auto
    $1
END
}

up_and_audit() {
  gpunode up --yes --json >"$site/up.json"
  grep -qE '"status": ?"verified"' "$site/up.json" || fail "\`up\` did not verify."
  gpunode plan --json | grep -E '"status": ?"up-to-date"' || miss "A second run has work to do."
  in_login "cd fleet && PATH=\$PATH:$(dirname "$(command -v node)") $root/bin/gpunode audit --fail-on warning" ||
    miss "The audit is not clean."
}

# build_and_run PRELUDE
build_and_run() {
  rm -f "$site/convolution"
  in_login "$1 nvcc $here/convolution.cu -lcudnn -o convolution" || miss "nvcc did not build the cuDNN program."
  in_login ./convolution | grep ' from /opt/gpunode/generations/' || miss "The cuDNN program did not run on the generation."
  for framework in torch jax; do
    in_login "$1 $python $here/convolution.py $framework" || miss "$framework failed, or loaded the node's libraries."
  done
}

destroy_and_compare() {
  gpunode destroy --yes
  sh "$here/state.sh" | diff "$site/after-purge" - || miss "\`destroy\` did not leave the machine as it was after the purge."
}

step "up, with default settings: the packages are installed"
write_fleet "commands: { smoke: 'nvcc -V >$site/smoke' }"
up_and_audit
grep "release $series" "$site/smoke" || miss "The site command did not find the new nvcc."
installed "cuda-nvcc-${series/./-}" | grep . || miss "The toolkit's packages are not installed."
step "From a login shell: a cuDNN program, PyTorch and JAX"
# shellcheck disable=SC2016
in_login 'echo "CUDA_HOME=$CUDA_HOME LD_LIBRARY_PATH=$LD_LIBRARY_PATH"'
build_and_run ""
step "The same check must fail with the whole toolkit on LD_LIBRARY_PATH"
for framework in torch jax; do
  ! in_login "LD_LIBRARY_PATH=\$CUDA_HOME/lib64 $python $here/convolution.py $framework" >"$site/said" 2>&1 ||
    miss "The check of $framework passed all the same."
  tail -n 1 "$site/said" | cut -c 1-300
done
step "destroy"
destroy_and_compare

step "up, with \`environment: keep\`: the packages are unpacked, and users choose the generation with use.sh"
write_fleet "environment: keep"
up_and_audit
! installed "cuda-nvcc-${series/./-}" 2>/dev/null | grep . || miss "The toolkit's packages were installed."
build_and_run ". /opt/gpunode/use.sh $series &&"
[ ! -e /opt/gpunode/current/cuda/bin/ncu ] || /opt/gpunode/current/cuda/bin/ncu --version || miss "ncu does not start."
step "destroy"
destroy_and_compare

step "up, with \`cuda: none\`: the driver alone is verified"
echo "nodes: { here: { host: local, driver: keep, cuda: none } }" >"$site/fleet/fleet.yaml"
up_and_audit
grep 'kernel that the driver compiled' "$site/up.json" || miss "The driver's check did not run."
step "destroy"
destroy_and_compare
[ "$failures" = 0 ] || fail "$failures checks."
step "PASSED"
