"""Bad input exits 2, with the cause and the nearest right name."""

import shlex

import numpy as np
import pytest

from harness import NUMPY, kcts, save


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("runn", "did you mean 'run'"),
        ("run --teir gate", "did you mean '--tier'"),
        ("run --tier gaet", "did you mean 'gate'"),
        ("run --op csat", "did you mean 'cast'"),
        ("run --op gemv", "did you mean 'fp8_gemv'"),
        ("run --warmup=1m", "did you mean '--warm-up'"),
        ("run --op 'nothing*'", "no op matches"),
        ("run --target emu:gfx924", "did you mean 'emu:gfx942'"),
        ("run --target cuda:x", "must be a whole number"),
        ("run --target cpu --impl faulty:ties-awey", "did you mean 'faulty:ties-away'"),
        ("run --target cpu --impl ./absent.so", "does not exist"),
        ("run --shard 2/2", "shards count from 0"),
        ("run --seed -1", "must not be negative"),
        ("run --expect absent.toml", "cannot read absent.toml"),
        ("list opps", "did you mean 'ops'"),
        ("audit --target cuda:0", "run only on emu:ARCH"),
        ("replay cast:rows=1", "is not a case"),
        ("replay cast:v2:rows=1", "reads only v1"),
        ("replay cats:v1:rows=1", "did you mean 'cast'"),
        ("replay cast:v1:rows=1,colls=2,to=f16", "did you mean 'cols'"),
        ("replay cast:v1:rows=1,rows=2,to=f16", "given twice"),
        ("replay cast:v1:rows=1,to=e4m3", "did you mean 'e4m3fn'"),
        ("replay cast:v1:rows=1,cols", "expected key=value"),
        ("replay cast:v1:rows=-1,to=f16", "must not be negative"),
        ("replay cast:v1:rows=9999999999,cols=9999999999,to=f16", "limit of 2^40"),
        ("replay cast:v1:to=f32", "two different types"),
    ],
)
def test_command_line(command, message):
    assert message in kcts(*shlex.split(command), status=2)


@pytest.mark.parametrize(
    "command",
    [
        "eval attention --in a --out b",
        "run --op scatter_max",
        "run --op broadcast",
        "run --target emu:sm_35",
        "run --tier fast",
        "run --colour",
        "run --target cpu --impl faulty:slow",
        "test",
    ],
)
def test_a_name_that_is_near_none_gets_no_guess(command):
    report = kcts(*command.split(), status=2)
    assert "did you mean" not in report
    assert "known: " in report


GEMM = {
    "a": np.ones((4, 2), NUMPY["e4m3fn"]),
    "b": np.ones((2, 2, 3), NUMPY["e4m3fn"]),
    "scale_a": np.ones(4, np.float32),
    "scale_b": np.ones((2, 3), np.float32),
    "offsets": np.array([1, 4], np.int32),
}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scale_b": None}, "'scale_b' is missing"),
        ({"scale_a": np.ones(5, np.float32)}, "'scale_a' has shape [5]"),
        ({"a": np.ones((4, 2), np.float32)}, "'a' has type f32"),
        ({"a": np.ones((4, 2))}, "'a' has type F64"),
        ({"b": np.ones((2, 2, 3), NUMPY["e4m3fnuz"])}, "both must be OCP, or both FNUZ"),
        ({"offsets": np.array([3, 2], np.int32)}, "offsets[1] = 2 falls below 3"),
        ({"offsets": np.array([3, 5], np.int32)}, "offsets[1] = 5 overruns"),
    ],
)
def test_tensors(change, message, tmp_path):
    given = save(tmp_path / "in", {k: v for k, v in (GEMM | change).items() if v is not None})
    output = tmp_path / "out"
    output.write_text("an earlier result")
    assert message in kcts("eval", "scaled_grouped_mm", "--in", given, "--out", output, status=2)
    assert output.read_text() == "an earlier result"


def test_a_file_cut_off_anywhere(tmp_path):
    whole = save(tmp_path / "whole", GEMM).read_bytes()
    for length in [*range(0, len(whole), 23), len(whole) - 1]:
        (tmp_path / "cut").write_bytes(whole[:length])
        files = ["--in", tmp_path / "cut", "--out", tmp_path / "out"]
        assert "cut off" in kcts("eval", "scaled_grouped_mm", *files, status=2)


def test_eval_and_check(tmp_path):
    given = save(tmp_path / "in", GEMM)
    command = ["scaled_grouped_mm", "--in", given]
    assert "would be lost" in kcts("eval", *command, "--out", given, status=2)
    misspelt = kcts("eval", *command, "acumulate=fast", "--out", tmp_path / "out", status=2)
    assert "did you mean 'accumulate'" in misspelt
    assert "'out' is missing" in kcts("check", *command, "--got", given, status=2)
    got = save(tmp_path / "got", {"out": np.ones((3, 4), NUMPY["bf16"])})
    assert "must have [4,3]" in kcts("check", *command, "--got", got, status=2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[arch.x]", "version = 1"),
        ("version = 1\n[arch.x", ":2:"),
        ('version = 1\n[arch.x]\nlike = "gfx942"\nwaev = 32', "did you mean 'wave'"),
        ('version = 1\n[arch.x]\nlike = "gfx942"\nwave = 48', "32 or 64"),
        ('version = 1\n[arch.x]\nvendor = "amd"', "'wave' is missing"),
    ],
)
def test_architecture_files(text, message, tmp_path):
    (tmp_path / "arch.toml").write_text(text)
    assert message in kcts("list", "targets", "--arch-file", tmp_path / "arch.toml", status=2)


@pytest.mark.parametrize("form", ["[{}]", "[[{}]]", "{} = 1", "x = {{ {} = 1 }}"])
@pytest.mark.parametrize("part", ["a", '"=,#"', " ']' "])
def test_a_key_of_very_many_parts(form, part, tmp_path):
    strings = 's = """\n\\""" "a""""\n' + "t = '\\' # it's\n"
    key = ".".join([part] * 200_000)
    (tmp_path / "deep.toml").write_text(f"version = 1\n{strings}{form.format(key)}")
    report = kcts("run", "--op", "cast", "--expect", tmp_path / "deep.toml", status=2)
    assert "deep.toml:5: a key is past the limit" in report


def test_dots_outside_keys_have_no_limit(tmp_path):
    dots = "a." * 1000
    (tmp_path / "arch.toml").write_text(f'version = 1 # {dots}\n[arch.x]\nlike = "{dots}"')
    report = kcts("list", "targets", "--profile", tmp_path / "arch.toml", status=2)
    assert "unknown" in report
