# Sourced by the other scripts: moves to the repository's root, and installs and builds what they need.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
build_packages=(g++ cmake ninja-build pkg-config libboost-dev libeigen3-dev libhdf5-dev doctest-dev libhwy-dev
  libopenblas-dev liblapacke-dev libcli11-dev libtomlplusplus-dev libfmt-dev nlohmann-json3-dev libcsv-dev
  zlib1g-dev librandom123-dev libmuparser-dev libspectra-dev)
mpi_packages=(libopenmpi-dev openmpi-bin)
python_packages=(python3-dev python3-venv)
# From PyPI: what the Python package needs to build and run, and what its tests and linters need.
package_requirements=("nanobind>=2.5" "numpy>=1.26" "h5py>=3.8" "matplotlib>=3.10")
test_requirements=(pytest pytest-xdist scipy pandas xarray h5netcdf silx vtk jax)
lint_requirements=(ruff mypy)
wheel_requirements=("scikit-build-core>=0.10" auditwheel patchelf)
test_packages=(hdf5-tools strace procps)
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

# Installs Python packages into $venv, by default .venv, and nowhere else.
need_python() {
  local folder=${venv:-.venv}
  need_packages "${python_packages[@]}"
  [[ -x $folder/bin/pip ]] || python3 -m venv "$folder"
  if ! grep -qxF "$*" "$folder/installed" 2>/dev/null; then
    echo "Installing into $folder: $*"
    "$folder/bin/pip" install --quiet "$@"
    echo "$*" >>"$folder/installed"
  fi
}

# configure PRESET. The sanitizers' runtime cannot be loaded into Python, so that build has no package.
configure() {
  local options=()
  need_packages "${build_packages[@]}"
  [[ ${RHOFLOW_MPI:=ON} != ON ]] || need_packages "${mpi_packages[@]}"
  if [[ $1 != sanitize ]]; then
    need_python "${package_requirements[@]}"
    options=(-DRHOFLOW_PYTHON=ON "-DPython_EXECUTABLE=$PWD/.venv/bin/python")
    # .venv's Python then imports rhoflow from the build.
    echo "$PWD/build/python" >"$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')/rhoflow.pth"
  fi
  cmake --preset "$1" --log-level=WARNING "-DRHOFLOW_MPI=$RHOFLOW_MPI" "${options[@]}" >/dev/null
}

# build PRESET TARGET...
build() {
  configure "$1"
  cmake --build --preset "$1" --parallel "$jobs" --target "${@:2}"
}
