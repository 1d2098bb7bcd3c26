# Sourced by the other scripts: moves to the repository's root, and installs and builds what they need.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_packages=(g++ cmake ninja-build pkg-config libboost-dev libeigen3-dev libhdf5-dev doctest-dev libhwy-dev
  libopenblas-dev liblapacke-dev libcli11-dev libtomlplusplus-dev libfmt-dev nlohmann-json3-dev libcsv-dev
  zlib1g-dev librandom123-dev)
python_packages=(python3-dev python3-venv)
test_packages=(hdf5-tools strace)
lint_packages=(clang-format clang-tidy libomp-dev)

# Installs those of the given Debian packages that are missing. Elsewhere it can only name them.
need_packages() {
  if ! command -v apt-get >/dev/null || [[ -n ${CONDA_PREFIX:-} && -e $CONDA_PREFIX/include/hdf5.h ]]; then
    echo "Not using apt. This step needs what Debian calls: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *ii* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Ask an administrator to run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" \
    >/dev/null
}

# Installs Python packages into .venv, and nowhere else.
need_python() {
  need_packages "${python_packages[@]}"
  [[ -x .venv/bin/pip ]] || python3 -m venv .venv
  if ! grep -qxF "$*" .venv/installed 2>/dev/null; then
    echo "Installing into .venv: $*"
    .venv/bin/pip install --quiet "$@"
    echo "$*" >>.venv/installed
  fi
}

# build PRESET TARGET...
build() {
  need_packages "${build_packages[@]}"
  cmake --preset "$1" --log-level=WARNING >/dev/null
  cmake --build --preset "$1" --parallel "$(getconf _NPROCESSORS_ONLN)" --target "${@:2}"
}
