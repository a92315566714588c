"""What a warp's lanes do together."""

from itertools import product

from ptx.threads.probe import Probe

# Each sets %r15 to the mask of a lane's group, or to 0 for a lane that stays out.
GROUPS = {
    "the warp": "mov.b32 %r15, -1;",
    "some lanes": """setp.lt.s32 %p6, %c, 0; vote.sync.ballot.b32 %r15, %p6, -1;
        selp.b32 %r15, %r15, 0, %p6;""",
    "four groups": "shr.u32 %r15, %c, 30; match.any.sync.b32 %r15, %r15, -1;",
}
# Some warps agree, and some do not.
VALUES = """shr.u32 %r9, %t, 5; and.b32 %r9, %r9, 3; and.b32 %r8, %a, %r9;
shr.u32 %r9, %t, 7; xor.b32 %r8, %r8, %r9; setp.ne.u32 %p0, %r8, 0;
and.b32 %r9, %b, %r8; mov.b64 %d0, {%r9, %r8};"""


def in_groups(name, body, before=""):
    for group, setup in GROUPS.items():
        text = f"{setup} {before} setp.eq.u32 %p6, %r15, 0; @%p6 bra out; {body} out:"
        yield Probe(f"{name} in {group}", text, 256, 2)
    text = f"{GROUPS['some lanes']} {before} @!%p6 exit; mov.b32 %r15, -1; {body}"
    if not name.startswith("shfl"):
        yield Probe(f"{name} after exits", text, 256, 2)
        yield Probe(f"{name} in a short warp", f"mov.b32 %r15, -1; {before} {body}", 45)


def shuffles():
    for mode in ["up", "down", "bfly", "idx"]:
        shuffle = f"shfl.sync.{mode}.b32"
        # A lane outside the group gives nothing that is defined.
        source = f"{shuffle} %r2, %lane, %b, %c, -1; shr.u32 %r2, %r15, %r2; and.b32 %r2, %r2, 1;"
        body = f"""{shuffle} %r0|%p0, %a, %b, %c, %r15; setp.ne.u32 %p1, %r2, 0;
        selp.b32 %r0, %r0, 0, %p1; keep %r0, %p0;"""
        yield from in_groups(shuffle, body, source)
        for width in [1, 2, 4, 8, 16, 32]:
            limits = (32 - width) << 8 | (0 if mode == "up" else 31)
            body = "".join(
                f"{shuffle} %r0|%p0, %a, {operand}, {limits}, -1; keep %r0, %p0;"
                for operand in [0, 1, 3, 8, 16, 31, 33, "%b"]
            )
            yield Probe(f"{shuffle} of width {width}", body)
    body = """setp.lt.s32 %p0, %c, 0; @%p0 bra other;
    shfl.sync.bfly.b32 %r0, %a, 1, 31, -1; keep %r0; bra out;
    other: shfl.sync.bfly.b32 %r1, %b, 2, 31, -1; keep %r1; out:"""
    yield Probe("shfl.sync from two branches", body)


def probes():
    yield from shuffles()
    for mode, sign in product(["all", "any", "uni", "ballot"], ["", "!"]):
        name, result = (f"{mode}.b32", "%r0") if mode == "ballot" else (f"{mode}.pred", "%p1")
        body = f"vote.sync.{name} {result}, {sign}%p0, %r15; keep {result};"
        yield from in_groups(f"vote.sync.{name} {sign}p", body, VALUES)
    for name, value in [("b32", "%r8"), ("b64", "%d0")]:
        body = f"match.any.sync.{name} %r0, {value}, %r15; keep %r0;"
        yield from in_groups(f"match.any.sync.{name}", body, VALUES)
        body = f"match.all.sync.{name} %r0|%p1, {value}, %r15; keep %r0, %p1;"
        yield from in_groups(f"match.all.sync.{name}", body, VALUES)
    arithmetic = [f"{op}.{name}" for op in ["add", "min", "max"] for name in ["u32", "s32"]]
    for op in [*arithmetic, "and.b32", "or.b32", "xor.b32"]:
        body = f"redux.sync.{op} %r0, %a, %r15; redux.sync.{op} %r1, %r8, %r15; keep %r0, %r1;"
        yield from in_groups(f"redux.sync.{op}", body, VALUES)
    yield from in_groups("elect.sync", "elect.sync %r0|%p0, %r15; keep %r0, %p0;")
    yield Probe("elect.sync with a sink", "elect.sync _|%p0, -1; keep %p0;")
    yield Probe("activemask", "activemask.b32 %r0; keep %r0;", 45)
    body = "setp.lt.s32 %p0, %a, 0; @%p0 exit; activemask.b32 %r0; keep %r0;"
    yield Probe("activemask after exits", body)
    body = """st.shared.b32 [%slot], %a; bar.warp.sync -1; xor.b32 %r0, %slot, 80;
    ld.shared.b32 %r1, [%r0]; keep %r1;"""
    yield Probe("bar.warp.sync", body, tile_bytes=1024)
