"""Branches, calls, special registers and printf."""

import struct

from ptx.threads.probe import Probe

FUNCTIONS = """
.func (.param .b32 out) twice(.param .b32 in) {
  .reg .b32 %v; ld.param.b32 %v, [in]; shl.b32 %v, %v, 1; st.param.b32 [out], %v; ret; }
.func (.param .b32 out) inverse(.param .b32 in) {
  .reg .b32 %v; ld.param.b32 %v, [in]; not.b32 %v, %v; st.param.b32 [out], %v; ret; }
.func (.param .b32 out) leave_if_odd(.param .b32 in) {
  .reg .b32 %v; .reg .pred %odd; ld.param.b32 %v, [in]; and.b32 %v, %v, 1;
  setp.ne.u32 %odd, %v, 0; @%odd exit; st.param.b32 [out], 7; ret; }
.func (.param .b32 out) fibonacci(.param .b32 in) {
  .reg .b32 %v<4>; .reg .pred %small; .local .b32 saved;
  ld.param.b32 %v0, [in]; and.b32 %v0, %v0, 7; setp.lt.u32 %small, %v0, 2; @%small bra done;
  st.local.b32 [saved], %v0; sub.u32 %v1, %v0, 1;
  { .param .b32 x; .param .b32 y; st.param.b32 [x], %v1; call (y), fibonacci, (x);
    ld.param.b32 %v2, [y]; }
  ld.local.b32 %v1, [saved]; sub.u32 %v1, %v1, 2;
  { .param .b32 x; .param .b32 y; st.param.b32 [x], %v1; call (y), fibonacci, (x);
    ld.param.b32 %v3, [y]; }
  add.u32 %v0, %v2, %v3;
  done: st.param.b32 [out], %v0; ret; }
.func (.param .align 8 .b8 out[16]) turn(.param .align 8 .b8 in[16], .param .b64 pointer) {
  .reg .b64 %w<3>; .reg .b32 %v; ld.param.b64 %w0, [in]; ld.param.s8 %v, [in+9];
  ld.param.b64 %w2, [pointer]; st.b32 [%w2], %v;
  st.param.b64 [out+8], %w0; st.param.v2.b32 [out], {%v, 5}; ret; }
.global .u64 functions[4] = {twice, inverse, fibonacci, twice};
"""
CALL = """{{ .param .b32 x; .param .b32 y; st.param.b32 [x], %a; {}
ld.param.b32 %r0, [y]; }} keep %r0;"""
PICK = (
    "mov.u64 %d0, functions; and.b64 %d1, %x1, 24; add.u64 %d0, %d0, %d1; ld.global.u64 %d0, [%d0];"
)
CALLS = {
    "call": CALL.format("call (y), twice, (x);"),
    "call.uni": CALL.format("call.uni (y), inverse, (x);"),
    "call that recurses": CALL.format("call (y), fibonacci, (x);"),
    "call that exits": CALL.format("call (y), leave_if_odd, (x);"),
    "call by some lanes": "setp.lt.s32 %p0, %b, 0; @%p0 bra out;"
    + CALL.format("call (y), inverse, (x);")
    + "out: vote.sync.ballot.b32 %r1, %p0, -1; keep %r1;",
    "call with a prototype": PICK
    + CALL.format(
        "shape: .callprototype (.param .b32 _) _ (.param .b32 _); call (y), %d0, (x), shape;"
    ),
    "call with a list of targets": PICK
    + CALL.format("known: .calltargets twice, inverse, fibonacci; call (y), %d0, (x), known;"),
    "call with structures": """.local .b32 place; cvta.local.u64 %d0, place;
    { .param .align 8 .b8 x[16]; .param .b64 p; .param .align 8 .b8 y[16];
    st.param.b64 [x], %x0; st.param.b64 [x+8], %x1; st.param.b64 [p], %d0; call (y), turn, (x, p);
    ld.param.b64 %d1, [y]; ld.param.b64 %d2, [y+8]; } ld.local.b32 %r0, [place];
    keep %d1, %d2, %r0;""",
}
ARMS = """arms: .branchtargets one, two, three, one; brx.idx{} %r0, arms;
one: add.u32 %a, %a, 1; two: mul.lo.u32 %a, %a, 3; bra out; three: not.b32 %a, %a; out: keep %a;"""
BRANCHES = {
    "brx.idx": "and.b32 %r0, %b, 3;" + ARMS.format(""),
    "brx.idx.uni": "shr.u32 %r0, %t, 5;" + ARMS.format(".uni"),
    "bra in nested loops": """and.b32 %r0, %b, 7;
    outer: and.b32 %r1, %a, 3; inner: mad.lo.u32 %a, %a, 5, %r1; setp.lt.u32 %p0, %a, 0x10000000;
    @%p0 bra out; sub.s32 %r1, %r1, 1; setp.ge.s32 %p0, %r1, 0; @%p0 bra inner;
    sub.s32 %r0, %r0, 1; setp.lt.s32 %p0, %r0, 0; @!%p0 bra outer;
    out: redux.sync.add.u32 %r2, %a, -1; keep %a, %r2;""",
    "bra into a loop's middle": """and.b32 %r0, %b, 7; setp.lt.s32 %p0, %c, 0; @%p0 bra middle;
    top: mul.lo.u32 %a, %a, 3; middle: add.u32 %a, %a, %r0; sub.s32 %r0, %r0, 1;
    setp.gt.s32 %p0, %r0, 0; @%p0 bra top; keep %a;""",
    "ret by some lanes": "setp.lt.s32 %p0, %b, 0; @%p0 ret; keep %a;",
    "nanosleep": "nanosleep.u32 20; and.b32 %r0, %a, 63; nanosleep.u32 %r0; keep %a;",
    "griddepcontrol": "griddepcontrol.wait; keep %a; griddepcontrol.launch_dependents;",
}

