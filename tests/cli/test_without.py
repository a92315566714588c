"""--without FEATURE takes the portable path in place of a native one."""

import pytest

from harness import kcts, python_cast, records

CAST = "cast:v1:rows=2,cols=4,to=e5m2"


@pytest.mark.parametrize(
    ("defect", "feature", "other", "ops"),
    [
        ("conversion-rounds-ties-away", "fp8-conversion", "fp8-mfma", ["cast", "quantize_*wise"]),
        (
            "packed-atomic-loses-high-half",
            "packed-atomics",
            "half-atomics",
            ["*_add", "group*backward"],
        ),
        ("matrix-unit-swaps-two-lanes", "fp8-mfma", "fp8-conversion", ["scaled_grouped_mm"]),
        ("matrix-unit-swaps-two-lanes", "fp8-wmma", "fp8-mfma", ["scaled_grouped_mm"]),
    ],
)
def test_ops_pass_on_a_broken_chip_without_the_broken_feature(
    defect, feature, other, ops, tmp_path
):
    profile = tmp_path / "chip.toml"
    like = "gfx1201" if feature == "fp8-wmma" else "gfx942"
    profile.write_text(f'version = 1\n[arch.broken]\nlike = "{like}"\ndefect = "{defect}"\n')
    run = ["run", "--profile", profile, "--target", "emu:broken", "--shrink-time", 0]
    run += [word for op in ops for word in ("--op", op)]
    kcts(*run, "--without", other, "--fail-fast", status=1)
    assert f"without: {feature}" in kcts(*run, "--without", feature)


def test_an_unknown_feature_is_refused_with_the_list():
    said = kcts("run", "--without", "tensor-cores", status=2)
    assert "tensor-cores" in said
    assert "packed-atomics" in said
    assert "wgmma" in said


def test_a_library_that_cannot_heed_it_refuses():
    assert "cannot heed" in kcts("run", "--impl", "torch", "--without", "wgmma", status=2)


def test_a_plug_in_sees_a_chip_that_lacks_the_features(tmp_path):
    tell = (
        "t = call._raw.target.contents; raise kcts.Unsupported(f'{sorted(call.without)} {t.fp8} "
        "{t.matrix_fp8} {t.fp8_mfma} {t.packed_atomic_f16} {t.packed_atomic_bf16}')"
    )
    replay = ["replay", CAST, *python_cast(tmp_path / "tell.py", before=tell)[2:]]
    replay += ["--target", "emu:gfx942"]
    assert "[] b'fnuz' b'fnuz' 1 1 1" in kcts(*replay, status=3)
    said = kcts(*replay, "--without", "packed-atomics", "--without", "fp8-conversion", status=3)
    assert "['fp8-conversion', 'packed-atomics'] b'none' b'fnuz' 1 0 0" in said
    assert "b'fnuz' b'fnuz' 0 1 1" in kcts(*replay, "--without", "fp8-mfma", status=3)


def test_it_travels_with_results_and_replay_lines(tmp_path):
    """This fault is in the native path alone."""
    faulty = ["--impl", "faulty:conversion-not-clamped"]
    kcts(
        "run", *faulty, "--target", "emu:gfx942", "--out", tmp_path, "--without", "wgmma", status=1
    )
    header, cases = records(tmp_path)
    assert header["without"] == ["wgmma"]
    assert "--without wgmma" in header["replay_options"]
    assert "without: wgmma" in kcts("replay", tmp_path / "results.jsonl", *faulty, status=1)

    line = "kcts replay {} --target emu:gfx942".format(
        next(c["shrunk"] for c in cases if c.get("shrunk"))
    )
    kcts("replay", line, *faulty, status=1)
    assert "without: fp8-conversion" in kcts("replay", f"{line} --without fp8-conversion", *faulty)
    (tmp_path / "lines").write_text(f"{line}\n{line} --without fp8-conversion\n")
    assert "differ in --without" in kcts("replay", tmp_path / "lines", *faulty, status=2)


def test_runs_that_differ_in_it_neither_merge_nor_resume(tmp_path):
    def run(name, shard, *features, options=(), status=0):
        few = ["--op", "cast", "--cases", 20, "--target", "emu:gfx942", "--shard", shard]
        without = [word for feature in features for word in ("--without", feature)]
        return kcts("run", *few, *without, "--out", tmp_path / name, *options, status=status)

    run("first", "0/2", "wgmma", "fp8-mfma")
    run("same", "1/2", "fp8_mfma", "wgmma", "wgmma")
    run("native", "1/2")
    merge = ["merge", "--out", tmp_path / "whole", tmp_path / "first"]
    assert "without: fp8-mfma, wgmma" in kcts(*merge, tmp_path / "same")
    assert "--without" in kcts(*merge, tmp_path / "native", status=2)
    assert "--without" in run("first", "0/2", options=["--resume"], status=2)
