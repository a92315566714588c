"""The table of architectures: its names, its limits, and who counts when none is named."""

import numpy as np
import pytest

from harness import NUMPY, evaluate, kcts, records, save

CASE = "cast:v1:rows=2,cols=3,to=f16"


@pytest.mark.parametrize(
    ("name", "arch"),
    [
        *[(arch, arch) for arch in ("sm_86", "sm_87", "sm_103", "sm_110", "sm_121")],
        *[(arch, arch) for arch in ("gfx908", "gfx1101", "gfx1151", "gfx1200")],
        ("MI300X", "gfx942"),
        ("AMD Instinct MI355X", "gfx950"),
        ("gfx90a:sramecc+:xnack-", "gfx90a"),
        ("SM90a", "sm_90"),
    ],
)
def test_results_give_the_tables_name(name, arch, tmp_path):
    kcts("run", "--op", "compute_scale", "--target", f"emu:{name}", "--out", tmp_path)
    assert {case["target"] for case in records(tmp_path)[1]} == {f"emu:{arch}"}


def test_a_bare_architecture_is_no_target():
    assert "did you mean 'emu:sm_90'" in kcts("replay", CASE, "--target", "H100", status=2)


@pytest.mark.parametrize("arch", ["gfx942", "gfx1201"])
def test_amd_limits_the_grid_in_y(arch):
    def replay(rows, implementation, status):
        case = f"cast:v1:rows={rows},cols=1,to=f16,x=shifted"
        target = ["--target", f"emu:{arch}", "--impl", implementation]
        return kcts("replay", case, *target, status=status)

    replay(65536, "faulty:rows-on-grid-y", 0)
    assert "launch-limit" in replay(70000, "faulty:rows-on-grid-y", 1)
    replay(70000, "builtin", 0)


def test_only_chips_with_the_format_count_when_none_is_named(tmp_path):
    random = np.random.default_rng(0)
    scale = np.ones((1, 64), np.float32)
    a, b = (
        random.uniform(0.5, 1.5, shape).astype(NUMPY["e4m3fnuz"])
        for shape in ((1, 64, 1024), (1, 1024, 64))
    )
    inputs = {"a": a, "b": b, "scale_a": scale, "scale_b": scale}
    given = save(tmp_path / "in", inputs)
    for depth, status in ((1024, 0), (1023, 1)):
        outputs = evaluate("scaled_grouped_mm", inputs | {"a": a[..., :depth], "b": b[:, :depth]})
        files = ["--in", given, "--got", save(tmp_path / "got", outputs)]
        kcts("check", "scaled_grouped_mm", *files, status=status)