VECTORS = ["tid", "ntid", "ctaid", "nctaid", "clusterid", "nclusterid"]
VECTORS += ["cluster_ctaid", "cluster_nctaid"]
SPECIALS = [f"%{name}.{axis}" for name in VECTORS for axis in "xyz"]
SPECIALS += [f"%lanemask_{relation}" for relation in ["eq", "lt", "le", "gt", "ge"]]
SPECIALS += ["%laneid", "%nwarpid", "%cluster_ctarank", "%cluster_nctarank", "WARP_SZ"]
SPECIALS += ["%dynamic_smem_size", "%total_smem_size"]

# Formats, and their arguments: ints of 32 bits, (ints of 64,), doubles, and None for a string.
PRINTS = {
    "plain text, 100%%": [],
    "%d %i %u %x %X %o %c": [-5, 6, -7, 255, 0xABC, 8, 65],
    "%5d|%-5d|%05d|%+d|% d|%#x|%#o|%.3d": [1, 2, 3, 4, 5, 6, 7, 8],
    "%d %ld %lld %llu %llx %lu": [1, (-2,), (-(2**40),), (-1,), (2**50,), (2**33,)],
    "%hd %hu %hx": [70000, -1, 0x12345],
    "%f %e %g %E %G %a %A": [1.5, -2.25e10, 1e-7, 3.0, 1e20, 0.75, 10.0],
    "%d %8.3f|%-10.2e|%+.0f|%#g|%lf": [1, 3.14159, 1234.5, 2.5, 1.0, 0.1],
    "%f %f %f %g": [float("inf"), float("-inf"), float("nan"), -0.0],
    "%s|%8s|%-8s|%.2s": [None] * 4,
    "%p %p": [(0x1234,), (0,)],
    "%s": [(0,)],
    "%*d|%d": [6, 42, 7],
}


def text(name, value):
    return f".global .b8 {name}[{len(value) + 1}] = {{{', '.join(map(str, value.encode()))}, 0}};"


def printing(form, arguments):
    stores, offset = [], 0
    for argument in arguments:
        size = 4 if isinstance(argument, int) else 8
        offset += -offset % size
        if isinstance(argument, float):
            argument = "0x" + struct.pack(">d", argument).hex()
        value = (
            "%d2" if argument is None else argument[0] if isinstance(argument, tuple) else argument
        )
        stores.append(f"st.local.b{8 * size} [list+{offset}], {value};")
        offset += size
    declarations = f""".extern .func (.param .b32 n) vprintf(.param .b64 form, .param .b64 list);
    {text("form", form + chr(10))} {text("word", "word")}"""
    body = f""".local .align 8 .b8 list[128]; cvta.global.u64 %d0, form; cvta.local.u64 %d1, list;
    cvta.global.u64 %d2, word; {" ".join(stores)}
    {{ .param .b64 f; .param .b64 l; .param .b32 n; st.param.b64 [f], %d0; st.param.b64 [l], %d1;
    call (n), vprintf, (f, l); ld.param.b32 %r0, [n]; }} keep %r0;"""
    return Probe(f"printf {form}", body, 1, declarations=declarations)


def probes():
    for name, body in CALLS.items():
        yield Probe(name, body, declarations=FUNCTIONS)
    for name, body in BRANCHES.items():
        yield Probe(name, body, 128)
    shape = {"block": (5, 3, 3), "grid": (4, 6, 2), "dynamic_bytes": 200}
    for suffix, cluster in [("", None), (" in a cluster", (2, 2, 2))]:
        for name in SPECIALS:
            yield Probe(name + suffix, f"mov.u32 %r0, {name}; keep %r0;", cluster=cluster, **shape)
        body = "mov.pred %p0, %is_explicit_cluster; keep %p0;"
        yield Probe("%is_explicit_cluster" + suffix, body, cluster=cluster, **shape)
    for size in [0, 100, 300, 1100]:
        body = "mov.u32 %r0, %total_smem_size; keep %r0;"
        yield Probe(f"%total_smem_size with {size} bytes", body, dynamic_bytes=size, tile_bytes=512)
    for name in ["%clock64", "%globaltimer"]:
        body = f"mov.u64 %d0, {name}; mov.u64 %d1, {name}; setp.ge.u64 %p0, %d1, %d0; keep %p0;"
        yield Probe(f"{name} does not go back", body)
    body = "mov.u32 %r0, %smid; mov.u32 %r1, %nsmid; setp.lt.u32 %p0, %r0, %r1; keep %p0;"
    yield Probe("%smid is below %nsmid", body, grid=200, block=1)
    for form, arguments in PRINTS.items():
        yield printing(form, arguments)
