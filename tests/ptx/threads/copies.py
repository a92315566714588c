"""Asynchronous copies and reductions without a tensor map."""

from itertools import product

import numpy as np

from ptx.threads.atomics import INTEGER_OPS, pairs
from ptx.threads.moves import POLICY
from ptx.threads.probe import Probe, bits_of, from_operands, registers, vector, wait

SIGNAL = "mbarrier::complete_tx::bytes"
COMMIT = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
OTHER = """not.b32 %r12, %rank; and.b32 %r12, %r12, 1; mapa.shared::cluster.u32 %r13, %tile, %r12;
mapa.shared::cluster.u32 %r14, %slot, %r12; mapa.shared::cluster.u32 %r15, %barrier, %r12;"""
TWO_BLOCKS = {"grid": 2, "cluster": 2, "arrivals": 1}
BYTES = 8192
SHARED_OPS = [
    (op, name)
    for op, names in INTEGER_OPS.items()
    for name in names
    if bits_of(name) == 32 or op == "add"
]
GLOBAL_OPS = [(op, name) for op, names in INTEGER_OPS.items() for name in names]
GLOBAL_OPS += [
    ("add", "f32"),
    ("add", "f64"),
    *product(["add.noftz", "min", "max"], ["f16", "bf16"]),
]


def expect(size):
    return f"@%first mbarrier.arrive.expect_tx.shared.b64 _, [%barrier], {size};"


def small_copies():
    tile = {"tile_bytes": 1024}
    for cache, size in [("ca", 4), ("ca", 8), ("ca", 16), ("cg", 16)]:
        copy = f"cp.async.{cache}.shared.global"
        setup = f"rem.u32 %r0, %a, {size + 1}; setp.lt.s32 %p0, %a, 0;"
        for note, operand in [("", ""), (" in part", ", %r0"), (" or not", ", %p0")]:
            body = f"{setup} {copy} [%slot], [%cell], {size}{operand}; cp.async.wait_all;"
            yield Probe(f"{copy} {size}{note}", body, **tile)
    copy = "cp.async.cg.shared::cta.global.L2::cache_hint.L2::128B"
    body = f"{POLICY} {copy} [%slot], [%cell], 16, 8, %d13; cp.async.wait_all;"
    yield Probe(copy, body, **tile)
    body = "".join(
        f"cp.async.ca.shared.global [%slot+{4 * i}], [%cell+{12 - 4 * i}], 4;"
        " cp.async.commit_group;"
        for i in range(4)
    ) + "".join(
        f"cp.async.wait_group {3 - i}; ld.shared.b32 %r0, [%slot+{4 * i}]; keep %r0;"
        for i in range(4)
    )
    yield Probe("cp.async.wait_group", body, **tile)
    for name, then in [(".noinc", ""), ("", "mbarrier.arrive.shared.b64 _, [%barrier];")]:
        body = f"""cp.async.cg.shared.global [%slot], [%cell], 16;
        cp.async.mbarrier.arrive{name}.shared.b64 [%barrier]; {then} {wait()}
        xor.b32 %r0, %slot, 512; ld.shared.b32 %r1, [%r0]; keep %r1;"""
        yield Probe(f"cp.async.mbarrier.arrive{name}", body, arrivals=64, **tile)


