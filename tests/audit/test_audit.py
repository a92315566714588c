"""Every fault is caught, and shrunk to within twice the least case that triggers it."""

import os
import re
from pathlib import Path

import pytest
import tomllib

from harness import kcts

FAULTS = [line.split()[0] for line in kcts("list", "faults").splitlines()]
LEAST = {
    fault: case
    for path in Path(__file__).parent.glob("least_*.toml")
    for fault, case in tomllib.loads(path.read_text()).items()
}
SEEDS = range(int(os.environ.get("KCTS_AUDIT_SEEDS", "1")))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("fault", FAULTS)
def test_fault_is_caught_and_shrunk(fault, seed):
    report = kcts("audit", "--fault", fault, "--seed", seed)
    assert report.endswith("1 of 1 faults caught\n")
    shrunk = int(re.search(r"shrunk to (\d+) elements", report)[1])
    target = re.search(r"--target (\S+)", report)[1]

    least = kcts("replay", LEAST[fault], "--target", target, "--impl", f"faulty:{fault}", status=1)
    assert shrunk <= 2 * int(re.search(r"spans (\d+) elements", least)[1]), report


def test_every_op_has_a_fault():
    ops = {line.split()[0] for line in kcts("list", "ops").splitlines()}
    assert ops <= {line.split()[1].rstrip(":") for line in kcts("list", "faults").splitlines()}
