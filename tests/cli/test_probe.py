"""The probe, its profiles, and the models of matrix units that they drive."""

import re

import numpy as np
import pytest
import tomllib

from harness import NUMPY, bits, check, evaluate, kcts, load, save

EMULATED = re.findall(r"^emu:(\w+)", kcts("list", "targets"), re.M)
UNKNOWN_UNITS = {"gfx950": 2, "gfx1250": 2}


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
INVENTED["radeon"] = INVENTED["matrix"] | {
    "accumulator": {
        "fp8": unit(4, 19, 18, "nearest_even", "floored", False),
        "b16": unit(4, 25, 23, "nearest_even", "complemented", False) | {"exact": False},
    }
}
INVENTED["radeon32"] = INVENTED["radeon"] | {"wave": 32, "fp8_mfma": False, "wmma": "rdna4"}
NARROW = 'accumulator.fp8 = {block=32, alignment_bits=7, sum_bits=7, rounding="toward_zero"}'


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
    assert report.count("NEW: the table has nothing") == UNKNOWN_UNITS.get(arch, 0)
    assert "DIFFERS" not in report
    assert "not found" not in report


@pytest.mark.parametrize("name", INVENTED)
def test_it_recovers_an_invented_one(name, tmp_path):
    given = write_profile(tmp_path / "given.toml", name)
    files = ["--profile", given, "--out", tmp_path / "found.toml"]
    # Each of the others has a unit that keeps fewer bits than any known one.
    report = kcts("probe", "--target", f"emu:{name}", *files, status=int("radeon" not in name))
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
    report = kcts("probe", "--target", "emu:sm_90", "--profile", tmp_path / "odd.toml", status=1)
    assert re.search(r"shared_kib +100\n +DIFFERS: the table has 227\n", report)
    assert "\n1 of " in report
    assert re.search("grid.y of 65536: refused", report)


@pytest.mark.parametrize(
    ("arch", "entry", "complaint"),
    [
        ("gfx950", NARROW, "narrower than all known ones"),
        ("gfx999", f'like = "gfx950"\n{NARROW}', "narrower than all known ones"),
        ("gfx942", "packed_atomic_bf16 = false", "where the built-in table has true"),
        ("sm_100", NARROW.replace("7", "13"), "has { block = 32, alignment_bits = 25"),
        ("gfx950", NARROW.replace("7", "13"), None),
        ("gfx999", 'like = "gfx950"\nshared_kib = 20', None),
    ],
)
def test_a_measurement_is_no_specification(arch, entry, complaint, tmp_path):
    (tmp_path / "chip.toml").write_text(f"version = 1\n[arch.{arch}]\n{entry}\n")
    for given, found in [("chip.toml", "found.toml"), ("found.toml", "again.toml")]:
        files = ["--profile", tmp_path / given, "--out", tmp_path / found]
        report = kcts("probe", "--target", f"emu:{arch}", *files, status=1 if complaint else 0)
        failures = re.findall("^FAIL .*", report, re.M)
        assert any(complaint in line for line in failures) if complaint else not failures


OTHER = '[arch.other]  # mine: über\nlike = "sm_80"\n'
UNIT = 'block = 4, alignment_bits = 24, sum_bits = 23, rounding = "toward_zero"'


@pytest.mark.parametrize(
    "body",
    [
        OTHER,
        OTHER.rstrip(),
        f"[arch.gfx942] # née\nshared_kib = 32 # a guess\nmax_total_threads = 999\n\n{OTHER}",
        f"[arch.'gfx942']\nmax_grid = [ # x\n 7, # y\n 8, 9,\n]\n{OTHER}".replace("\n", "\r\n"),
        f"[arch.gfx942]\naccumulator.b16 = {{ {UNIT} }} # old\n",
        f"[arch.gfx942]\naccumulator = {{ b16 = {{ {UNIT} }} }} # old\n",
        "[arch.gfx942.accumulator.b16] # old\n" + UNIT.replace(", ", "\n") + f"\n{OTHER}",
        "arch.gfx942.wave = 32 # dotted\narch.other.like = 'sm_80'\n",
        "[arch] # all\ngfx942.wave = 32\nother = { like = 'sm_80' }\n",
        "arch = { 'ü' = { like = 'sm_80' }, gfx942 = { wave = 32, max_total_threads = 999 } }\n",
        "arch = {} # none yet\n",
    ],
)
def test_the_probe_loses_nothing_of_a_profile(body, tmp_path):
    before = "# By hand.\nversion = 1\n" + body
    mine, fresh = tmp_path / "mine.toml", tmp_path / "fresh.toml"
    mine.write_bytes(before.encode())
    for path in (mine, fresh):
        kcts("probe", "--target", "emu:gfx942", "--out", path)
    after = mine.read_text()
    expected = tomllib.loads(before)
    entry = expected["arch"].setdefault("gfx942", {})
    entry |= tomllib.loads(fresh.read_text())["arch"]["gfx942"]
    assert tomllib.loads(after) == expected
    for comment in re.findall("#[^\r\n]*", before):
        assert comment in after
    assert ("# Before, arch.gfx942.wave = 32" in after) == ("wave = 32" in before)
    kcts("probe", "--target", "emu:gfx942", "--out", mine)
    assert mine.read_text() == after


