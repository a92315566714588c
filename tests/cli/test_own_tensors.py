"""`kcts eval` and `kcts check` on a user's files."""

import contextlib
import json
import os
import resource
import signal
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from harness import KCTS, NUMPY, assert_same_bits, bits, check, evaluate, kcts, load, save

X = np.random.default_rng(0).normal(size=(6, 70)).astype(np.float32)
INDEX_ADD = {"dst": X, "index": np.array([1, 1, 4]), "src": X[:3]}
KEYED = {"values": X[0], "lengths": np.array([30, 40]), "indices": np.array([1])}
JAGGED = {"values": X, "offsets": np.array([0, 2, 6])}


def with_header(path, change):
    """Rewrites the text of a file's header."""
    content = Path(path).read_bytes()
    (length,) = struct.unpack_from("<Q", content)
    text = change(content[8 : 8 + length].decode()).encode()
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + content[8 + length :])
    return path


def with_metadata(path, **metadata):
    return with_header(path, lambda text: json.dumps(json.loads(text) | {"__metadata__": metadata}))


def dump(case, folder):
    kcts("replay", case, "--target", "cpu", "--dump", folder)
    return folder / "inputs.safetensors", folder / "actual.safetensors"


def test_a_dump_is_judged_by_its_own_attributes(tmp_path):
    case = "cast:v1:rows=8,cols=64,to=e4m3fn,saturation=none,fill=huge"
    given, got = dump(case, tmp_path)
    assert "saturation=none" in kcts("check", "cast", "--in", given, "--got", got)
    kcts("check", "cast", "to=float8_e4m3fn", "--in", given, "--got", got)
    plain = save(tmp_path / "plain", load(given))
    kcts("check", "cast", "to=e4m3fn", "--in", plain, "--got", got)

    kcts("eval", "cast", "--in", given, "--out", tmp_path / "out")
    assert_same_bits(load(tmp_path / "out")["y"], load(got)["y"])
    kcts("check", "cast", "--in", plain, "--got", tmp_path / "out")


def test_a_dump_that_asks_for_f32_sums_fails_sums_in_bf16(tmp_path):
    inputs = {
        "dst": np.zeros((4, 64), NUMPY["bf16"]),
        "index": np.arange(64) % 4,
        "src": np.random.default_rng(0).normal(size=(64, 64)).astype(NUMPY["bf16"]),
    }
    out = inputs["dst"].copy()
    np.add.at(out, inputs["index"], inputs["src"])
    given = save(tmp_path / "in", inputs)
    command = ["check", "index_add", "--in", given, "--got", save(tmp_path / "got", {"out": out})]
    kcts(*command)
    with_metadata(given, case="index_add:v1:accumulate=f32", kcts_format_version="1")
    assert "wrong-value" in kcts(*command, status=1)


def test_statements_that_conflict_are_refused(tmp_path):
    given, got = dump("quantize_rowwise:v1:rows=2,cols=9,fill=normal", tmp_path / "a")
    _, other = dump("quantize_rowwise:v1:rows=2,cols=9,fill=normal,seed=1", tmp_path / "b")
    plain, out = save(tmp_path / "plain", load(given)), tmp_path / "out"
    kcts("eval", "quantize_rowwise", "recipe=divide", "--in", plain, "--out", out)
    for command in [
        ["check", "quantize_rowwise", "recipe=divide", "--in", given, "--got", got],
        ["eval", "quantize_rowwise", "recipe=divide", "--in", given, "--out", out],
        ["check", "quantize_rowwise", "--in", given, "--got", other],
        ["check", "quantize_rowwise", "--in", given, "--got", out],
        ["check", "quantize_rowwise", "recipe=multiply", "--in", plain, "--got", out],
        ["eval", "quantize_mx", "--in", given, "--out", out],
        ["check", "quantize_blockwise", "--in", plain, "--got", got],
        ["check", "quantize_blockwise", "--in", plain, "--got", out],
    ]:
        assert "conflicts with" in kcts(*command, status=2)


