"""The probe, its profiles, and the models of matrix units that they drive."""

import re

import numpy as np
import pytest
import tomllib

from harness import NUMPY, bits, check, kcts, load, save

EMULATED = re.findall(r"^emu:(\w+)", kcts("list", "targets"), re.M)
UNKNOWN_UNITS = {"gfx950": 2, "gfx1100": 1, "gfx1201": 2, "gfx1250": 2}


def unit(block, alignment_bits, sum_bits, rounding, order, flushes_subnormals):
    return dict(locals())


INVENTED = {
    "wide": {
        "vendor": "nvidia",
        "wave": 64,
        "shared_kib": 83,
        "shared_kib_without_opt_in": 21,
        "max_block_threads": 768,
        "max_block": [768, 300, 17],
        "max_grid": [5000011, 70001, 999],
        "fp8": "fnuz",
        "fp8_saturates": False,
        "fp8_mfma": False,
        "packed_atomic_f16": False,
        "packed_atomic_bf16": True,
        "atomics_flush_subnormals": False,
        "accumulator": {
            "fp8": unit(24, 17, 15, "nearest_even", "together", True),
            "b16": unit(4, 21, 22, "toward_zero", "sum_last", False),
        },
    },
    "matrix": {
        "vendor": "amd",
        "wave": 64,
        "shared_kib": 96,
        "shared_kib_without_opt_in": 96,
        "max_block_threads": 1024,
        "max_block": [1024, 1024, 64],
        "max_grid": [16777216, 65535, 65535],
        "max_threads_per_dimension": 2**30 - 1,
        "fp8": "ocp",
        "fp8_saturates": True,
        "fp8_mfma": True,
        "packed_atomic_f16": True,
        "packed_atomic_bf16": False,
        "atomics_flush_subnormals": True,
        "accumulator": {
            "fp8": unit(8, 14, 12, "toward_zero", "halves", False),
            "b16": unit(32, 27, 23, "nearest_even", "together", False),
        },
    },
}


def toml_text(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml_text(entry)}" for key, entry in value.items()) + "}"
    return str(value).lower() if isinstance(value, bool) else repr(value)


def write_profile(path, name):
    lines = [f"{key} = {toml_text(value)}" for key, value in INVENTED[name].items()]
    path.write_text("\n".join(["version = 1", f"[arch.{name}]", *lines, ""]))
    return path


@pytest.mark.parametrize("arch", EMULATED)
def test_it_recovers_each_architecture_of_the_table(arch):
    report = kcts("probe", "--target", f"emu:{arch}")
    # Where the table knows no accumulator, there is only the emulator's stand-in to find.
    assert re.findall("DIFFERS: (.*)", report) == ["the table has nothing"] * UNKNOWN_UNITS.get(
        arch, 0
    )
    assert "not found" not in report


@pytest.mark.parametrize("name", INVENTED)
def test_it_recovers_an_invented_one(name, tmp_path):
    given = write_profile(tmp_path / "given.toml", name)
    report = kcts(
        "probe", "--target", f"emu:{name}", "--profile", given, "--out", tmp_path / "found.toml"
    )
    assert "not in the built-in table" in report
    assert tomllib.loads((tmp_path / "found.toml").read_text())["arch"] == {name: INVENTED[name]}
    kcts(
        "run",
        "--target",
        f"emu:{name}",
        "--profile",
        tmp_path / "found.toml",
        "--op",
        "scaled_grouped_mm",
    )


def test_it_shows_where_a_chip_is_not_as_the_table_says(tmp_path):
    (tmp_path / "odd.toml").write_text("version = 1\n[arch.sm_90]\nshared_kib = 100\n")
    report = kcts("probe", "--target", "emu:sm_90", "--profile", tmp_path / "odd.toml")
    assert re.search(r"shared_kib +100\n +DIFFERS: the table has 227\n", report)
    assert "\n1 of " in report
    assert re.search("grid.y of 65536: refused", report)


@pytest.mark.parametrize(
    ("arch", "formats"),
    [
        ("gfx942", "e4m3fnuz"),
        ("gfx942", "e5m2fnuz,mixed=true"),
        ("matrix", "e4m3fn"),
        ("matrix", "e5m2"),
    ],
)
@pytest.mark.parametrize(
    "data",
    [
        "groups=9/0/20,n=17,k=300,fill=positive",
        "groups=200/77,m=9,n=8,layout=2d2d,fill=wide",
        "groups=5,n=9,k=70,fill=spiked",
    ],
)
def test_the_model_gives_the_bits_of_the_emulated_instruction(arch, formats, data, tmp_path):
    profile = ["--profile", write_profile(tmp_path / "profile.toml", "matrix")]
    case = f"scaled_grouped_mm:v1:{data},format={formats},scales=factors"
    kcts("replay", case, "--target", f"emu:{arch}", *profile, "--dump", tmp_path)
    given = ["scaled_grouped_mm", "--in", tmp_path / "inputs.safetensors", "--arch", arch, *profile]
    kcts("eval", *given, "--out", tmp_path / "predicted")
    got, predicted = (load(tmp_path / name)["out"] for name in ("actual.safetensors", "predicted"))
    np.testing.assert_array_equal(got.astype(np.float32), predicted.astype(np.float32))
    assert f"bit-identical to the model of {arch}" in kcts(
        "check", *given, "--got", tmp_path / "actual.safetensors"
    )


def ones(k):
    """One sum of 256 x 256 and then k - 1 ones, which are below Hopper's 13 bits."""
    line = np.array([256] + [1] * (k - 1), np.float32).astype(NUMPY["e4m3fn"])
    scale = np.ones((1, 1), np.float32)
    return {
        "a": line.reshape(1, 1, k),
        "b": line.reshape(1, k, 1),
        "scale_a": scale,
        "scale_b": scale,
    }


@pytest.mark.parametrize(
    ("arch", "mode", "lost"),
    [("sm_90", "fast", 4223), ("sm_90", "precise", 127), ("sm_100", "fast", 0)],
)
def test_terms_below_the_alignment_are_lost(arch, mode, lost, tmp_path):
    command = ["eval", "scaled_grouped_mm", f"accumulate={mode}", "--arch", arch]
    kcts(*command, "--in", save(tmp_path / "in", ones(4224)), "--out", tmp_path / "out")
    assert bits(load(tmp_path / "out")["out"]) == bits(np.array(65536 + 4223 - lost, NUMPY["bf16"]))


def test_check_tells_the_hardwares_rounding_from_a_bug():
    def verdict(value, mode, status):
        out = {"out": np.full((1, 1, 1), value, NUMPY["bf16"])}
        return check("scaled_grouped_mm", ones(4224), out, "sm_90", status, accumulate=mode)

    assert "sm_90's matrix unit, never promoted" in verdict(65536, "fast", 0)
    assert "sm_90's matrix unit, never promoted" in verdict(65536, "precise", 1)
    assert "no model" in verdict(256, "fast", 1)


@pytest.mark.parametrize(
    ("arch", "message"), [("gfx950", "is unknown"), ("gfx942", "no matrix unit for e4m3fn")]
)
def test_there_is_no_prediction_without_a_model(arch, message, tmp_path):
    files = ["--in", save(tmp_path / "in", ones(3)), "--out", tmp_path / "out"]
    assert message in kcts("eval", "scaled_grouped_mm", *files, "--arch", arch, status=2)
