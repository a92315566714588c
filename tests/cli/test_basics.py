"""The basics tier, and the chips with a defect that it must see through."""

import json
import re
import subprocess

import pytest

from harness import KCTS, expectations, kcts, python_cast, records

BROKEN = {
    "shuffle-wrong-past-lane-31": {"shuffle"},
    "conversion-rounds-ties-away": {"conversion to e4m3fnuz"},
    "packed-atomic-loses-high-half": {"packed atomic add f16", "packed atomic add bf16"},
    "matrix-unit-swaps-two-lanes": {"matrix instruction fp8"},
    "barrier-lets-a-wave-through": {"barrier"},
    "load-sometimes-flips-a-bit": {"load"},
    "ballot-drops-the-last-lane": {"vote"},
    "shared-bit-stuck-past-32-kib": {"shared memory"},
    "atomic-add-drops-the-last-bit": {"atomic add f32"},
    "widening-flushes-subnormals": {"conversion from e5m2fnuz"},
    "wide-store-loses-its-last-word": {"store"},
}
UNITS = ("f16", "fp8", "fp8 (wgmma)")
SHUFFLE = "shuffle-wrong-past-lane-31"
PAST_LANE_31 = "basic_shuffle:v1:blocks=1,threads=64,width=64"


def chip(folder, defect, name="broken", like="gfx942"):
    """Writes a profile, and gives the options that choose its chip."""
    line = f'defect = "{defect}"' if defect else ""
    (folder / "chip.toml").write_text(f'version = 1\n[arch.{name}]\nlike = "{like}"\n{line}\n')
    return ["--profile", folder / "chip.toml", "--target", f"emu:{name}"]


def run(folder, *options, status=0):
    kcts("run", *options, "--shrink-time", "0", "--out", folder / "out", status=status)
    return records(folder / "out")


@pytest.mark.parametrize(
    ("arch", "not_modelled"),
    [
        ("gfx942", {"matrix instruction f16"}),
        ("gfx1100", set()),
        ("gfx1201", set()),
        ("sm_90", {"vector atomic add", *(f"matrix instruction {unit}" for unit in UNITS)}),
    ],
)
def test_a_sound_chip_passes_all_that_is_modelled(tmp_path, arch, not_modelled):
    _, cases = run(tmp_path, "--tier", "basics", "--target", f"emu:{arch}")
    others = {(c["status"], c["primitive"]) for c in cases if c["status"] != "pass"}
    assert others == {("not-modelled", name) for name in not_modelled}
    assert {c["primitive"] for c in cases} > {"load", "barrier", "vote", "conversion to bf16"}
    assert "matrix instruction f16" in {c["primitive"] for c in cases}


def test_the_cases_fit_a_small_chip(tmp_path):
    options = chip(tmp_path, "")
    with (tmp_path / "chip.toml").open("a") as profile:
        profile.write("max_block_threads = 128\nshared_kib = 1\nmax_grid = [64, 8, 8]\n")
    _, cases = run(tmp_path, "--tier", "basics", *options)
    assert {c["status"] for c in cases} == {"pass", "not-modelled"}
    assert {c["primitive"] for c in cases} > {"shared memory", "atomic in shared memory"}


