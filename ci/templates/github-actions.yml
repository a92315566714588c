# A merge gate that needs no GPU. Copy it to .github/workflows/kcts.yml, add kernelcts as a
# submodule, and point KCTS_IMPL at your own code. It uses kcts-known.toml (from `kcts draft`) and
# kcts-cases.txt (from `kcts save`) once you have them.
name: kcts

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  KCTS_SOURCE: third_party/kernelcts # a submodule, which pins the cases
  KCTS_IMPL: third_party/kernelcts/examples/python/casts.py # or a plug-in that an added step builds
  KCTS_TARGET: cpu # or emu:gfx942 for emulated kernels, or cuda:0 on a runner of your own

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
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
      - name: Install kcts
        run: |
          test -d "$KCTS_SOURCE/dist" || "$KCTS_SOURCE/ci/package"
          python3 -m venv .venv
          .venv/bin/pip install "$KCTS_SOURCE"/dist/*.whl
      - name: Run the gate
        run: |
          files=()
          if [ -e kcts-known.toml ]; then files+=(--expect kcts-known.toml); fi
          if [ -e kcts-cases.txt ]; then files+=(--corpus kcts-cases.txt); fi
          .venv/bin/kcts run --tier gate --impl "$KCTS_IMPL" --target "$KCTS_TARGET" \
            "${files[@]}" --budget 10m --out kcts-results
      - name: Report
        if: ${{ !cancelled() && hashFiles('kcts-results/results.jsonl') != '' }}
        run: |
          cat kcts-results/summary.md >> "$GITHUB_STEP_SUMMARY"
          .venv/bin/kcts report kcts-results
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: kcts-results
          path: kcts-results
