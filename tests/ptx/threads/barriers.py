"""Barriers of a block and of a cluster, and mbarriers."""

from itertools import product

from ptx.threads.probe import Probe, wait

WRITE = "st.shared.b32 [%slot], %a;"
READ = "xor.b32 %r0, %slot, 512; ld.shared.b32 %r1, [%r0]; keep %r1;"
BLOCK = {"block": 128, "tile_bytes": 2048}
PAIR = "shr.u32 %r5, %t, 6; add.u32 %r5, %r5, 3;"  # a barrier for each two warps
ARRIVE = "mbarrier.arrive.shared.b64 %d0, [%barrier]"
# What one thread does to an mbarrier that expects three. After each step, it looks at the phase.
SCRIPTS = {
    "arrive": [ARRIVE] * 7,
    "arrive with a count": [ARRIVE + ", 2", ARRIVE, ARRIVE + ", 3", ARRIVE],
    "arrive with a sink": ["mbarrier.arrive.release.cta.shared::cta.b64 _, [%barrier]"] * 4,
    "arrive at a generic address": ["mbarrier.arrive.b64 %d0, [%d5]"] * 4,
    "arrive.relaxed": ["mbarrier.arrive.relaxed.cluster.shared.b64 %d0, [%barrier]"] * 4,
    "arrive_drop": ["mbarrier.arrive_drop.shared.b64 %d0, [%barrier]"] + [ARRIVE] * 6,
    "arrive_drop last": [ARRIVE + ", 2", "mbarrier.arrive_drop.shared.b64 %d0, [%barrier]"]
    + [ARRIVE] * 4,
    "arrive_drop with a count": ["mbarrier.arrive_drop.shared.b64 %d0, [%barrier], 2"]
    + [ARRIVE] * 3,
    "arrive.noComplete": [
        "mbarrier.arrive.noComplete.shared.b64 %d0, [%barrier], 1;"
        " mbarrier.pending_count.b64 %r0, %d0; keep %r0"
    ]
    * 2
    + [ARRIVE],
    "arrive_drop.noComplete": [
        "mbarrier.arrive_drop.noComplete.shared.b64 %d0, [%barrier], 2;"
        " mbarrier.pending_count.b64 %r0, %d0; keep %r0"
    ]
    + [ARRIVE] * 3,
    "expect_tx": [
        "mbarrier.expect_tx.shared.b64 [%barrier], 48",
        ARRIVE + ", 3",
        "mbarrier.complete_tx.shared.b64 [%barrier], 16",
        "mbarrier.complete_tx.relaxed.cta.shared.b64 [%barrier], 32",
    ],
    "complete_tx first": [
        "mbarrier.complete_tx.shared.b64 [%barrier], 32",
        ARRIVE + ", 2",
        "mbarrier.arrive.expect_tx.shared.b64 %d0, [%barrier], 32",
    ],
    "arrive.expect_tx": [
        ARRIVE + ", 2",
        "mbarrier.arrive.expect_tx.shared.b64 %d0, [%barrier], 64",
        "mbarrier.complete_tx.shared.b64 [%barrier], 64",
    ],
    "arrive_drop.expect_tx": [
        "mbarrier.arrive_drop.expect_tx.shared.b64 %d0, [%barrier], 8",
        ARRIVE + ", 2",
        "mbarrier.complete_tx.shared.b64 [%barrier], 8",
        ARRIVE + ", 2",
    ],
    "inval and init": [
        ARRIVE + ", 3",
        "mbarrier.inval.shared.b64 [%barrier]; mbarrier.init.shared.b64 [%barrier], 1",
        ARRIVE,
    ],
}
PARITIES = """; mbarrier.test_wait.parity.shared.b64 %p0, [%barrier], 0;
mbarrier.test_wait.parity.shared.b64 %p1, [%barrier], 1; keep %p0, %p1;"""


