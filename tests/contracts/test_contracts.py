"""The generated cases catch a mistake about anything that docs/ops.md allows.

The mistakes were written from that page alone, so that they do not share the generators' blind
spots. If one is missed, widen the generator.
"""

import os
from pathlib import Path

import pytest

from contracts.catalogue import MISTAKES
from harness import kcts, records

IMPLEMENTATION = Path(__file__).with_name("implementation.py")
OPTIONS = ["--target", "cpu", "--impl", IMPLEMENTATION, "--shrink-time", 0, "--jobs", 1]
SEEDS = int(os.environ.get("KCTS_CONTRACT_SEEDS", "0"))  # ci/long sets it
SEEDS_OF_THE_FEW = max(SEEDS, 10) if SEEDS else 1
RUNS = [
    (name, seed)
    for name, mistake in MISTAKES.items()
    for seed in range(SEEDS_OF_THE_FEW if mistake.every_seed else SEEDS)
]


@pytest.mark.parametrize(("name", "seed"), RUNS)
def test_mistake_is_caught(name, seed, tmp_path, monkeypatch):
    mistake = MISTAKES[name]
    monkeypatch.setenv("KCTS_MISTAKE", name)
    cases = ["--tier", mistake.tier, "--op", mistake.op, "--max-bytes", "16MiB", "--seed", seed]
    report = kcts("run", *OPTIONS, *cases, "--fail-fast", "--out", tmp_path, status=1)

    kinds = {case["kind"] for case in records(tmp_path)[1] if case["status"] == "fail"}
    assert kinds, report
    assert kinds <= {"wrong-value", "aggregate-error", "stray-write"}, report


def test_without_a_mistake_every_op_passes(monkeypatch):
    monkeypatch.delenv("KCTS_MISTAKE", raising=False)
    kcts("run", *OPTIONS, "--tier", "smoke")


def test_every_op_has_a_mistake():
    ops = {line.split()[0] for line in kcts("list", "ops").splitlines()}
    assert {mistake.op for mistake in MISTAKES.values()} == ops
