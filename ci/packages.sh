# Sourced by the other scripts, which run in the project's root.

in_conda_environment() { [ -n "${CONDA_PREFIX:-}" ] && [ -d "$CONDA_PREFIX/include/rapidcheck" ]; }
is_installed() { dpkg-query -W -f '${Status}' "$1" 2>/dev/null | grep -q 'ok installed'; }

run_apt() {
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  if ! command -v apt-get >/dev/null || ! command -v "${as_root[0]:-true}" >/dev/null; then
    echo "That needs apt-get and root. docs/building.md has a route through conda-forge." >&2
    exit 3
  fi
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -y -qq "$@" >/dev/null
}

# Installs those of the named Debian or Ubuntu packages that are missing, and says which.
need_packages() {
  local missing=() package
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  if in_conda_environment || [ ${#missing[@]} = 0 ]; then return; fi
  echo "Installing with apt-get: ${missing[*]}"
  run_apt update
  run_apt install --no-install-recommends "${missing[@]}"
}

# HIP's headers and device libraries, and the newest Clang that the distribution has. Sets
# amd_architectures to the GPUs that it can compile for.
need_amd_packages() {
  amd_architectures=""
  if in_conda_environment; then return; fi
  local clang=22
  if ! is_installed clang-$clang; then
    run_apt update
    clang=$(apt-cache pkgnames clang- | grep -oP '^clang-\K\d+$' | sort -n | tail -n 1)
  fi
  need_packages libamdhip64-dev rocm-device-libs {clang,clang-tools,lld,llvm}-"$clang"
  amd_architectures="gfx90a;gfx942;gfx950;gfx1100;gfx1201;gfx1250"
  if [ "$clang" -lt 22 ]; then amd_architectures="gfx90a;gfx942;gfx1100;gfx1201"; fi
}

# Unpacks the HIP headers of Debian's coming releases into build/hip-headers/VERSION, and installs
# nothing of them. Those of its stable releases have no hip_fp8.h.
need_recent_hip_headers() {
  local folder=$PWD/build/hip-headers keyring=/usr/share/keyrings/debian-archive-keyring.gpg suite file
  if in_conda_environment || [ -d "$folder" ]; then return; fi
  need_packages debian-archive-keyring
  echo "Fetching with apt-get, into $folder: libamdhip64-dev of Debian sid and experimental"
  (
    scratch=$(mktemp -d)
    trap 'rm -r "$scratch"' EXIT
    cd "$scratch"
    mkdir -p lists/partial unpacked
    for suite in sid experimental; do
      echo "deb [signed-by=$keyring] http://deb.debian.org/debian $suite main"
    done >sources.list
    apt=(apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=- -o Dir::Cache="$PWD"
      -o Dir::State::Lists="$PWD/lists" -o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)")
    "${apt[@]}" update
    "${apt[@]}" download libamdhip64-dev/sid
    # A package leaves experimental when it moves to sid.
    "${apt[@]}" download libamdhip64-dev/experimental || echo "Debian experimental has none at present."
    for file in *.deb; do dpkg-deb -x "$file" "unpacked/$(dpkg-deb -f "$file" Version | cut -d- -f1)"; done
    mkdir -p "$(dirname "$folder")"
    mv unpacked "$folder"
  )
}

build_packages() { awk '!/^#/ { print $1 }' cmake/dependencies.txt; }
need_build_packages() { need_packages cmake ninja-build $(build_packages) "$@"; }

# Puts a virtual environment with a file's requirements first on PATH.
need_python_packages() {
  local folder=build/venv-$1 requirements=ci/requirements-$1.txt
  need_packages python3-venv
  if ! cmp -s "$requirements" "$folder/installed.txt"; then
    echo "Installing with pip, into $folder: $(grep -v '^#' "$requirements" | xargs)"
    python3 -m venv "$folder"
    "$folder/bin/pip" install -q --disable-pip-version-check -r "$requirements"
    cp "$requirements" "$folder/installed.txt"
  fi
  PATH=$PWD/$folder/bin:$PATH
}

# Ninja's own choice is two more than the cores, which only costs memory.
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
