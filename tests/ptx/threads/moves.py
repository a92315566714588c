"""Moves, selects, predicates, address spaces, loads and stores."""

from itertools import product

from ptx.threads.probe import Probe, bits_of, from_operands, keep, registers, vector

PREDICATES = "setp.lt.s32 %p0, %a, 0; setp.lt.s32 %p1, %b, 0;"
SCALARS = [f"{kind}{bits}" for kind in "bus" for bits in [8, 16, 32, 64]] + ["f32", "f64"]
ORDERS = {"ld": ["relaxed", "acquire"], "st": ["relaxed", "release"]}
SCOPES = ["cta", "cluster", "gpu", "sys"]
POLICY = "createpolicy.fractional.L2::evict_last.b64 %d13, 0.5;"
TABLE = f".align 16 .b8 table[256] = {{{', '.join(str(i * 167 % 256) for i in range(256))}}};"
LOCAL = """.local .align 16 .b8 stack[32]; mov.u64 %d12, stack;
st.local.v2.b64 [%d12], {%x2, %x3}; st.local.v2.b64 [%d12+16], {%x3, %x2};
and.b64 %d11, %x3, 16; add.u64 %d12, %d12, %d11;"""
LOCAL_RESULTS = "ld.local.v2.b64 {%d10, %d11}, [stack]; keep %d10, %d11;"
# For each space: what puts an address in %d12, and what the probe needs.
PLACES = {
    "global": ("mov.u64 %d12, %cell;", {}),
    "shared": ("cvt.u64.u32 %d12, %slot;", {"tile_bytes": 1024}),
    "local": (LOCAL, {}),
    "const": (
        "mov.u64 %d12, table; and.b64 %d11, %x3, 240; add.u64 %d12, %d12, %d11;",
        {"declarations": ".const " + TABLE},
    ),
    "param": ("mov.u64 %d12, extra; and.b64 %d11, %x3, 112; add.u64 %d12, %d12, %d11;", {}),
}


def place(space):
    """Also takes "generic global" and the like. Gives the modifier too."""
    real = space.split()[-1].split("::")[0]
    setup, needs = PLACES[real]
    if space.startswith("generic"):
        return "", f"{setup} cvta.{real}.u64 %d12, %d12;", needs
    return "." + space, setup, needs


def moves():
    for whole, count in [(16, 2), (32, 2), (32, 4), (64, 2), (64, 4), (128, 2)]:
        bits, [joined] = whole // count, registers(whole, 1, 3)
        names = registers(bits, count, 8) if bits > 8 else [f"%byte{i}" for i in range(count)]
        turned = vector(names[1:] + names[:1])
        body = f""".reg .b8 %byte<4>; {from_operands(whole, 1, 3)}
        mov.b{whole} {vector(names)}, {joined}; mov.b{whole} {joined}, {turned}; {keep([joined])}"""
        yield Probe(f"mov.b{whole} of {count} parts", body)
    yield Probe(
        "mov.b64 with a sink", "mov.b64 {_, %r0}, %x0; mov.b64 {%r1, _}, %x1; keep %r0, %r1;"
    )
    for name in SCALARS:
        bits = bits_of(name)
        if bits == 8:
            continue
        a, b, c, d = registers(bits, 4)
        constant = {"f32": "0f7FC01234", "f64": "-1.25e-3"}.get(name, "-3")
        setup = PREDICATES + from_operands(bits, 2)
        body = f"{setup} mov.{name} {c}, {a}; mov.{name} {d}, {constant}; keep {c}, {d};"
        yield Probe(f"mov.{name}", body)
        body = f"{setup} selp.{name} {c}, {a}, {b}, %p0; selp.{name} {d}, {constant}, {b}, %p1;"
        yield Probe(f"selp.{name}", f"{body} keep {c}, {d};")
    for op in ["and", "or", "xor"]:
        body = f"{op}.pred %p2, %p0, %p1; {op}.pred %p3, !%p0, %p1; {op}.pred %p4, %p0, 1;"
        yield Probe(f"{op}.pred", f"{PREDICATES} {body} keep %p2, %p3, %p4;")
    yield Probe("not.pred", PREDICATES + "not.pred %p2, %p0; keep %p2;")
    body = "mov.pred %p2, %p0; mov.pred %p3, -1; mov.pred %p4, 0; mov.pred %p5, 2;"
    yield Probe("mov.pred", f"{PREDICATES} {body} keep %p2, %p3, %p4, %p5;")


