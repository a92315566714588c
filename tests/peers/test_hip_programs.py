"""HIP programs for ROCm 7, whose headers and device libraries come with Triton."""

import importlib.util
import re
from pathlib import Path

import pytest

from exec.rocm import (
    SOUND_SCENES,
    SOURCES,
    Rocm,
    assert_it_prints,
    assert_the_calls_agree_with_the_headers,
    needs_rocm,
    on_amd,
    stand_in,
)
from exec.running import exports

AMD = Path(importlib.util.find_spec("triton").origin).parent / "backends/amd"
ROCM = Rocm(AMD / "include", AMD / "lib", stand_in(7))


def test_the_calls_agree_with_the_headers(tmp_path):
    assert_the_calls_agree_with_the_headers(ROCM, tmp_path)


def test_every_function_of_the_header_resolves():
    in_c = (AMD / "include/hip/hip_runtime_api.h").read_text().partition('} /* extern "c" */')[0]
    declared = set(re.findall(r"^hipError_t (hip[A-Z]\w+)\(", in_c, re.M))
    assert len(declared) > 400
    assert declared <= exports(stand_in(7))


@needs_rocm
@pytest.mark.parametrize("printing", ["hostcall", "buffered"])
def test_sound_scenes(tmp_path, printing):
    chips = ("gfx942", "gfx1100") if printing == "hostcall" else ("gfx90a",)
    option = f"-mprintf-kind={printing}"
    scenes = ROCM.build(SOURCES / "scenes.hip", tmp_path / "scenes", option, chips=chips)
    for chip in chips:
        assert on_amd(scenes, *SOUND_SCENES, "heap", "grid_barrier", chip=chip).stderr == ""
        assert_it_prints(scenes, chip)
