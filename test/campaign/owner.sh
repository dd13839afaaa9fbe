#!/bin/sh
# Usage: owner.sh ACT [ARGUMENT...]
# What a node's owner does, as root. Each thing that the owner adds is noted, so that `lost` can look for it.
set -eu
owned=/root/owned

add_line() {
  printf '%s\n' "$2" >>"$1"
  printf 'line %s %s\n' "$1" "$2" >>$owned
}

install_packages() {
  apt-get install -qqy --no-install-recommends "$@" >/dev/null
  for name; do echo "package ${name%=*} $(dpkg-query -W -f '${Version}' "${name%=*}")"; done >>$owned
}

# As TensorRT's guide has it.
copy_in() {
  [ -d /usr/local/cuda/lib64 ] || return 0
  path=$(readlink -e /usr/local/cuda/lib64)/$1
  echo "the owner's $1" >"$path"
  echo "file $path the owner's $1" >>$owned
}

# library FILE FUNCTION NUMBER
library() {
  mkdir -p "${1%/*}"
  echo "int $2(int *v) { return *v = $3; }" | gcc -xc - -shared -fPIC -Wl,-soname,"${1##*/}" -o "$1"
}

settle() {
  add_line /etc/environment '# The licence server'
  add_line /etc/environment 'export LM_LICENSE_FILE="27000@licences"'
  add_line /etc/environment 'PATH=/opt/site/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin'
  add_line /etc/apt/sources.list '# Ask before you change this file.'
  add_line /etc/apt/apt.conf.d/90site 'Acquire::Retries "3";'
  for line in 'Package: nano' 'Pin: release *' 'Pin-Priority: 400'; do add_line /etc/apt/preferences "$line"; done

  # Like a wheel, this brings its own libraries and names them in a RUNPATH, which LD_LIBRARY_PATH would beat.
  library /opt/wheel/libcudart.so.12 cudaRuntimeGetVersion 1
  library /opt/wheel/libcudnn.so.9 cudnnGetVersion 2
  printf '%s\n' 'int printf(const char *, ...), cudaRuntimeGetVersion(int *), cudnnGetVersion(int *), v;
    int main() { printf("runtime %d, cuDNN %d\n", cudaRuntimeGetVersion(&v), cudnnGetVersion(&v)); }' |
    gcc -xc - -xnone /opt/wheel/lib* -Wl,--enable-new-dtags,-rpath,/opt/wheel -o /opt/wheel/framework
  # This one takes whichever runtime the loader finds.
  echo 'int cudaRuntimeGetVersion(int *), v; int main() { cudaRuntimeGetVersion(&v); }' |
    gcc -xc - -xnone /opt/wheel/libcudart.so.12 -o /usr/local/bin/owners-program
}

cuda_in_loader() {
  library /opt/cuda-12.1/lib64/libcudart.so.12 cudaRuntimeGetVersion 12010
  add_line /etc/ld.so.conf.d/cuda.conf /opt/cuda-12.1/lib64
  ldconfig
}

# cuda_from_packages KEY REPOSITORY_URL
cuda_from_packages() {
  printf %s "$1" >/usr/share/keyrings/site.asc
  add_line /etc/apt/sources.list.d/site.list "deb [signed-by=/usr/share/keyrings/site.asc] $2/debian12/x86_64 /"
  apt-get -qq update
  set --
  for part in nvcc crt cudart cudart-dev cccl; do set -- "$@" "cuda-$part-12-4=12.4.99-1"; done
  install_packages "$@"
}

# Between a run that met a fault and the next. OpenBLAS needs libgfortran5, so that run may have been installing it.
carry_on() {
  add_line /etc/environment 'SCRATCH=/data/scratch'
  copy_in libnvonnxparser.so.10
  [ $# = 0 ] || install_packages hello libgfortran5
  ldconfig
}

# A file may have been moved to where gpunode keeps such things.
lost() {
  while read -r kind place text; do
    case $kind in
      line) grep -qsxF -- "$text" "$place" || echo "$place has lost the line: $text" ;;
      package)
        [ "$(dpkg-query -W -f '${db:Status-Status} ${Version}' "$place" 2>&1)" = "installed $text" ] ||
          echo "the package $place $text is gone"
        ;;
      file) grep -rqsxF -- "$text" "$place" /opt/gpunode/kept || echo "the file $place is gone" ;;
    esac
  done <$owned
}

"$@"
