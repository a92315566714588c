# Sourced by the other scripts, which run in the project's root.

# Installs those of the named Debian or Ubuntu packages that are missing, and says which.
need_packages() {
  if [ -n "${CONDA_PREFIX:-}" ] && [ -d "$CONDA_PREFIX/include/rapidcheck" ]; then
    return # the conda-forge route: see docs/building.md
  fi
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. docs/building.md has a route through conda-forge." >&2
    exit 3
  fi
  local missing=() as_root=() package
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing with apt-get: ${missing[*]}"
  if [ "$(id -u)" != 0 ]; then
    as_root=(sudo)
    if ! command -v sudo >/dev/null; then
      echo "That needs root. docs/building.md has a route through conda-forge that does not." >&2
      exit 3
    fi
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

need_build_packages() {
  need_packages g++ cmake ninja-build libboost-context-dev libcli11-dev libdlpack-dev libdw-dev \
    libeigen3-dev libfmt-dev librapidcheck-dev libtomlplusplus-dev nlohmann-json3-dev "$@"
}

# Puts a virtual environment with a file's requirements first on PATH.
need_python_packages() {
  local folder=build/venv-$1 requirements=ci/requirements-$1.txt
  need_packages python3-venv
  if ! cmp -s "$requirements" "$folder/installed.txt"; then
    echo "Installing with pip, into $folder: $(grep -v '^#' "$requirements" | xargs)"
    python3 -m venv "$folder"
    "$folder/bin/pip" install -q --disable-pip-version-check --no-compile -r "$requirements"
    cp "$requirements" "$folder/installed.txt"
  fi
  PATH=$PWD/$folder/bin:$PATH
}

# Ninja's own choice is two more than the cores, which only costs memory.
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
