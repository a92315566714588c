"""Runs instructions on given registers, and packs numbers into them."""

import ml_dtypes
import numpy as np

from amdgpu.driver import CDNA, assemble, lanes_of

SATURATE = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1\n"
TYPES = {
    "f64": np.float64,
    "f32": np.float32,
    "xf32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp8": ml_dtypes.float8_e4m3fn,
    "bf8": ml_dtypes.float8_e5m2,
    "fp6": ml_dtypes.float6_e2m3fn,
    "bf6": ml_dtypes.float6_e3m2fn,
    "fp4": ml_dtypes.float4_e2m1fn,
    "i32": np.int32,
    "i8": np.int8,
    "iu8": np.int8,
    "iu4": ml_dtypes.int4,
}
FNUZ = {"fp8": ml_dtypes.float8_e4m3fnuz, "bf8": ml_dtypes.float8_e5m2fnuz}


def dtype_of(name, chip):
    return np.dtype((TYPES | FNUZ if chip == "gfx942" else TYPES)[name])


def width_of(name):
    return int(name.lstrip("bfipux"))


def codes_of(values, name, chip):
    narrowed = np.asarray(values).astype(dtype_of(name, chip))
    return narrowed.view(f"u{narrowed.itemsize}").astype(np.uint64) & (2 ** width_of(name) - 1)


def values_of(codes, name, chip):
    dtype = dtype_of(name, chip)
    with np.errstate(invalid="ignore"):
        return codes.astype(f"u{dtype.itemsize}").view(dtype).astype(np.float64)


def pack(codes, width):
    """Each lane's codes, from the lowest bit of its first word on."""
    raw = np.ascontiguousarray(codes, np.uint64)[..., None].view(np.uint8)
    bits = np.unpackbits(raw, axis=-1, count=width, bitorder="little").reshape(len(codes), -1)
    bits = np.pad(bits, [(0, 0), (0, -bits.shape[1] % 32)])
    return np.packbits(bits, axis=-1, bitorder="little").view(np.uint32)


def unpack(words, width):
    bits = np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=-1, bitorder="little")
    fields = np.packbits(bits.reshape(len(words), -1, width), axis=-1, bitorder="little")
    return np.pad(fields, [(0, 0), (0, 0), (0, 8 - fields.shape[2])]).view(np.uint64)[..., 0]


def named(first, count, bank="v"):
    return f"{bank}{first}" if count == 1 else f"{bank}[{first}:{first + count - 1}]"


class Kernels:
    """Each body runs between a load and a store of `count` registers from v8 on."""

    def __init__(self, bodies, chip, count, **descriptor):
        self.lanes, self.count = lanes_of(chip), count
        self.names = {body: f"k{i}" for i, body in enumerate(dict.fromkeys(bodies))}
        size = "dwordx4" if chip in CDNA else "b128"
        parts = [(named(8 + i, 4), f"s[8:9] offset:{4 * i}") for i in range(0, count, 4)]
        start = [f"s_mul_i32 s2, s2, {self.lanes}", "v_mov_b32 v1, s2", "v_or_b32 v1, v1, v0"]
        start += [f"v_mul_u32_u24 v1, {4 * count}, v1"]
        start += [f"global_load_{size} {to}, v1, {at}" for to, at in parts]
        start += ["s_wait_loadcnt 0" if chip == "gfx1201" else "s_waitcnt vmcnt(0)"]
        end = [f"global_store_{size} v1, {to}, {at}" for to, at in parts]
        texts = {name: "\n".join([*start, body, *end]) for body, name in self.names.items()}
        self.code = assemble(texts, chip, **descriptor)

    def attempt(self, body, given):
        """`given` has words for each thread, by the number of their first register."""
        threads = len(next(iter(given.values())))
        words = np.zeros((-(-threads // self.lanes) * self.lanes, self.count), np.uint32)
        for first, part in given.items():
            part = part.reshape(threads, -1)
            words[:threads, first - 8 : first - 8 + part.shape[1]] = part
        launch = {"kernel": self.names[body], "grid": len(words) // self.lanes, "block": self.lanes}
        return self.code.run(words, **launch), words[:threads]

    def run(self, body, given):
        """Returns the registers, with v8 as column 0."""
        outcome, words = self.attempt(body, given)
        assert (outcome.kinds, outcome.error) == ([], ""), f"{body}: {outcome.evidence}"
        return words
