"""atom and red, with each thread on a cell of its own, and with all on a few."""

from functools import cache
from itertools import product

import numpy as np

from ptx.threads.moves import POLICY, SCOPES, place
from ptx.threads.probe import Probe, bits_of, from_operands, keep, noise, registers, vector

BLOCK, GRID = 256, 4
HALVES = ["f16", "bf16", "f16x2", "bf16x2"]
INTEGER_OPS = {
    "add": ["u32", "s32", "u64"],
    "min": ["u32", "s32", "u64", "s64"],
    "max": ["u32", "s32", "u64", "s64"],
    "inc": ["u32"],
    "dec": ["u32"],
    "and": ["b32", "b64"],
    "or": ["b32", "b64"],
    "xor": ["b32", "b64"],
}
FRACTION_BITS = {"f16": 10, "bf16": 7, "f32": 23, "f64": 52}


def edges(name, bits):
    sign = 1 << bits - 1
    if name not in FRACTION_BITS:
        return [0, 1, 2, 3, sign - 1, sign, sign + 1, 2 * sign - 2, 2 * sign - 1, 1 << bits // 2]
    unit = 1 << FRACTION_BITS[name]
    infinity, one = sign - unit, sign // 2 - unit
    tie = one - (FRACTION_BITS[name] + 1) * unit
    finite = [0, 1, unit - 1, unit, unit + 1, tie, one, one + 1, infinity - 1]
    nans = [infinity + 5, infinity + unit // 2, infinity + unit // 2 + 9, sign - 1]
    return [value | negative for value in [*finite, infinity, *nans] for negative in [0, sign]]


@cache
def pairs(name, size=16 * BLOCK * GRID, stride=16):
    """Old values and operands: each pair of edges, every `stride` bytes, and between them random
    pairs, of which half are near in size."""
    name = name.removesuffix("x2")
    bits = min(bits_of(name), 64)
    old, new = (noise(size, seed).view(f"u{bits // 8}") for seed in [5, 6])
    near = noise(old.size, 7) < 128
    new[near] = old[near] ^ (new[near] & (1 << bits - 1 | (4 << FRACTION_BITS.get(name, 0)) - 1))
    crossed = np.array(list(product(edges(name, bits), repeat=2)), old.dtype)
    step = stride * 8 // bits
    old[::step][: len(crossed)], new[::step][: len(crossed)] = crossed.T
    return old.view(np.uint8), new.view(np.uint8)


def update(opcode, space, op, name, count=1, order=""):
    modifier, setup, needs = place(space)
    bits = bits_of(name)
    results, values = registers(bits, count), registers(bits, count, 8 if bits < 128 else 1)
    op += ".noftz" * (name in HALVES)
    mnemonic = f"{opcode}{order}{modifier}.{op}{f'.v{count}' * (count > 1)}.{name}"
    old, new = (each.reshape(-1, 16) for each in pairs(name))
    setup += from_operands(bits, count, 8 if bits < 128 else 1)
    expected, sources = old.copy(), vector(values)
    if op == "cas":
        expected[np.arange(0, len(old), 3), np.arange(0, len(old), 3) % 16] ^= 4
        setup += from_operands(bits, 1, 2, word=2)
        sources = f"{registers(bits, 1, 2)[0]}, {sources}"
    body = f"{mnemonic} [%d12], {sources};"
    if opcode == "atom":
        body = f"{mnemonic} {vector(results)}, [%d12], {sources}; {keep(results)}"
    return Probe(
        mnemonic + f" {space}" * (not modifier),
        setup + body,
        BLOCK,
        GRID,
        operands=np.hstack([new, expected]),
        **({"tile_bytes": 16 * BLOCK, "tiles": old} if needs else {"memory": old}),
    )


def remote(opcode, op, name):
    """The update goes to the other block of a cluster."""
    probe = update(opcode, "shared::cluster", op, name)
    to_other = "not.b32 %i, %rank; and.b32 %i, %i, 1; mapa.shared::cluster.u32 %i, %slot, %i;"
    probe.body = to_other + probe.body.replace("%slot", "%i")
    probe.tiles = probe.tiles.reshape(-1, 2, 16 * BLOCK)[:, ::-1].copy()
    probe.cluster = 2
    return probe


def contended(space, op, name):
    [value] = registers(bits_of(name), 1)
    base = "mov.u64 %d1, %memory;" if space == "global" else "cvt.u64.u32 %d1, %tile;"
    operand = "1000" if op in ["inc", "dec"] else value
    body = f"""{from_operands(bits_of(name), 1)} {base} and.b64 %d2, %x3, 56; add.u64 %d1, %d1, %d2;
    red.{space}.{op}.{name} [%d1], {operand};"""
    return Probe(f"red.{space}.{op}.{name} contended", body, 128, 2, tile_bytes=1024)


def probes():
    integers = [(op, name) for op, names in INTEGER_OPS.items() for name in names]
    scalars = integers + [("add", name) for name in ["f32", "f64", *HALVES]]
    swaps = [("exch", f"b{bits}") for bits in [32, 64, 128]]
    swaps += [("cas", f"b{bits}") for bits in [16, 32, 64, 128]]
    for opcode, forms in [("atom", scalars + swaps), ("red", scalars)]:
        for op, name in forms:
            for space in ["global", "shared", "generic global", "generic shared"]:
                yield update(opcode, space, op, name)
            # For pairs of halves in another block, what ptxas 13.0 builds adds them as integers.
            if not name.endswith("x2"):
                yield remote(opcode, op, name)
        for name, count in product(["f32", *HALVES], [2, 4, 8]):
            if count * bits_of(name) <= 128:
                for op in ["add"] + ["min", "max"] * (name != "f32"):
                    yield update(opcode, "global", op, name, count)
        orders = ["relaxed", "release"] + ["acquire", "acq_rel"] * (opcode == "atom")
        for order, scope in product(orders, SCOPES):
            yield update(opcode, "global", "add", "u32", order=f".{order}.{scope}")
    for space, (op, name) in product(["global", "shared"], integers):
        yield contended(space, op, name)
    fences = [f"fence.{order}.{scope}" for order in ["sc", "acq_rel"] for scope in SCOPES]
    fences += ["membar.cta", "membar.gl", "membar.sys", "fence.mbarrier_init.release.cluster"]
    fences += [f"fence.{order}.gpu" for order in ["acquire", "release"]]
    fences += ["fence.acquire.sync_restrict::shared::cluster.cluster"]
    fences += ["fence.release.sync_restrict::shared::cta.cluster"]
    body = POLICY + "atom.global.add.L2::cache_hint.u32 %r0, [%cell], %a, %d13; keep %r0;"
    yield Probe("atom with a cache hint", body)
    for fence in fences + [f"fence.proxy.{to}" for to in ["alias", "async", "async.global"]]:
        yield Probe(fence, f"st.global.b32 [%cell], %a; {fence}; ld.b64 %d0, [%cell]; keep %d0;")
