"""Triton's kernels under `kcts exec`."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from exec.running import STAND_INS, headings, needs_cuda, run

SCENES = Path(__file__).parent / "exec_triton/scenes.py"
TARGETS = {"sm_90": "['nvidia'] cuda 90 32 232448", "gfx942": "['amd'] hip gfx942 64 65536"}
both_vendors = pytest.mark.parametrize("chip", [pytest.param("sm_90", marks=needs_cuda), "gfx942"])


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("triton")


@pytest.fixture
def python(cache):
    def run_python(*arguments, chip="gfx942", seed=0, status=0, **variables):
        env = os.environ | {"TRITON_CACHE_DIR": str(cache)} | variables
        settings = {"target": f"emu:{chip}", "options": ("--seed", seed), "env": env}
        return run(sys.executable, *arguments, status=status, **settings)

    return run_python


@both_vendors
def test_sound_kernels(python, chip, cache):
    scenes = "target launch descriptors grids spare_threads too_much_shared_memory benchmarks"
    done = python(SCENES, *scenes.split(), "unequal_copies", "printing", chip=chip)
    printed = {" ".join(line.split()) for line in done.stdout.splitlines()}
    assert printed == {TARGETS[chip], "pid (0, 0, 0) idx (0) x: 7", "pid (0, 0, 0) idx (1) x: 8"}
    assert done.stderr == ""
    modules = list(cache.rglob("*.so"))
    assert modules
    assert not any(bytes(STAND_INS) in module.read_bytes() for module in modules)


@both_vendors
def test_findings_name_the_line_of_python(python, chip):
    done = python(SCENES, "overrun", "inlined", "assertion", "race", chip=chip, status=1)
    assert "Traceback" not in done.stderr
    kinds = [line.split()[1] for line in headings(done)]
    assert kinds == ["out-of-bounds", "out-of-bounds", "error", "race"]
    assert re.search(r"in count_up at \S*scenes.py:\d+.*\nthe other is at \S*scenes", done.stderr)


@both_vendors
def test_a_finding_names_this_copy_of_a_cached_kernel(python, chip, tmp_path):
    for copy in (tmp_path / "first", tmp_path / "second"):
        shutil.copytree(SCENES.parent, copy)
        done = python(copy / SCENES.name, "overrun", chip=chip, status=1)
        assert f"in double at {copy / SCENES.name}:" in done.stderr


def test_buffers_hide_no_bad_offset(python):
    done = python(SCENES, "bad_offsets", status=1)
    assert "Traceback" not in done.stderr
    assert f"buffer access at offset {4 * 60_000 * 50_000 - 3 * 2**32} from byte 0" in done.stderr


@needs_cuda
def test_callers_are_read_from_comments(python):
    assert "Traceback" not in python(SCENES, "callers_in_comments", chip="sm_90", status=1).stderr


def test_the_seed_takes_one_configuration(python, cache):
    printed = [python(SCENES, "tuning", seed=seed).stdout for seed in (0, 1, 7)]
    assert printed == ["took 1, compiled 1\n", "took 3, compiled 2\n", "took 4, compiled 1\n"]
    assert not list(cache.rglob("*.autotune.json"))


def test_the_interpreter_gets_a_remark(python):
    done = python("-c", "import triton", status=3, TRITON_INTERPRET="1")
    assert "TRITON_INTERPRET is set" in done.stderr


def test_another_release_gets_a_warning(python, tmp_path):
    (tmp_path / "triton.py").write_text("__version__ = '2.3.1'")
    done = python("-c", "import triton; print('went on')", status=3, PYTHONPATH=str(tmp_path))
    assert done.stderr.count("supports Triton 3.6 to 3.9, and this is 2.3.1. It will find no") == 1
    assert done.stdout == "went on\n"
