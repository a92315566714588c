"""What Clang builds from several vector instructions, and how undefined values travel."""

import numpy as np
import pytest

from amdgpu.driver import CHIPS, RDNA, assemble, compile_hip, needs_llvm

pytestmark = needs_llvm

EXACT = {
    "divide_f16": ("_Float16", np.float16, "a / b"),
    "divide_f32": ("float", np.float32, "a / b"),
    "divide_f64": ("double", np.float64, "a / b"),
    "root_f32": ("float", np.float32, "__builtin_sqrtf(a)"),
    "root_f64": ("double", np.float64, "__builtin_sqrt(a)"),
    "divide_u16": ("unsigned short", np.uint16, "a / (b | 1)"),
    "divide_u32": ("unsigned", np.uint32, "a / (b | 1)"),
    "divide_u64": ("unsigned long", np.uint64, "a / (b | 1)"),
}
APPROXIMATE = {
    "reciprocal": "__builtin_amdgcn_rcpf(a)",
    "of_integer": "__builtin_amdgcn_rcpf(float(int(a)))",
    "then_divided": "b / __builtin_amdgcn_rcpf(a)",
    "root": "__builtin_amdgcn_sqrtf(a)",
    "half_of_rsq": "0.5f * __builtin_amdgcn_rsqf(a)",
    "exponential": "__builtin_amdgcn_exp2f(a)",
    "sine": "__builtin_amdgcn_sinf(a)",
}


def kernel(
    name,
    kind,
    expression,
    index="__builtin_amdgcn_workgroup_id_x() * 256 + __builtin_amdgcn_workitem_id_x()",
):
    return f"""extern "C" __global__ void {name}({kind}* x, const {kind}* y) {{
      const unsigned i = {index};
      const {kind} a = x[i], b = y[i];
      x[i] = {expression};
    }}\n"""


SOURCE = "".join(
    [kernel(name, kind, expression) for name, (kind, _, expression) in EXACT.items()]
    + [
        kernel(f"uniform_{name}", kind, expression, "0")
        for name, (kind, _, expression) in EXACT.items()
    ]
    + [kernel(name, "float", expression) for name, expression in APPROXIMATE.items()]
)


def operands(dtype, count, seed):
    """Random bits. Many have a short mantissa or lie at an end of the range."""
    generator, size = np.random.default_rng(seed), np.dtype(dtype).itemsize
    bits = np.frombuffer(generator.bytes(count * size), f"u{size}").copy()
    shifts = generator.integers(8 * size, size=count).astype(bits.dtype)
    way = generator.integers(6, size=count)
    top = ~bits.dtype.type(0) >> 1
    return np.select(
        [way == 0, way == 1, way == 2],
        [bits >> shifts, bits << shifts, top - (bits >> shifts)],
        bits,
    ).view(dtype)


def flushed(values):
    return np.where(
        abs(values) < np.finfo(values.dtype).tiny, np.copysign(0, values), values
    ).astype(values.dtype)


@pytest.mark.parametrize(
    ("chip", "flags"),
    [(chip, "-O2") for chip in CHIPS]
    + [("gfx942", "-fgpu-flush-denormals-to-zero"), ("gfx942", "-O0")],
)
def test_divisions_and_roots_are_exact_and_not_marked(chip, flags):
    code = compile_hip(SOURCE, chip, flags)
    for name, (_, dtype, _) in EXACT.items():
        x, y = operands(dtype, 2**14, 1), operands(dtype, 2**14, 2)
        flush = flushed if "flush" in flags and dtype == np.float32 else np.copy
        with np.errstate(all="ignore"):
            wanted = (
                np.sqrt(flush(x))
                if "root" in name
                else flush(flush(x) / flush(y))
                if "_f" in name
                else x // (y | 1)
            )
        assert not code.launch(x.copy(), y, kernel=f"uniform_{name}").approximate, name
        assert not code.launch(x, y, kernel=name, grid=64, block=256).approximate, name
        np.testing.assert_array_equal(x, wanted, name)
        np.testing.assert_array_equal(
            np.signbit(x) | np.isnan(x), np.signbit(wanted) | np.isnan(x), name
        )


