"""Runs the kcts under test, and moves NumPy arrays in and out of it."""

import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import ml_dtypes
import numpy as np
import safetensors

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("KCTS_BUILD", ROOT / "build"))
KCTS = BUILD / "kcts"
CMAKE_CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M))

# Tests name the smallest case, which a busy machine may not reach in the usual minute.
os.environ["KCTS_SHRINK_TIME"] = "10m"
# They edit implementations within the second, which a cached compilation would hide.
os.environ["PYTHONDONTWRITEBYTECODE"] = "1"

TYPES = {
    "f32": ("F32", np.float32),
    "f16": ("F16", np.float16),
    "bf16": ("BF16", ml_dtypes.bfloat16),
    "e4m3fn": ("F8_E4M3", ml_dtypes.float8_e4m3fn),
    "e5m2": ("F8_E5M2", ml_dtypes.float8_e5m2),
    "e4m3fnuz": ("F8_E4M3FNUZ", ml_dtypes.float8_e4m3fnuz),
    "e5m2fnuz": ("F8_E5M2FNUZ", ml_dtypes.float8_e5m2fnuz),
    "e8m0": ("F8_E8M0", ml_dtypes.float8_e8m0fnu),
    "e2m1": ("F4", ml_dtypes.float4_e2m1fn),
    "i32": ("I32", np.int32),
    "i64": ("I64", np.int64),
    "u8": ("U8", np.uint8),
    "f64": ("F64", np.float64),
}
NUMPY = {name: np.dtype(dtype) for name, (_, dtype) in TYPES.items()}
STORED = {stored: np.dtype(dtype) for stored, dtype in TYPES.values()}
FP8 = ["e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz"]


def kcts(*arguments, status=0, **options):
    """The command's output, both streams together. Fails the test on another exit status."""
    done = subprocess.run(
        [KCTS, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        **options,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


TROUBLED = ["run", "--target", "cpu", "--impl", BUILD / "tests/libtroubled_plugin.so"]


def troubled(trouble, *arguments, status):
    """Runs the plug-in of plugins/troubled.c."""
    return kcts(*TROUBLED, *arguments, status=status, env=os.environ | {"TROUBLE": trouble})


# A right cast, unless `before` declines or `after` spoils it.
CAST_SOURCE = """
import numpy as np
import kcts

@kcts.implements("cast")
def cast(call):
    x, y, to = call.numpy("x"), call.numpy("y"), call.attrs["to"]
    {before}
    y[...] = kcts.reference("cast", x=x, **call.attrs)["y"]
    {after}
"""


def python_cast(path, before="", after="", more=""):
    """Writes an implementation of cast, and gives the options that test it."""
    Path(path).write_text(CAST_SOURCE.format(before=before, after=after) + more)
    return ["--target", "cpu", "--impl", path]


def expectations(folder, *entries):
    (folder / "known.toml").write_text("version = 1\n" + "\n".join(entries))
    return ["--expect", folder / "known.toml"]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def save(path, arrays):
    """Through the package's raw interface, since its NumPy one cannot pack e2m1."""
    specs, memory = {}, []
    for name, array in arrays.items():
        dtype, data = array.dtype.name, np.array(array, order="C")
        if array.dtype == NUMPY["e2m1"]:
            dtype, data = f"{dtype}_x2", bits(data)[..., 0::2] | bits(data)[..., 1::2] << 4
        memory.append(data)
        specs[name] = safetensors.TensorSpec(
            dtype=dtype, shape=data.shape, data_ptr=data.ctypes.data, data_len=data.nbytes
        )
    Path(path).write_bytes(safetensors.serialize(specs))
    return path


def load(path):
    """Likewise: the NumPy interface reads no FP8 type."""
    arrays = {}
    for name, entry in sorted(safetensors.deserialize(Path(path).read_bytes())):
        raw = np.frombuffer(entry["data"], np.uint8)
        if entry["dtype"] == "F4":
            raw = np.stack([raw & 15, raw >> 4], axis=-1).reshape(-1)
        arrays[name] = raw.view(STORED[entry["dtype"]]).reshape(entry["shape"])
    return arrays


def words(attributes):
    return [f"{name}={value}" for name, value in attributes.items()]


def evaluate(op, inputs, **attributes):
    """The reference's outputs, by `kcts eval`."""
    with tempfile.TemporaryDirectory() as folder:
        given = save(f"{folder}/in", inputs)
        kcts("eval", op, *words(attributes), "--in", given, "--out", f"{folder}/out")
        return load(f"{folder}/out")


def check(op, inputs, outputs, arch="cpu", status=0, **attributes):
    """What `kcts check` says of these outputs."""
    with tempfile.TemporaryDirectory() as folder:
        files = ["--in", save(f"{folder}/in", inputs), "--got", save(f"{folder}/got", outputs)]
        return kcts("check", op, *words(attributes), *files, "--arch", arch, status=status)


def bits(array):
    return array.view(f"u{array.itemsize}")


def assert_same_bits(got, want):
    """Any NaN stands for any other; the sign of zero counts."""
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    with np.errstate(invalid="ignore"):
        both_nan = np.isnan(got.astype(np.float32)) & np.isnan(want.astype(np.float32))
    np.testing.assert_array_equal(bits(got)[~both_nan], bits(want)[~both_nan])


def records(folder):
    """The header and the cases' records of a results.jsonl."""
    header, *cases = map(json.loads, (Path(folder) / "results.jsonl").read_text().splitlines())
    return header, cases


def verdicts(folder):
    return [(r["target"], r["case"], r["status"], r.get("kind")) for r in records(folder)[1]]