def test_inline_inputs_come_from_metadata_and_agree_with_tensors(tmp_path):
    given, out = save(tmp_path / "in", JAGGED), tmp_path / "out"
    command = ["jagged_to_padded_dense", "--in", given]
    kcts("eval", *command, "max_lengths=3", "--out", out)
    assert "max_lengths=3" in kcts("check", *command, "--got", out)
    save(given, JAGGED | {"max_lengths": np.array([4], np.int32)})
    assert "conflicts with max_lengths=3" in kcts("check", *command, "--got", out, status=2)
    assert "conflicts" in kcts("eval", *command, "max_lengths=5", "--out", out, status=2)
    kcts("eval", *command, "max_lengths=4", "--out", out)


def test_one_ops_outputs_are_anothers_inputs(tmp_path):
    given, got = dump("quantize_mx:v1:rows=2,cols=64,format=e5m2,fill=normal", tmp_path)
    kcts("eval", "quantize_mx", "--in", given, "--out", tmp_path / "q")
    for quantized in (got, tmp_path / "q"):
        kcts("eval", "dequantize_mx", "--in", quantized, "--out", tmp_path / "y")
        np.testing.assert_allclose(load(tmp_path / "y")["y"], load(given)["x"], rtol=0.15)


def test_other_programs_metadata_is_left_alone(tmp_path):
    given = with_metadata(save(tmp_path / "in", {"x": X}), case="layer 3", op="aten::to")
    kcts("eval", "cast", "to=f16", "--in", given, "--out", tmp_path / "out")
    assert_same_bits(load(tmp_path / "out")["y"], X.astype(np.float16))


def test_nothing_judged_is_no_pass():
    inputs = {"a": X, "b": X.T[None].copy(), "offsets": np.array([0])}
    out = np.full((6, 6), np.nan, np.float32)
    assert "no value was judged" in check("grouped_mm", inputs, {"out": out}, status=3)
    check("cast", {"x": X[:0]}, {"y": X[:0].astype(np.float16)}, to="f16", status=3)


@pytest.mark.parametrize(
    ("op", "inputs", "extra", "message"),
    [
        ("keyed_jagged_index_select", KEYED, {"weights": np.ones(70)}, "'weights' has type F64"),
        ("keyed_jagged_index_select", KEYED, {"weight": X[0]}, "'weight'"),
        ("index_add", INDEX_ADD, {"alpha": np.float32([2])}, "'alpha'"),
        ("index_add", INDEX_ADD, {"dim": np.array(1)}, "'dim' is an attribute"),
        ("jagged_to_padded_dense", JAGGED, {"x_offsets": np.array([0, 6])}, "'x_offsets'"),
        ("jagged_to_padded_dense", JAGGED, {"offsets.0": np.array([0, 6])}, "'offsets.0'"),
        ("quantize_rowwise", {"x": X}, {"scale_ub": np.float32([1])}, "'scale_ub'"),
    ],
)
def test_no_tensor_is_ignored(op, inputs, extra, message, tmp_path):
    outputs = evaluate(op, inputs)
    assert message in check(op, inputs | extra, outputs, status=2)
    assert next(iter(extra)) in check(op, inputs, outputs | extra, status=2)
    given = save(tmp_path / "in", inputs | extra)
    assert message in kcts("eval", op, "--in", given, "--out", tmp_path / "out", status=2)


def test_no_output_goes_unjudged(tmp_path):
    right = evaluate("quantize_blockwise", {"x": X})
    misspelt = {name.replace("_t", "_T"): tensor for name, tensor in right.items()}
    assert "'q_T'; did you mean 'q_t'" in check("quantize_blockwise", {"x": X}, misspelt, status=2)
    files = ["--in", save(tmp_path / "in", {"x": X}), "--got", save(tmp_path / "got", right)]
    assert "'q_t'" in kcts("check", "quantize_blockwise", "outputs=plain", *files, status=2)


def test_a_pair_may_be_left_out_unless_both_are_stated(tmp_path):
    right = evaluate("quantize_blockwise", {"x": X})
    given = save(tmp_path / "in", {"x": X})
    got = save(tmp_path / "got", {name: right[name] for name in ("q", "scale_inv")})
    command = ["check", "quantize_blockwise", "--in", given, "--got", got]
    kcts(*command)
    assert "'scale_inv_t' is missing" in kcts(*command, "outputs=both", status=2)
    save(got, right)
    kcts(*command, "outputs=both")


