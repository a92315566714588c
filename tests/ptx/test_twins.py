"""Each check finds its bug in compiled code, and passes the twin that differs only by the bug."""

import re
import subprocess
from pathlib import Path

import pytest

from exec.running import headings, needs_cuda, run
from harness import BUILD, ROOT

pytestmark = needs_cuda

TWINS = BUILD / "tests/ptx/programs/twins"
SEEDS = range(3)

# The source emulator's twins are compiled too. These are about AMD's waves of 64.
LEFT_OUT = ["LockstepSum", "LockstepBroadcast"]
# In these it has a finding, and compiled code has none.
PASSED_WHEN_COMPILED = {
    "SameValue": "compilers add such stores",
    "SameVector": "compilers add such stores",
    "CopyOfAnUnwrittenField": "it cannot be told from a copy of padding",
    "HalfAWord": "a word is defined if any of its bytes is",
    "SharedOverrun": "nvcc drops a store that nothing reads",
    "SpinLock": "volatile global accesses are relaxed atomics",
    "VolatileCounter": "volatile global accesses are relaxed atomics",
    "GridPastTheChip": "more blocks can wait at once",
}


def listed():
    """The kinds and the evidence that each twin must give, as regular expressions."""
    if not TWINS.exists():
        return {}
    rows = subprocess.run([TWINS], capture_output=True, text=True, check=True).stdout
    fields = (row.split("\t") for row in rows.splitlines())
    return {name: wanted for name, *wanted in fields if name not in LEFT_OUT}


WANTED = listed()


@pytest.mark.parametrize("name", [name for name in WANTED if name not in PASSED_WHEN_COMPILED])
def test_the_bug_is_found_at_its_line(name):
    kinds, evidence = WANTED[name]
    for seed in SEEDS:
        status = 3 if kinds == "not-modelled" else 1
        done = run(TWINS, "bad", name, options=["--seed", seed], status=status)
        finding = re.search(rf"^kcts: ({kinds}) on .*(\n(?!kcts: ).*)+", done.stderr, re.M)
        assert finding, headings(done)
        assert re.search(evidence, finding[0], re.S)
        if kinds.endswith("-limit"):
            continue
        file, line = re.search(r"\nin .* at (\S+_twins.cu):(\d+), block ", finding[0]).groups()
        if Path(file).parent.name == "programs":
            assert (ROOT / file).read_text().splitlines()[int(line) - 1].endswith("// here")


@pytest.mark.parametrize("seed", range(8))
def test_the_mended_twins_have_no_finding(seed):
    assert run(TWINS, "mended", *WANTED, options=["--seed", seed]).stderr == ""


def test_where_compiled_code_differs_from_source():
    assert set(PASSED_WHEN_COMPILED) < set(WANTED)
    assert run(TWINS, "bad", *PASSED_WHEN_COMPILED).stderr == ""


def test_the_seed_and_nothing_else_decides_the_schedule():
    first, again, other = (run(TWINS, "order", options=["--seed", s]).stdout for s in [5, 5, 6])
    assert len(first.split()) == 512
    assert first == again != other
