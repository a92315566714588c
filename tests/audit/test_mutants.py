"""`kcts audit --mutants`, on a kernel whose needed and needless instructions are known."""

import re
from dataclasses import dataclass

import pytest

from exec.rocm import DEBIAN, needs_rocm
from exec.running import PROGRAMS, needs_cuda
from harness import BUILD, CMAKE_CACHE, ROOT, kcts

SOURCE = ROOT / "tests/plugins/staged_cast.cu"
LINES = {
    found[1]: number
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
    if (found := re.search(r";\s+// (.+)", line))
}
FROM_SOURCE = ["--impl", BUILD / "tests/libstaged_cast.so", "--target", "emu:gfx942"]
MUTANT = re.compile(r"^\S+:(\d+).*$|^  (\w+): (.*)\n.*\n    (.*)\n    (--op .*)$", re.M)


@dataclass
class Mutant:
    line: int
    kind: str
    change: str
    outcome: str
    options: str


def audit(count, *options):
    said = kcts("audit", "--mutants", count, "--verbose", *options)
    mutants = []
    for number, *rest in MUTANT.findall(said):
        if number:
            line = int(number)
        else:
            mutants.append(Mutant(line, *rest))
    caught = sum(one.outcome.startswith("caught") for one in mutants)
    assert said.endswith(f"\n{caught} of {len(mutants)} mutants caught\n")
    return said, mutants


def outcomes(mutants, kind, comment=None):
    return {
        re.match(r"survived|caught by \S+", one.outcome)[0].removeprefix("caught by ")
        for one in mutants
        if one.kind == kind and (comment is None or one.line == LINES[comment])
    }


def assert_the_synchronisation_is_tested(mutants):
    assert outcomes(mutants, "barrier", "spare") == {"survived"}
    for needed in ("filled", "emptied"):
        (finding,) = outcomes(mutants, "barrier", needed)
        assert finding in ("race", "uninitialised-shared", "out-of-bounds")
    assert outcomes(mutants, "atomic") in ({"race"}, {"same-value-race"})


def assert_each_kind_does_what_it_says(said, mutants):
    assert_the_synchronisation_is_tested(mutants)
    assert outcomes(mutants, "rounding") == {"wrong-value"}
    assert outcomes(mutants, "address") == {"out-of-bounds"}
    for one in mutants:
        if one.kind == "address":  # so a small case did not see it
            assert re.search(r"=\d{5}", one.outcome)
    for kind in ("predicate", "comparison"):
        assert "out-of-bounds" in outcomes(mutants, kind)
    assert outcomes(mutants, "constant") - {"survived"}
    assert not [one for one in mutants if one.line == LINES["dead"] and one.kind == "atomic"]
    assert re.search(rf"no case reached:\n  \S+:{LINES['dead']}\n", said)
    assert "no case launched:\n  idle\n" in said
    assert "not modelled" not in said


@needs_cuda
def test_ptx():
    plugin = ["--impl", PROGRAMS / "libnvcc_staged_cast.so", "--target", "emu:sm_90"]
    assert_each_kind_does_what_it_says(*audit(48, *plugin))


@needs_rocm
def test_amds_machine_code(tmp_path):
    # ROCm 5's header of halves does not build with a recent Clang.
    source = SOURCE.read_text().replace("#include <cuda_fp16.h>", "using __half = _Float16;")
    source = source.replace("__float2half_rn", "__half").replace("<cuda_", "<hip/hip_")
    (tmp_path / "staged.hip").write_text(source)
    includes = [f"-I{ROOT / 'include'}", "-idirafter", CMAKE_CACHE["KCTS_DLPACK_INCLUDE"]]
    plugin = DEBIAN.build(
        tmp_path / "staged.hip", tmp_path / "staged.so", "-shared", "-fPIC", *includes
    )
    said, mutants = audit(40, "--impl", plugin, "--target", "emu:gfx942")
    assert_each_kind_does_what_it_says(said, mutants)
    assert "missing-wait" in outcomes(mutants, "wait")


def test_source_has_its_barriers_and_atomics_mutated_and_says_so():
    said, mutants = audit(100, *FROM_SOURCE)
    assert_the_synchronisation_is_tested(mutants)
    assert len(mutants) == 4
    assert "only their barriers and atomics" in said
    assert "no more mutants" in said

    (atomic,) = (one for one in mutants if one.kind == "atomic")
    again = kcts("audit", *FROM_SOURCE[:2], *atomic.options.split(), "--verbose")
    assert atomic.outcome in again
    assert again.endswith("1 of 1 mutants caught\n")


@needs_cuda
def test_the_suites_kernels_are_the_default_and_the_seed_alone_chooses():
    options = ["--op", "compute_scale", "--target", "emu:sm_90"]
    _, mutants = audit(8, *options, "--jobs", 2)
    kinds = [one.kind for one in mutants]
    assert {kinds.count(kind) for kind in kinds} == {2}
    assert audit(8, *options, "--jobs", 1)[1] == mutants


def test_a_case_that_fails_with_no_mutant_catches_none():
    options = ["--impl", "faulty:missing-barrier", "--op", "quantize_blockwise"]
    said, mutants = audit(1, *options, "--target", "emu:sm_90")
    assert re.search(r"\d+ cases fail or are not modelled with no mutant", said)
    for one in mutants:
        if one.outcome.startswith("caught"):
            kcts("replay", one.outcome.split()[-1], *options[:2], "--target", "emu:sm_90")


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--mutants", 1, "--target", "cpu"], 2, "run only on emu:ARCH"),
        (["--mutants", 1, "--target", "cuda:0"], 2, "run only on emu:ARCH"),
        (["--mutants", 0], 2, "--mutants"),
        (["--mutants", 1, "--fault", "ties-away"], 2, "give only one"),
        (["--mutant", "1.2.3", *FROM_SOURCE], 2, "no case reaches a mutant called 1.2.3"),
        (["--mutants", 1, "--op", "swizzle_scales", *FROM_SOURCE], 3, "that can be mutated"),
    ],
)
def test_what_cannot_be_audited_is_refused(options, status, words):
    assert words in kcts("audit", *options, status=status)