def test_two_tensors_of_one_name_are_refused(tmp_path):
    given = with_header(save(tmp_path / "in", {"x": X, "z": -X}), lambda t: t.replace('"z"', '"x"'))
    command = ["eval", "cast", "to=f16", "--in", given, "--out", tmp_path / "out"]
    assert "two tensors named 'x'" in kcts(*command, status=2)


def test_one_file_may_hold_inputs_and_outputs(tmp_path):
    both = INDEX_ADD | evaluate("index_add", INDEX_ADD)
    path = save(tmp_path / "both", both)
    kcts("check", "index_add", "--in", path, "--got", path)
    kcts("eval", "index_add", "--in", path, "--out", tmp_path / "out")
    check("index_add", INDEX_ADD, both)
    check("index_add", both, {"out": X}, status=1)
    assert "'src'" in check("index_add", INDEX_ADD, both | {"src": X[3:]}, status=2)


@pytest.mark.parametrize(
    ("op", "attributes"),
    [
        ("cast", {"to": "e5m2fnuz"}),
        ("quantize_rowwise", {"format": "e4m3fnuz"}),
        ("quantize_blockwise", {"format": "e5m2", "outputs": "transposed"}),
        ("quantize_mx", {"format": "e2m1"}),
    ],
)
def test_outputs_state_their_own_types(op, attributes):
    outputs = evaluate(op, {"x": X}, **attributes)
    assert "from the type of" in check(op, {"x": X}, outputs)
    check(op, {"x": -X}, outputs, status=1)
    other = {next(iter(attributes)): "e4m3fn"}
    assert "must be e4m3fn" in check(op, {"x": X}, outputs, status=2, **other)


def test_mx_tensors_may_be_plain_bytes():
    right = evaluate("quantize_mx", {"x": X}, format="e2m1")
    q, scale = bits(right["q"]), bits(right["scale"])
    as_bytes = {"q": q[:, 0::2] | q[:, 1::2] << 4, "scale": scale[..., None]}
    check("quantize_mx", {"x": X}, as_bytes)
    check("quantize_mx", {"x": X}, as_bytes | {"scale": scale + 1}, status=1)
    check("dequantize_mx", as_bytes, evaluate("dequantize_mx", right, to="bf16"))


@pytest.mark.parametrize("shape", [(6, 1), (1, 6), (1, 6, 1)])
def test_row_scales_may_have_axes_of_size_one(shape):
    right = evaluate("quantize_rowwise", {"x": X})
    scales = right["scale_inv"].reshape(shape)
    check("quantize_rowwise", {"x": X}, right | {"scale_inv": scales})
    check("quantize_rowwise", {"x": X}, right | {"scale_inv": 2 * scales}, status=1)
    check("quantize_rowwise", {"x": X}, right | {"scale_inv": scales.reshape(2, 3)}, status=2)


@pytest.mark.parametrize("groups", [1, 2])
def test_a_products_scales_may_have_axes_of_size_one(groups):
    a = X.astype(NUMPY["e4m3fn"])
    inputs = {"a": a, "b": np.stack([a.T] * groups), "offsets": np.array([2, 6][-groups:])}
    of_a, of_b = X[:, 0], X[:, 1 : 1 + groups].T
    want = evaluate("scaled_grouped_mm", inputs | {"scale_a": of_a, "scale_b": of_b})["out"]
    for scale_a, scale_b in [(of_a[:, None], of_b[:, None]), (of_a[None], of_b[..., None])]:
        got = evaluate("scaled_grouped_mm", inputs | {"scale_a": scale_a, "scale_b": scale_b})
        assert_same_bits(got["out"], want)


def product_without_its_last_term(format):
    random = np.random.default_rng(0)
    a = random.uniform(0.5, 1, (1, 64, 1024)).astype(NUMPY[format])
    b = random.uniform(0.5, 1, (1, 1024, 64)).astype(NUMPY[format])
    ones = np.ones((1, 64), np.float32)
    out = a[..., :-1].astype(float) @ b[:, :-1].astype(float)
    return {"a": a, "b": b, "scale_a": ones, "scale_b": ones}, {"out": out.astype(NUMPY["bf16"])}


