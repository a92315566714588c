# A merge gate for a CMake project whose GoogleTest programs use kcts/gtest.hpp. It needs no GPU.
# Copy it to .github/workflows/kcts.yml, add kernelcts as a submodule, and point PROJECT at your
# own CMakeLists.txt. It uses kcts-known.toml (from `kcts draft`) and kcts-cases.txt (from
# `kcts save`) once you have them.
name: kcts

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  KCTS_SOURCE: third_party/kernelcts # a submodule, which pins the cases
  PROJECT: third_party/kernelcts/examples # the folder of your CMakeLists.txt, such as .
  KCTS_TIER: gate

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - name: Name the build
        id: kcts
        run: echo "commit=$(git -C "$KCTS_SOURCE" rev-parse HEAD)" >> "$GITHUB_OUTPUT"
      - uses: actions/cache@v4
        with:
          path: ${{ env.KCTS_SOURCE }}/dist
          key: kcts-ubuntu-24.04-${{ steps.kcts.outputs.commit }}
      - name: Install the system's packages
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends cmake g++ libgtest-dev ninja-build
      - name: Install kcts
        run: |
          test -d "$KCTS_SOURCE/dist" || "$KCTS_SOURCE/ci/package"
          python3 -m venv .venv
          .venv/bin/pip install "$KCTS_SOURCE"/dist/*.whl
      - name: Build
        run: |
          cmake -G Ninja -S "$PROJECT" -B build -Dkcts_DIR="$(.venv/bin/kcts --cmake-dir)"
          cmake --build build
      - name: Run the gate
        run: |
          # The paths are absolute, as CTest runs each test in its own build folder.
          export KCTS_OUT="$PWD/kcts-results/{program}"
          if [ -e kcts-known.toml ]; then export KCTS_EXPECT="$PWD/kcts-known.toml"; fi
          if [ -e kcts-cases.txt ]; then export KCTS_CORPUS="$PWD/kcts-cases.txt"; fi
          ctest --test-dir build -j "$(nproc)" --no-tests=error --output-on-failure
      - name: Report
        if: ${{ !cancelled() && hashFiles('kcts-results/*/summary.md') != '' }}
        run: |
          cat kcts-results/*/summary.md >> "$GITHUB_STEP_SUMMARY"
          .venv/bin/kcts report kcts-results/*/ --out kcts-results/report.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: kcts-results
          path: kcts-results
