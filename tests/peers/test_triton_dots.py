"""Triton's products, compiled for AMD's chips. They are outside evidence for the lane layouts."""

import numpy as np
import pytest
import triton
import triton.language as tl
from numpy.testing import assert_array_equal
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from amdgpu.driver import Code, lanes_of
from amdgpu.matrix.registers import codes_of, dtype_of, pack, width_of

M, N, K = 32, 64, 128
POINTERS = {"f16": "fp16", "bf16": "bf16", "f32": "fp32", "f64": "fp64", "i8": "i8", "i32": "i32"}
SCALED_NAMES = {"fp8": "e4m3", "bf8": "e5m2", "fp4": "e2m1"}


@triton.jit
def tile(start, rows: tl.constexpr, columns: tl.constexpr):
    return start + tl.arange(0, rows)[:, None] * columns + tl.arange(0, columns)


@triton.jit
def product(a, b, d, precision: tl.constexpr):
    x, y = tl.load(tile(a, 32, 128)), tl.load(tile(b, 64, 128))
    sums = tl.dot(x, y.T, input_precision=precision, out_dtype=d.dtype.element_ty)
    tl.store(tile(d, 32, 64), sums)


@triton.jit
def scaled_product(a, b, a_scales, b_scales, d, a_type: tl.constexpr, b_type: tl.constexpr):
    x = tl.load(tile(a, 32, 64 if a_type == "e2m1" else 128))
    y = tl.load(tile(b, 64, 64 if b_type == "e2m1" else 128))
    of_x, of_y = tl.load(tile(a_scales, 32, 4)), tl.load(tile(b_scales, 64, 4))
    tl.store(tile(d, 32, 64), tl.dot_scaled(x, of_x, a_type, y.T, of_y, b_type))


def run(kernel, chip, lines, instruction, arrays, types, constants):
    names = kernel.arg_names
    signature = dict(
        zip(names, [f"*{name}" for name in types] + ["constexpr"] * len(constants), strict=True)
    )
    source = ASTSource(kernel, signature, dict(zip(names[len(types) :], constants, strict=True)))
    options = {"num_warps": 2, "matrix_instr_nonkdim": lines}
    made = triton.compile(source, GPUTarget("hip", chip, lanes_of(chip)), options)
    assert instruction in made.asm["amdgcn"]
    scratch = [np.zeros(1, np.uint8)] * 2  # Triton adds two pointers, which these do not use
    shape = {"block": 2 * lanes_of(chip), "shared": made.metadata.shared}
    Code(made.asm["hsaco"], chip).launch(*arrays, *scratch, kernel=made.name, **shape)


def operands(least=-4):
    random = np.random.default_rng(0)
    return random.integers(least, 5, (M, K)), random.integers(least, 5, (N, K))


@pytest.mark.parametrize(
    ("chip", "lines", "a_type", "b_type", "instruction"),
    [
        ("gfx90a", 16, "f16", "f16", "v_mfma_f32_16x16x16f16"),
        ("gfx90a", 32, "bf16", "bf16", "v_mfma_f32_32x32x8bf16_1k"),
        ("gfx90a", 32, "f32", "f32", "v_mfma_f32_32x32x2f32"),
        ("gfx942", 32, "fp8", "bf8", "v_mfma_f32_32x32x16_"),
        ("gfx942", 16, "i8", "i8", "v_mfma_i32_16x16x32_i8"),
        ("gfx942", 16, "f32", "f32", "v_mfma_f32_16x16x8_xf32"),
        ("gfx942", 16, "f64", "f64", "v_mfma_f64_16x16x4_f64"),
        ("gfx950", 32, "f16", "f16", "v_mfma_f32_32x32x16_f16"),
        ("gfx950", 16, "bf8", "fp8", "16x16x128_f8f6f4"),
        ("gfx1100", 16, "f16", "f16", "v_wmma_f32_16x16x16_f16"),
        ("gfx1100", 16, "i8", "i8", "v_wmma_i32_16x16x16_iu8"),
        ("gfx1201", 16, "bf16", "bf16", "v_wmma_f32_16x16x16_bf16"),
        ("gfx1201", 16, "fp8", "bf8", "v_wmma_f32_16x16x16_"),
    ],
)
def test_dot(chip, lines, a_type, b_type, instruction):
    # RDNA3 is exact only if no term is negative.
    a, b = operands(0) if (chip, a_type) == ("gfx1100", "f16") else operands()
    types = (a_type, b_type, {"i8": "i32", "f64": "f64"}.get(a_type, "f32"))
    arrays = [
        x.astype(dtype_of(name, chip))
        for x, name in zip((a, b, np.zeros((M, N))), types, strict=True)
    ]
    fp8 = ("fp8e4b8", "fp8e5b16") if chip == "gfx942" else ("fp8e4nv", "fp8e5")
    pointers = [(POINTERS | {"fp8": fp8[0], "bf8": fp8[1]})[name] for name in types]
    precision = "tf32" if "xf32" in instruction else "ieee"
    run(product, chip, lines, instruction, arrays, pointers, [precision])
    assert_array_equal(arrays[2], a @ b.T)


@pytest.mark.parametrize(
    ("lines", "a_type", "b_type"), [(16, "fp8", "fp4"), (32, "fp4", "bf8"), (16, "fp4", "fp4")]
)
def test_dot_scaled(lines, a_type, b_type):
    a, b = operands()
    random = np.random.default_rng(1)
    scales = [random.integers(125, 130, (count, K // 32), np.uint8) for count in (M, N)]
    packed = [
        pack(codes_of(x, name, "gfx950"), width_of(name)) for x, name in ((a, a_type), (b, b_type))
    ]
    d = np.zeros((M, N), np.float32)
    names = [SCALED_NAMES[a_type], SCALED_NAMES[b_type]]
    instruction = f"v_mfma_scale_f32_{lines}x{lines}"
    run(
        scaled_product,
        "gfx950",
        lines,
        instruction,
        [*packed, *scales, d],
        ["u8"] * 4 + ["fp32"],
        names,
    )
    a_scales, b_scales = (2.0 ** (x.repeat(32, 1) - 127.0) for x in scales)
    assert_array_equal(d, (a * a_scales) @ (b * b_scales).T)