@pytest.mark.parametrize("chip", ["gfx942", *RDNA])
def test_approximations_are_marked(chip):
    code = compile_hip(SOURCE, chip, "-O2")
    ones = np.ones(1, np.float32)
    assert [
        name for name in APPROXIMATE if not code.launch(ones.copy(), ones, kernel=name).approximate
    ] == []


# v20 and v21 were never written. v2 then decides a branch.
DEFINED = [
    "v_cmp_lt_u32 vcc, -1, v0\n v_cndmask_b32 v2, v0, v20, vcc",
    "v_or_b32 v2, v0, v20",
    "v_lshl_or_b32 v2, v20, 16, 5",
    "v_and_or_b32 v2, v20, -16, v0",
    "v_bfi_b32 v2, 15, 3, v20",
    "v_perm_b32 v2, v20, v0, 1",
    "v_alignbit_b32 v2, v20, v0, 16",
    "v_bitop3_b32 v2, v20, -16, 3 bitop3:0xea",
    "v_pack_b32_f16 v2, v0, v20",
    "v_cvt_pk_bf16_f32 v2, v0, v20",
    "v_mov_b32 v20, v0\n v_mad_u64_u32 v[2:3], vcc, v0, v0, v[20:21]",
    "v_mov_b32 v20, v0\n v_pk_add_f32 v[2:3], v[20:21], v[20:21]",
    "v_mov_b32 v20, v0\n v_mov_b64 v[2:3], v[20:21]",
    "v_mov_b32 v21, v0\n v_lshrrev_b64 v[2:3], 32, v[20:21]",
    "v_add_u32 v2, v20, v0\n v_subrev_u32 v2, v20, v2",
    "v_writelane_b32 v20, s8, 5\n v_readlane_b32 s20, v20, 5\n v_mov_b32 v2, s20",
    "v_mov_b32 v2, v20\n v_mov_b32_dpp v2, v0 row_shr:1 bound_ctrl:1",
]
UNDEFINED = [
    "v_cmp_ne_u32 vcc, 7, v0\n v_cndmask_b32 v2, v20, v0, vcc",
    "v_cmp_ne_u32 vcc, 7, v20\n v_cndmask_b32 v2, 1, 2, vcc",
    "v_add_f16 v2, v20, v0",
    "v_and_b32 v2, 15, v20",
    "v_lshl_or_b32 v2, v20, 16, v21",
    "v_perm_b32 v2, v20, v21, 1",
    "v_perm_b32 v2, v0, v0, v20",
    "v_pk_add_f16 v2, v20, v0",
    "v_mov_b32 v21, 0\n v_lshlrev_b64 v[2:3], 2, v[20:21]",
    "v_add_co_u32 v3, vcc, v20, v0\n v_addc_co_u32 v2, vcc, 0, v0, vcc",
    "v_writelane_b32 v20, s8, 5\n v_readlane_b32 s20, v20, 6\n v_mov_b32 v2, s20",
    "v_readfirstlane_b32 s20, v20\n v_mov_b32 v2, v0\n v_writelane_b32 v2, s20, 63",
    "v_mov_b32 v2, v20\n v_mov_b32_dpp v2, v0 row_shr:1",
    "v_mov_b32 v2, v0\n v_permlane32_swap_b32 v2, v20",
]


def test_undefined_values_travel():
    pieces = DEFINED + UNDEFINED
    code = assemble(
        {f"k{i}": f"{piece}\n v_cmpx_eq_u32 vcc, 0, v2" for i, piece in enumerate(pieces)}, "gfx950"
    )
    found = {
        piece: code.run(np.zeros(1, np.uint32), kernel=f"k{i}", block=64).kinds
        for i, piece in enumerate(pieces)
    }
    assert found == {piece: ["undefined-value"] * (piece in UNDEFINED) for piece in pieces}