def block_barriers():
    for name in ["bar{}", "bar.cta{}", "barrier{}", "barrier.cta{}.aligned"]:
        sync, arrive = name.format(".sync"), name.format(".arrive")
        yield Probe(sync, f"{WRITE} {sync} 1; {READ}", **BLOCK)
        yield Probe(f"{sync} with a count", f"{PAIR} {WRITE} {sync} %r5, 64; {READ}", **BLOCK)
        body = f"""{PAIR} and.b32 %r0, %t, 32; setp.eq.u32 %p0, %r0, 0; @%p0 bra consume;
        {WRITE} {arrive} %r5, 64; bra out; consume: {sync} %r5, 64; {READ} out:"""
        yield Probe(arrive, body, **BLOCK)
        for op, sign, counted in product(["popc", "and", "or"], ["", "!"], [False, True]):
            kind, result = ("u32", "%r0") if op == "popc" else ("pred", "%p1")
            reduce = f"{name.format('.red.' + op)}.{kind}"
            operands = "%r5, 64" if counted else "2"
            body = PAIR + "".join(
                f"setp.lt.u32 %p0, {test}; {reduce} {result}, {operands}, {sign}%p0; keep {result};"
                for test in ["%a, 0x50000000", "%t, 64", "%t, 1", "%t, 500"]
            )
            block = 128 if counted else 109
            yield Probe(f"{reduce} {sign}p{' with a count' * counted}", body, block)
    body = f"""setp.lt.s32 %p0, %b, 0; @%p0 bra other; {WRITE} barrier.sync 1; bra out;
    other: st.shared.b32 [%slot], %c; barrier.sync 1; out: {READ}"""
    yield Probe("barrier.sync from two branches", body, **BLOCK)


def cluster_barriers():
    far = """not.b32 %r0, %rank; and.b32 %r0, %r0, 1; mapa.shared::cluster.u32 %r2, %slot, %r0;
    mapa.shared::cluster.u32 %r3, %barrier, %r0;"""
    read = "ld.shared::cluster.b32 %r1, [%r2]; keep %r1;"
    shape = {"grid": 4, "cluster": 2, **BLOCK}
    for arrive, then in [("", ""), (".release.aligned", ".acquire.aligned"), (".relaxed", "")]:
        fence = "fence.acq_rel.cluster;" * (arrive == ".relaxed")
        body = f"{WRITE} {fence} barrier.cluster.arrive{arrive}; {far} barrier.cluster.wait{then};"
        yield Probe(f"barrier.cluster.arrive{arrive}", body + read, **shape)
    for name, operand in [("arrive", ""), ("arrive", ", 1"), ("arrive.expect_tx", ", 0")]:
        arrive = f"mbarrier.{name}.release.cluster.shared::cluster.b64 _, [%r3]{operand};"
        body = f"{far} {WRITE} {arrive} {wait()} {read}"
        yield Probe(f"mbarrier.{name}{operand} at another block", body, arrivals=128, **shape)


def memory_barriers():
    for name, steps in SCRIPTS.items():
        body = "cvta.shared.u64 %d5, barrier;" + "".join(step + PARITIES for step in steps)
        yield Probe(f"mbarrier {name}", body, 1, arrivals=3)
    look = "mbarrier.test_wait.shared.b64 %p0, [%barrier], %d0; keep %p0;"
    yield Probe("mbarrier.test_wait", f"{ARRIVE}; {look}" * 6, 1, arrivals=3)
    for test, operands in [
        ("test_wait", "%d0"),
        ("try_wait", "%d0"),
        ("try_wait", "%d0, 1000"),
        ("try_wait.parity", "%r6"),
        ("try_wait.parity.acquire.cta", "%r6, 1000"),
    ]:
        meet = f"""{{ {ARRIVE}; look: mbarrier.{test}.shared.b64 %p0, [%barrier], {operands};
        @!%p0 bra look; }} xor.b32 %r6, %r6, 1;"""
        body = "mov.u32 %r6, 0;" + f"{WRITE} {meet} {READ} {meet} add.u32 %a, %a, %r1;" * 2
        name = f"mbarrier.{test} in a loop{' with a time limit' * (',' in operands)}"
        yield Probe(name, body, arrivals=128, **BLOCK)


def probes():
    return [*block_barriers(), *cluster_barriers(), *memory_barriers()]