def bulk_copies():
    tile = {"tile_bytes": 2048}
    for hint, policy in [("", ""), (".L2::cache_hint", ", %d13")]:
        copy = f"cp.async.bulk.shared::cluster.global.{SIGNAL}{hint}"
        body = f"{expect(528)} @%first {copy} [%tile+48], [%memory+16], 528, [%barrier]{policy};"
        yield Probe(copy, POLICY + body + wait(), arrivals=1, **tile)
        copy = f"cp.async.bulk.global.shared::cta.bulk_group{hint}"
        yield Probe(copy, f"{POLICY} {copy} [%cell], [%slot+32], 16{policy}; {COMMIT}", **tile)
    copy = f"cp.async.bulk.shared::cta.global.{SIGNAL}"
    body = f"{expect(1024)} {copy} [%slot], [%cell+48], 16, [%barrier]; {wait()}"
    yield Probe(copy + " by each thread", body, arrivals=1, **tile)
    body = """cp.async.bulk.global.shared::cta.bulk_group [%cell], [%slot], 16;
    cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0; st.shared.b32 [%slot], %a;"""
    yield Probe("cp.async.bulk.wait_group.read", body + "cp.async.bulk.wait_group 0;", **tile)
    yield Probe("cp.async.bulk.prefetch", "cp.async.bulk.prefetch.L2.global [%cell], 16; keep %a;")
    copy = f"cp.async.bulk.shared::cluster.shared::cta.{SIGNAL}"
    body = f"{OTHER} {expect(512)} @%first {copy} [%r13+1024], [%tile+16], 512, [%r15]; {wait()}"
    yield Probe(copy, body, **TWO_BLOCKS, **tile)
    copy = f"cp.async.bulk.shared::cluster.global.{SIGNAL}"
    body = f"{OTHER} {expect(512)} @%first {copy} [%r13+32], [%cell], 512, [%r15]; {wait()}"
    yield Probe(copy + " to another block", body, **TWO_BLOCKS, **tile)
    for mask in [0b1111, 0b0101, 0b1010]:
        body = f"""shr.u32 %r0, {mask}, %rank; and.b32 %r0, %r0, 1; mul.lo.u32 %r0, %r0, 256;
        {expect("%r0")} setp.eq.and.u32 %p0, %rank, 2, %first; mov.b16 %h0, {mask};
        @%p0 {copy}.multicast::cluster [%tile+64], [%memory], 256, [%barrier], %h0; {wait()}"""
        yield Probe(f"{copy}.multicast {mask:04b}", body, grid=4, cluster=4, arrivals=1, **tile)


def reductions():
    for op, name in GLOBAL_OPS:
        old, new = pairs(name, BYTES, bits_of(name) // 8)
        copy = f"cp.reduce.async.bulk.global.shared::cta.bulk_group.{op}.{name}"
        body = f"@%first {copy} [%memory], [%tile], {BYTES}; {COMMIT}"
        yield Probe(copy, body, tile_bytes=BYTES, memory=old, tiles=new)
    for op, name in SHARED_OPS:
        old, new = pairs(name, 1024, bits_of(name) // 8)
        tiles = {"tile_bytes": 2048, "tiles": np.concatenate([old, new, new, old]), **TWO_BLOCKS}
        copy = f"cp.reduce.async.bulk.shared::cluster.shared::cta.{SIGNAL}.{op}.{name}"
        body = f"{OTHER} {expect(1024)} @%first {copy} [%r13], [%tile+1024], 1024, [%r15];"
        yield Probe(copy, body + wait(), **tiles)
        bits = bits_of(name)
        [value] = registers(bits, 1)
        reduce = f"red.async.relaxed.cluster.shared::cluster.{SIGNAL}.{op}.{name}"
        body = f"""{OTHER} {expect(8 * bits)} ld.shared.b{bits} {value}, [%slot+1024];
        {reduce} [%r14], {value}, [%r15]; {wait()}"""
        yield Probe(reduce, body, **tiles)
    for name, count in product(["b32", "u32", "s32", "f32", "b64", "u64", "s64", "f64"], [1, 2, 4]):
        bits = bits_of(name)
        if bits * count <= 128:
            store = f"st.async.weak.shared::cluster.{SIGNAL}{f'.v{count}' * (count > 1)}.{name}"
            body = f"""{OTHER} {expect(8 * bits * count)} {from_operands(bits, count)}
            {store} [%r14], {vector(registers(bits, count))}, [%r15]; {wait()}"""
            yield Probe(store, body, tile_bytes=1024, **TWO_BLOCKS)


def probes():
    return [*small_copies(), *bulk_copies(), *reductions()]