def test_a_profile_can_be_its_own_output(tmp_path):
    mine = tmp_path / "mine.toml"
    before = f'version = 1\n{OTHER}[arch.new]\nlike = "gfx942" # for now\n'
    mine.write_text(before)
    kcts("probe", "--target", "emu:new", "--profile", mine, "--out", mine)
    assert set(before.splitlines()) < set(mine.read_text().splitlines())
    assert tomllib.loads(mine.read_text())["arch"]["new"]["wave"] == 64


@pytest.mark.parametrize(
    "content", [b'version = 1\n[[waive]]\nop = "cast"\nreason = "mine"\n', b"notes\n", b"\xff\x00"]
)
def test_the_probe_leaves_other_files_alone(content, tmp_path):
    (tmp_path / "known.toml").write_bytes(content)
    report = kcts("probe", "--target", "emu:gfx942", "--out", tmp_path / "known.toml", status=2)
    assert "is not a profile" in report
    assert (tmp_path / "known.toml").read_bytes() == content


@pytest.mark.parametrize(
    ("arch", "formats"),
    [
        ("gfx942", "e4m3fnuz"),
        ("gfx942", "e5m2fnuz,mixed=true"),
        ("matrix", "e4m3fn"),
        ("matrix", "e5m2"),
        ("radeon", "e5m2"),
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
    invented = arch in INVENTED
    profile = ["--profile", write_profile(tmp_path / "profile.toml", arch)] if invented else []
    case = f"scaled_grouped_mm:v1:{data},format={formats},scales=factors"
    kcts("replay", case, "--target", f"emu:{arch}", *profile, "--dump", tmp_path)
    given = ["scaled_grouped_mm", "--in", tmp_path / "inputs.safetensors", "--arch", arch, *profile]
    kcts("eval", *given, "--out", tmp_path / "predicted")
    got, predicted = (load(tmp_path / name)["out"] for name in ("actual.safetensors", "predicted"))
    np.testing.assert_array_equal(got.astype(np.float32), predicted.astype(np.float32))
    assert "no model" not in kcts("check", *given, "--got", tmp_path / "actual.safetensors")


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


def predicted(op, inputs, arch, tmp_path, *attributes):
    files = ["--in", save(tmp_path / "in", inputs), "--out", tmp_path / "out"]
    kcts("eval", op, *attributes, *files, "--arch", arch)
    return load(tmp_path / "out")


def normal(seed, shape, dtype):
    return np.random.default_rng(seed).standard_normal(shape).astype(NUMPY[dtype])


@pytest.mark.parametrize(
    ("arch", "dtype", "telling"),
    [("gfx942", "e4m3fnuz", False), ("gfx1201", "e4m3fn", False), ("sm_90", "e4m3fn", True)],
)
def test_a_model_is_named_only_where_its_bits_are_its_own(arch, dtype, telling, tmp_path):
    op, scale = "scaled_grouped_mm", np.ones((1, 32), np.float32)
    operands = {"a": normal(1, (1, 32, 256), dtype), "b": normal(2, (1, 256, 32), dtype)}
    inputs = operands | {"scale_a": scale, "scale_b": scale}
    a, b = (operand.astype(np.float32) for operand in operands.values())
    plain = np.cumsum(a[..., None] * b[:, None], axis=2)[:, :, -1].astype(NUMPY["bf16"])
    for outputs in (evaluate(op, inputs), {"out": plain}):
        assert "bit-identical" not in check(op, inputs, outputs, arch)
    report = check(op, inputs, predicted(op, inputs, arch, tmp_path), arch)
    assert (f"bit-identical to the model of {arch}" in report) == telling
    assert "no model" not in report


@pytest.mark.parametrize(
    ("arch", "a", "b", "want"),
    [
        # A term that opposes the sum is one aligned unit too large, even if it is a zero.
        ("gfx1100", [1, -1], [1, 1], -(2**-24)),
        ("gfx1100", [-4, 0, 4, 0], [1, 1, 1, 1], 2**-21),
        ("gfx1100", [4, 0, -4, -0.0], [1, 1, 1, 1], -(2**-21)),
        ("gfx1100", [2**-130], [2**100], 0.0),
        ("gfx1201", [1, -1], [1, 1], 0.0),
        ("gfx1201", [2**-130], [2**100], 2**-30),
        # Alignment rounds down, and the two pairs of a block are added up apart.
        ("gfx1201", [1, -(2**-30), -1, 0], [1, 1, 1, 1], -(2**-24)),
        ("gfx1201", [1, 2**-30, -1, 0], [1, 1, 1, 1], 0.0),
        ("gfx1201", [1, -1, 2**-25, 2**-25], [1, 1, 1, 1], 2**-24),
    ],
)
def test_the_models_of_rdna(arch, a, b, want, tmp_path):
    a, b = (np.array(line, np.float64).astype(NUMPY["bf16"]) for line in (a, b))
    inputs = {"a": a.reshape(1, 1, -1), "b": b.reshape(1, -1, 1)}
    assert predicted("grouped_mm", inputs, arch, tmp_path)["out"].item() == want


@pytest.mark.parametrize(
    ("arch", "message"), [("gfx950", "is unknown"), ("gfx942", "no matrix unit for e4m3fn")]
)
def test_there_is_no_prediction_without_a_model(arch, message, tmp_path):
    files = ["--in", save(tmp_path / "in", ones(3)), "--out", tmp_path / "out"]
    assert message in kcts("eval", "scaled_grouped_mm", *files, "--arch", arch, status=2)
