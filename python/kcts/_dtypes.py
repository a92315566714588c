"""What DLPack, NumPy and PyTorch call kcts's types."""

from typing import Any

import ml_dtypes
import numpy as np

from kcts import _abi

# The code, the bits and the lanes.
DLPACK_TYPES = {
    "f32": (_abi.kDLFloat, 32, 1),
    "f16": (_abi.kDLFloat, 16, 1),
    "bf16": (_abi.kDLBfloat, 16, 1),
    "e4m3fn": (_abi.KCTS_DL_E4M3FN, 8, 1),
    "e4m3fnuz": (_abi.KCTS_DL_E4M3FNUZ, 8, 1),
    "e5m2": (_abi.KCTS_DL_E5M2, 8, 1),
    "e5m2fnuz": (_abi.KCTS_DL_E5M2FNUZ, 8, 1),
    "e8m0": (_abi.KCTS_DL_E8M0, 8, 1),
    "e2m1": (_abi.KCTS_DL_E2M1, 4, 2),
    "i32": (_abi.kDLInt, 32, 1),
    "i64": (_abi.kDLInt, 64, 1),
    "u8": (_abi.kDLUInt, 8, 1),
}

LIBRARY_NAMES = {
    "f32": "float32",
    "f16": "float16",
    "bf16": "bfloat16",
    "e4m3fn": "float8_e4m3fn",
    "e4m3fnuz": "float8_e4m3fnuz",
    "e5m2": "float8_e5m2",
    "e5m2fnuz": "float8_e5m2fnuz",
    "e8m0": "float8_e8m0fnu",
    "e2m1": "float4_e2m1fn",
    "i32": "int32",
    "i64": "int64",
    "u8": "uint8",
}
_OWN_NAMES = {spelling: name for name, spelling in LIBRARY_NAMES.items()}


def numpy_dtype(name: str) -> np.dtype[Any]:
    spelling = LIBRARY_NAMES[name]
    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, spelling, spelling))
    return dtype


def torch_dtype(name: str) -> Any:
    import torch

    return getattr(torch, LIBRARY_NAMES[name] + ("_x2" if name == "e2m1" else ""))


def name_of_dlpack(dtype: _abi.DLDataType) -> str:
    fields = (dtype.code, dtype.bits, dtype.lanes)
    return next(name for name, known in DLPACK_TYPES.items() if known == fields)


def words_of_dlpack(dtype: _abi.DLDataType) -> np.dtype[Any]:
    """The integer type of the same width."""
    return np.dtype(f"int{dtype.bits * dtype.lanes}")


def name_of(dtype: Any) -> str | None:
    """The name of a NumPy or PyTorch type, if an op takes it."""
    spelling = str(getattr(dtype, "__name__", dtype)).removeprefix("torch.").removesuffix("_x2")
    return _OWN_NAMES.get(spelling)