@pytest.mark.parametrize("defect", BROKEN)
def test_the_only_causes_are_the_broken_primitives(tmp_path, defect):
    options = ["--tier", "basics,smoke", *chip(tmp_path, defect), "--shrink-time", 0]
    done = subprocess.run(
        [KCTS, "run", *map(str, options), "--out", tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 1
    causes = re.findall(r"^FAIL  (.*) on emu:broken.*: ([\w-]+), \d+ cases$", done.stdout, re.M)
    assert set(causes) == {(f"the primitive '{name}'", "wrong-value") for name in BROKEN[defect]}
    # Standard error has 6 more, and others only if the machine is slow.
    assert len(done.stdout.splitlines()) <= 25 - 6
    assert defect not in json.dumps(records(tmp_path)).replace(str(tmp_path), "")


def test_a_report_on_both_tiers_puts_an_ops_failures_down_to_the_primitive(tmp_path):
    options = [*chip(tmp_path, SHUFFLE), "--shrink-time", 0]
    kcts("run", *options, "--tier", "basics", "--out", tmp_path / "basics", status=1)
    kcts("run", *options, "--op", "subwarp_reduce", "--out", tmp_path / "smoke", status=1)
    report = ["report", tmp_path / "smoke", tmp_path / "basics", "--out", tmp_path / "junit.xml"]
    assert re.match(r"FAIL  the primitive 'shuffle' .* cause 1 of 1", kcts(*report, status=1))
    assert "use what failed the basics: shuffle" in (tmp_path / "junit.xml").read_text()


def test_a_failing_op_names_the_primitives_that_it_uses(tmp_path):
    options = ["--op", "quantize_rowwise", "--cases", "20"]
    _, cases = run(tmp_path, *options, *chip(tmp_path, "conversion-rounds-ties-away"), status=1)
    failures = [c for c in cases if c["status"] == "fail"]
    assert all({"conversion to e4m3fnuz", "shuffle"} < set(c["uses"]) for c in failures)
    assert not any("primitive" in c for c in cases)


def test_a_flipped_bit_comes_and_goes(tmp_path):
    case = "basic_load:v1:count=20000,threads=64,width=4"
    corpus = tmp_path / "corpus.txt"
    corpus.write_text("".join(f"{case},seed={seed}\n" for seed in range(1, 41)))
    options = [
        "--op",
        "basic_load",
        "--corpus",
        corpus,
        *chip(tmp_path, "load-sometimes-flips-a-bit"),
    ]
    first, second = (run(tmp_path, *options, status=1)[1] for _ in range(2))
    assert {c["status"] for c in first} == {"pass", "fail"}
    assert {c["case"] for c in first if c["status"] == "pass"} != {
        c["case"] for c in second if c["status"] == "pass"
    }


def test_a_case_replays_shrinks_and_is_waived(tmp_path):
    options = chip(tmp_path, SHUFFLE)
    kcts("replay", PAST_LANE_31, "--target", "emu:gfx942")
    kcts("replay", PAST_LANE_31, *options, status=1)
    only = ["--tier", "basics", "--op", "basic_shuffle", "--op", "basic_arguments", *options]
    assert "basic_shuffle:v1:blocks=1,threads=33" in kcts("run", *only, status=1)
    waiver = (
        '[[waive]]\nop = "basic_shuffle"\nkind = "wrong-value"\nreason = "the first stepping"\n'
    )
    assert "xfail" in kcts("run", *only, *expectations(tmp_path, waiver))


def test_a_run_without_the_broken_feature_passes(tmp_path):
    options = ["--tier", "basics", *chip(tmp_path, "matrix-unit-swaps-two-lanes")]
    _, cases = run(tmp_path, *options, "--without", "fp8-mfma")
    declined = {c["primitive"] for c in cases if c["status"] == "unsupported"}
    assert declined == {"matrix instruction fp8"}


def test_a_case_that_the_chip_lacks_is_unsupported():
    assert "more than a wave" in kcts("replay", PAST_LANE_31, "--target", "emu:sm_90", status=3)


def test_bringup_starts_with_the_basics_and_no_other_tier_has_them(tmp_path):
    options = ["--target", "emu:gfx942", "--op", "b*_[cs][oe][pl]*", "--cases", "1"]
    options += ["--max-bytes", "1", "--jobs", "1"]
    _, cases = run(tmp_path, "--tier", "bringup", *options)
    is_basic = [c["case"].startswith("basic_") for c in cases]
    assert is_basic == sorted(is_basic, reverse=True)
    assert set(is_basic) == {True, False}
    header, cases = run(tmp_path, "--tier", "gate", *options)
    assert "basic_" not in json.dumps([header, cases])
    assert "basic_" not in kcts("list", "ops")
    assert "--tier basics" in kcts("run", "--op", "basic_vote", "--target", "cpu", status=2)


def test_another_implementation_has_no_basics(tmp_path):
    options = python_cast(tmp_path / "cast.py")
    assert "has no primitives" in kcts("run", "--tier", "basics", *options, status=2)
    bringup = ["--tier", "bringup", "--cases", "1", "--max-bytes", "1", "--verbose"]
    assert "basic_" not in kcts("run", *bringup, *options)


@pytest.mark.parametrize(
    ("profile", "message"),
    [
        (("shuffle-wrong-past-lane-32",), SHUFFLE),
        ((SHUFFLE, "gfx942"), "a name of its own"),
        ((SHUFFLE, "MI300X"), "a name of its own"),
        ((SHUFFLE, "broken", "sm_90"), "needs a chip with a wave of 64"),
    ],
)
def test_a_bad_defect_is_refused(tmp_path, profile, message):
    assert message in kcts("run", *chip(tmp_path, *profile), status=2)


def test_a_defect_changes_the_plan(tmp_path):
    options = ["--tier", "basics", "--op", "basic_arguments"]
    plans = {
        run(tmp_path, *options, *chip(tmp_path, defect))[0]["plan"] for defect in ("", SHUFFLE)
    }
    assert len(plans) == 2
