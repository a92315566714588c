# A merge gate in four shards that needs no GPU. Include it in .gitlab-ci.yml, add kernelcts as a
# submodule, and point KCTS_IMPL at your own code. It uses kcts-known.toml (from `kcts draft`) and
# kcts-cases.txt (from `kcts save`) once you have them.
.kcts:
  image: python:3.12-bookworm
  variables:
    GIT_SUBMODULE_STRATEGY: normal
    KCTS_SOURCE: third_party/kernelcts # a submodule, which pins the cases
    KCTS_IMPL: third_party/kernelcts/examples/python/casts.py # or a plug-in that an added job builds
    KCTS_TARGET: cpu # or emu:gfx942 for emulated kernels, or cuda:0 on a runner of your own
  before_script:
    - python3 -m venv .venv
    - .venv/bin/pip install "$KCTS_SOURCE"/dist/*.whl

kcts-build:
  extends: .kcts
  before_script: []
  script:
    - '"$KCTS_SOURCE/ci/package"'
  artifacts:
    paths: [$KCTS_SOURCE/dist]

kcts-shard:
  extends: .kcts
  needs: [kcts-build]
  parallel: 4
  script:
    - files=()
    - if [ -e kcts-known.toml ]; then files+=(--expect kcts-known.toml); fi
    - if [ -e kcts-cases.txt ]; then files+=(--corpus kcts-cases.txt); fi
    - >
      .venv/bin/kcts run --tier gate --impl "$KCTS_IMPL" --target "$KCTS_TARGET"
      "${files[@]}" --budget 10m
      --shard "$((CI_NODE_INDEX - 1))/$CI_NODE_TOTAL" --out "kcts-shards/$CI_NODE_INDEX"
  artifacts:
    when: always
    paths: [kcts-shards]

kcts-merge:
  extends: .kcts
  needs: [kcts-build, kcts-shard]
  when: always
  script:
    - .venv/bin/kcts merge kcts-shards/* --out kcts-results
  after_script:
    - .venv/bin/kcts report kcts-results
  artifacts:
    when: always
    paths: [kcts-results]
    reports:
      junit: kcts-results/junit.xml
