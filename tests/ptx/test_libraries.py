"""The installed toolkit's CUB, cooperative groups and libcu++ are right, and give no finding."""

import pytest

from exec.running import needs_cuda, run
from harness import BUILD

pytestmark = needs_cuda


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("program", "checks"), [("cub", 16), ("groups", 13)])
def test_library(program, checks, seed):
    done = run(BUILD / "tests/ptx/programs" / program, options=["--seed", seed])
    assert (done.stdout.count(": right\n"), done.stderr) == (checks, "")