def test_with_no_architecture_only_those_with_the_format_count(tmp_path):
    inputs, outputs = product_without_its_last_term("e4m3fnuz")
    files = ["--in", save(tmp_path / "in", inputs), "--got", save(tmp_path / "got", outputs)]
    kcts("check", "scaled_grouped_mm", *files, status=1)


def test_a_profile_of_one_chip_names_it_and_its_differences(tmp_path):
    inputs, _ = product_without_its_last_term("e4m3fn")
    outputs = evaluate("scaled_grouped_mm", inputs)
    files = ["--in", save(tmp_path / "in", inputs), "--got", save(tmp_path / "got", outputs)]
    profile = tmp_path / "chip.toml"
    profile.write_text("version = 1\n[arch.sm_90]\nshared_kib = 32\n")
    report = kcts("check", "scaled_grouped_mm", *files, "--profile", profile)
    assert "as on sm_90" in report
    assert "shared_kib = 32," in report


@pytest.mark.parametrize(("arch", "meant"), [("MI300X", "gfx942"), ("sm_999", "sm_999")])
def test_architectures_go_by_any_name(arch, meant):
    outputs = evaluate("index_add", INDEX_ADD)
    assert f"as on {meant}:" in check("index_add", INDEX_ADD, outputs, arch)


@pytest.mark.parametrize("threads", [2, 1000])
def test_running_out_of_memory_exits_3(threads, tmp_path):
    """The index is sorted inside a parallel loop, which takes 16 bytes for each of its elements."""
    count = 1 << 24
    inputs = {
        "dst": np.zeros(1 << 17, np.float16),
        "index": np.zeros(count, np.int32),
        "src": np.zeros(count, np.float16),
        "out": np.zeros(1 << 17, np.float16),
    }
    given = save(tmp_path / "in", inputs)
    limited = {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (20 * count, 20 * count)),
        "env": os.environ | {"OMP_NUM_THREADS": str(threads)},
    }
    for name, *rest in [["check", "--got", given], ["eval", "--out", tmp_path / "out"]]:
        report = kcts(name, "scatter_add", "--in", given, *rest, status=3, **limited)
        assert "out of memory" in report
    assert os.listdir(tmp_path) == ["in"]


def test_time_is_linear_in_members(tmp_path):
    def seconds(members):
        parts = {"input": X[:2, :2], "indices": np.array([1])}
        inputs = {f"{name}.{i}": part for i in range(members) for name, part in parts.items()}
        command = ["group_index_select", "--in", save(tmp_path / "in", inputs)]
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        kcts("eval", *command, "--out", tmp_path / "out")
        kcts("check", *command, "--got", tmp_path / "out")
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before

    assert seconds(8000) < 3 * 16 * seconds(500)


def has_written_to(process, folder):
    for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if descriptor.readlink().parent == folder and descriptor.stat().st_size > 0:
                return True
    return False


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_eval_leaves_only_the_old_output(how, tmp_path):
    (folder := tmp_path / "results").mkdir()
    (folder / "out").write_text("an earlier result")
    files = ["--in", save(tmp_path / "in", JAGGED), "--out", folder / "out"]
    with subprocess.Popen(
        [KCTS, "eval", "jagged_to_padded_dense", "max_lengths=2000000", *files],
        preexec_fn=lambda: signal.signal(how, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not has_written_to(process, folder):
            time.sleep(0.001)
        process.send_signal(how)
    assert process.returncode == -how
    assert {p.name: p.read_text() for p in folder.iterdir()} == {"out": "an earlier result"}


def test_eval_does_not_write_over_a_profile(tmp_path):
    profile = tmp_path / "chip.toml"
    profile.write_text("version = 1\n[arch.gfx950]\nwave = 64\n")
    files = ["--in", save(tmp_path / "in", {"x": X}), "--profile", profile, "--out", profile]
    assert "would be lost" in kcts("eval", "cast", "to=f16", *files, status=2)
