"""Each check finds its bug in AMD's machine code, and passes the twin that lacks only the bug."""

import re
from pathlib import Path

import pytest

from amdgpu.driver import CDNA, CHIPS, RDNA, needs_llvm
from amdgpu.twins.running import library_for
from harness import ROOT

pytestmark = needs_llvm

SEEDS = range(2)
LATER_CDNA = ["gfx942", "gfx950"]

# The bad twin has no finding on these chips, for this reason.
ERASED = [
    (CHIPS, "AMD's chips allow it", "GridY Misaligned MisalignedShared"),
    (CHIPS, "more blocks can wait at once", "GridPastTheChip"),
    (CHIPS, "the optimiser removes the access", "LocalOverrun ConstantOverrun SharedOverrun"),
    (CHIPS, "a lane's private memory is all one", "ReturnedFrame"),
    (CHIPS, "it cannot be told from a copy of padding", "CopyOfAnUnwrittenField"),
    (CHIPS, "a word is defined if any of its bytes is", "HalfAWord"),
    (CHIPS, "compilers add such stores", "SameVector"),
    (CHIPS, "lockstep orders it", "RaceInAWave LockstepSum NoLockstepOnNvidia"),
    (CHIPS, "the code has no masks", "VoteOnTheWayOut BackwardGoto HipMaskAcrossArms"),
    (
        CHIPS,
        "whole waves may meet at different barriers",
        "InlinedHelper CalledHelper NestedHelpers Lambda HelperInAnExpression OtherIteration",
    ),
    (
        CDNA,
        "the block is one wave",
        """SharedRace AtomicAgainstPlain SameValue SameValueThenAnother ReadBeforeSameValue
        ReadByAnotherWave LockstepBroadcast""",
    ),
    (
        [*CDNA, "gfx1100"],
        "an atomic's bits are the same for a block and the device",
        "BlockScopedAtomic LastBlockWithABlockAtomic",
    ),
    ([*LATER_CDNA, "gfx1201"], "volatile accesses are atomic", "VolatileCounter"),
    (RDNA, "volatile accesses are atomic", "SpinLock VolatileCounter"),
    (RDNA, "a block's fence is the wait that releases to the device", "RaceBesideAnAtomic"),
]
# Both twins have this finding.
BOTH_WRONG = [
    (CHIPS, "never-ends", "LockInSharedMemory"),  # lanes of one wave wait for each other
    (CDNA, "never-ends", "SpinLock VolatileTurns"),  # likewise, if it has 64
    (RDNA, "race", "LockstepBroadcast"),  # they count on 64 lanes
    (RDNA, "error", "PartsInAnExpression"),
]
# All of LDS is one variable, and has no name.
OTHER_FINDINGS = {
    "FirstShared": ("out-of-bounds|uninitialised-shared", ""),
    "SecondShared": ("out-of-bounds|uninitialised-shared", ""),
    "ThirdShared": ("out-of-bounds|uninitialised-shared", ""),
    "SharedRace": ("race", "shared memory"),
    "DynamicOverrun": ("out-of-bounds", "shared memory"),
    "VariableOverrun": ("out-of-bounds", "atomic update"),
    "SameValue": ("race", "another thread's read"),
    "PartsInAnExpression": ("error", "trap"),
}


def named_for(chip, table):
    return {name: text for chips, text, names in table if chip in chips for name in names.split()}


def wanted_of(name, twins):
    kinds = twins.kind.decode()
    evidence = "shared memory" if kinds == "uninitialised-shared" else twins.evidence.decode()
    return OTHER_FINDINGS.get(name, (kinds, evidence))


def is_at_a_marked_line(evidence):
    place = re.search(r"\nin .* at (\S+):(\d+), block ", evidence)
    if place is None or Path(place[1]).parent.name not in ("twins", "programs"):
        return True  # the source emulator's twins have no marks
    return (ROOT / place[1]).read_text().splitlines()[int(place[2]) - 1].endswith("// here")


def problems_of(library, name, erased):
    kinds, evidence = wanted_of(name, library.twins[name])
    for seed in SEEDS:
        if (mended := library.run(name, False, seed)).findings or mended.error:
            yield f"mended: {mended}"
        if kinds == "never-ends" and seed > 0:
            continue  # each takes long
        bad = library.run(name, True, seed)
        found = [text for kind, text in bad.findings if re.fullmatch(kinds, kind)]
        if name in erased:
            if bad.findings:
                yield f"not erased: {bad}"
        elif not any(re.search(evidence, text, re.S) for text in found):
            yield f"missed: {bad}"
        elif name not in OTHER_FINDINGS and not all(map(is_at_a_marked_line, found)):
            yield f"at another line: {bad}"


@pytest.mark.parametrize("chip", CHIPS)
def test_each_bug_is_found_unless_compiling_erases_it(chip):
    library = library_for(chip)
    erased, both_wrong = named_for(chip, ERASED), named_for(chip, BOTH_WRONG)
    assert {*erased, *both_wrong, *OTHER_FINDINGS} < set(library.twins)
    problems = [
        f"{name}: {problem}"
        for name in library.twins
        if name not in both_wrong
        for problem in problems_of(library, name, erased)
    ]
    assert not problems, "\n".join(problems)
    for name, kind in both_wrong.items():
        assert kind in library.run(name, False, 0).kinds, name