def spaces():
    for space in PLACES:
        _, setup, needs = place("generic " + space)
        body = f"{setup} cvta.to.{space}.u64 %d0, %d12; ld.{space}.b64 %d1, [%d0+8]; keep %d1;"
        yield Probe(f"cvta.to.{space}", body, **needs)
        for asked in ["global", "shared", "shared::cluster", "local", "const", "param"]:
            body = f"{setup} isspacep.{asked} %p0, %d12; keep %p0;"
            yield Probe(f"isspacep.{asked} of {space}", body, **needs)
    cluster = {"grid": 8, "cluster": 4, "tile_bytes": 1024}
    pick = "and.b32 %r0, %a, 3; cvt.u64.u32 %d0, %slot;"
    far_space = ".shared::cluster"
    for space, bits, own in [(far_space, 32, "%slot"), (far_space, 64, "%d0"), ("", 64, "%d1")]:
        [far] = registers(bits, 1, 5)
        body = f"""{pick} cvta.shared.u64 %d1, %d0; mapa{space}.u{bits} {far}, {own}, %r0;
        ld{space}.b32 %r1, [{far}+4]; getctarank{space}.u{bits} %r2, {far};
        getctarank{space}.u{bits} %r3, {own}; keep %r1, %r2, %r3;"""
        yield Probe(f"mapa{space}.u{bits} and getctarank", body, **cluster)
    body = f"""{pick} mapa.shared::cluster.u64 %d0, %d0, %r0; cvta.shared::cluster.u64 %d1, %d0;
    isspacep.shared %p0, %d1; isspacep.shared::cluster %p1, %d1; isspacep.global %p2, %d1;
    cvta.to.shared::cluster.u64 %d2, %d1; ld.shared::cluster.b32 %r1, [%d2]; ld.b32 %r2, [%d1+8];
    keep %p0, %p1, %p2, %r1, %r2;"""
    yield Probe("cvta.shared::cluster and isspacep", body, **cluster)
    body = """mov.u32 %r0, %cluster_ctarank; mapa.shared::cluster.u32 %r1, %slot, %r0;
    setp.eq.u32 %p0, %r1, %slot; cvt.u64.u32 %d0, %slot; cvta.shared.u64 %d0, %d0;
    mapa.u64 %d1, %d0, %r0; setp.eq.u64 %p1, %d0, %d1; keep %p0, %p1;"""
    yield Probe("mapa to the block itself", body, **cluster)
    body = """cvta.shared.u64 %d0, tile; st.global.b64 [%cell], %d0; barrier.cluster.arrive;
    barrier.cluster.wait; xor.b64 %d1, %thread, 64; mad.lo.u64 %d1, %d1, 16, %memory;
    ld.global.b64 %d1, [%d1]; ld.b32 %r0, [%d1]; mapa.u64 %d1, %d1, 3; ld.b32 %r1, [%d1];
    keep %r0, %r1; barrier.cluster.arrive; barrier.cluster.wait; st.global.b64 [%cell], 0;"""
    yield Probe("a pointer to shared memory that another block made", body, **cluster)
    body = """xor.b32 %r0, %rank, 1; and.b32 %r0, %r0, 3; mapa.shared::cluster.u32 %r1, %slot, %r0;
    st.shared::cluster.v2.b64 [%r1], {%x0, %x1};"""
    yield Probe("st.shared::cluster to another block", body, **cluster)


def access(opcode, space, name, count=1, before="", after="", register_bits=None):
    modifier, setup, needs = place(space)
    bits = register_bits or bits_of(name)
    names = registers(bits, count)
    mnemonic = f"{opcode}{before}{modifier}{after}{f'.v{count}' * (count > 1)}.{name}"
    policy = ", %d13" * ("cache_hint" in after)
    if opcode == "st":
        body = f"{from_operands(bits, count)} {mnemonic} [%d12], {vector(names)}{policy};"
        body += LOCAL_RESULTS * ("local" in space)
    else:
        body = f"{mnemonic} {vector(names)}, [%d12]{policy}; {keep(names)}"
    notes = f" {space}" * (not modifier) + f" with {bits} bits" * bool(register_bits)
    return Probe(mnemonic + notes, f"{POLICY * bool(policy)} {setup} {body}", **needs)


def accesses():
    for opcode in ["ld", "st"]:
        real = ["global", "shared", "local"] + ["const", "param"] * (opcode == "ld")
        for space, name, count in product(real, [*SCALARS, "b128"], [1, 2, 4]):
            if count * bits_of(name) <= 128:
                yield access(opcode, space, name, count)
        others = ["shared::cta", "shared::cluster"] + ["generic " + each for each in real]
        for space, (name, count) in product(others, [("s8", 1), ("u32", 4), ("b128", 1)]):
            yield access(opcode, space, name, count)
        for name, bits, count in product(SCALARS[:-2], [32, 64], [1, 2]):
            if bits > bits_of(name):
                yield access(opcode, "global", name, count, register_bits=bits)
        orders = [f".{order}.{scope}" for order in ORDERS[opcode] for scope in SCOPES]
        for order, space in product([".weak", ".volatile", *orders], ["global", "shared"]):
            yield access(opcode, space, "u32", before=order)
        yield access(opcode, "global", "u32", before=".mmio.relaxed.sys")
        caches = ["ca", "cg", "cs", "lu", "cv", "nc", "L2::128B", "nc.L1::no_allocate.L2::256B"]
        for hint in (caches if opcode == "ld" else ["wb", "cg", "cs", "wt"]) + [
            "L1::evict_last",
            "L2::cache_hint",
        ]:
            yield access(opcode, "global", "u32", 2, after="." + hint)
    yield Probe("ldu.global", "ldu.global.v2.u32 {%r0, %r1}, [%memory+8]; keep %r0, %r1;")
    for name in SCALARS:
        [result] = registers(max(bits_of(name), 32), 1)
        yield Probe(
            f"ld.param.{name} by name", f"ld.param.{name} {result}, [extra+8]; keep {result};"
        )
    for hint in [
        "prefetch.global.L2",
        "prefetch.L1",
        "prefetchu.L1",
        "prefetch.global.L2::evict_last",
    ]:
        yield Probe(hint, f"{hint} [%cell]; ld.global.b32 %r0, [%cell]; keep %r0;")


def probes():
    return [*moves(), *spaces(), *accesses()]
