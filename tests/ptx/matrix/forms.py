"""Each form of the matrix instructions, in a kernel whose every block is one trial."""

import itertools
from dataclasses import dataclass

import numpy as np

from ptx.matrix.operands import BITS, FILLS, descriptors, metadata, operand

LAYOUTS = ["row", "col"]
FP8, INT8, INT4 = ["e4m3", "e5m2"], ["s8", "u8"], ["s4", "u4"]
ROUNDINGS = ["", ".rn", ".rz", ".rm", ".rp"]
SATURATIONS = ["", ".satfinite"]

KERNEL = """.version 8.7
.target {target}
.address_size 64
.extern .shared .align 1024 .b8 room[];
.visible .entry trial(.param .u64 registers, .param .u64 memory, .param .u64 settings,
                      .param .u64 results) {{
.reg .b{bits} a<16>, b<16>, c<128>, d<128>, e<1>;
.reg .b32 thread, block, tile, at, w<4>;
.reg .b64 from, to, image, pointer, setting<3>;
.reg .pred p;
mov.u32 thread, %tid.x; mov.u32 block, %ctaid.x; mov.u32 tile, room;
ld.param.u64 from, [settings]; mad.wide.u32 from, block, 24, from;
ld.u64 setting0, [from]; ld.u64 setting1, [from+8]; ld.u64 setting2, [from+16];
ld.param.u64 from, [registers]; mad.wide.u32 from, block, {input_bytes}, from;
ld.param.u64 to, [results]; mad.wide.u32 to, block, {result_bytes}, to;
ld.param.u64 image, [memory]; mad.wide.u32 image, block, {memory_bytes}, image;
mad.wide.u32 from, thread, {width}, from; mad.wide.u32 to, thread, {width}, to;
{body}
}}
"""
COPY = """shl.b32 at, thread, 4;
{label}: cvt.u64.u32 pointer, at; add.u64 pointer, pointer, image; add.u32 at, at, tile;
ld.{source}.v4.b32 {{w0, w1, w2, w3}}, [{read}]; st.{sink}.v4.b32 [{written}], {{w0, w1, w2, w3}};
sub.u32 at, at, tile; add.u32 at, at, {step}; setp.lt.u32 p, at, {size}; @p bra {label};"""
COPY_IN = {
    "label": "fill",
    "source": "global",
    "read": "pointer",
    "sink": "shared",
    "written": "at",
}
COPY_OUT = {
    "label": "dump",
    "source": "shared",
    "read": "at",
    "sink": "global",
    "written": "pointer",
}


@dataclass
class Form:
    name: str
    code: str
    inputs: dict  # the type and number of the registers a, b, c and e
    results: int = 0  # registers
    memory: tuple = ()  # the role, type and bytes of each part
    is_shared: bool = True
    threads: int = 32
    trials: int = 4 * FILLS
    width: int = 4  # of a register

    def ptx(self, target="sm_90a"):
        row, size = self.threads * self.width, sum(part[2] for part in self.memory)
        names = [f"{role}{i}" for role, (_, count) in self.inputs.items() for i in range(count)]
        kind = f"global.b{8 * self.width}"
        body = [f"ld.{kind} {name}, [from+{i * row}];" for i, name in enumerate(names)]
        sizes = {"step": 16 * self.threads, "size": size}
        if size and self.is_shared:
            body += [COPY.format(**COPY_IN, **sizes), "fence.proxy.async;" * (self.threads > 32)]
        body += ["bar.sync 0;", self.code, "bar.sync 0;"]
        if self.is_shared and not self.results:
            body.append(COPY.format(**COPY_OUT, **sizes))
        body += [f"st.{kind} [to+{i * row}], d{i};" for i in range(self.results)]
        return KERNEL.format(
            target=target,
            bits=8 * self.width,
            width=self.width,
            input_bytes=len(names) * row,
            result_bytes=self.results * row,
            memory_bytes=size,
            body="\n".join(body),
        )

    def arguments(self):
        row, spare = self.threads * self.width, np.zeros((self.trials, 0), np.uint8)
        registers = [
            metadata(name, self.trials, self.threads)
            if role == "e"
            else operand(role, name, self.trials, count * row)
            for role, (name, count) in self.inputs.items()
        ]
        memory = [operand(role, name, self.trials, size) for role, name, size in self.memory]
        b_start = sum(part[2] for part in self.memory[:-1])
        settings = [
            descriptors(f"a {self.name}", self.trials, 0),
            descriptors(f"{self.name} b ", self.trials, b_start),
            np.arange(self.trials, dtype=np.uint64) != 2 + len(self.name) % 8,  # wgmma's scale-d
        ]
        results = np.zeros((self.trials, self.results * row), np.uint8)
        arrays = [
            np.hstack([spare, *registers]),
            np.hstack([spare, *memory]),
            np.stack(settings, 1),
        ]
        return [a if a.size else np.zeros((1, 1), np.uint8) for a in (*arrays, results)]

    def run(self, module):
        """The bytes of its results, or of its memory if it is a store."""
        _, memory, _, results = arguments = self.arguments()
        shared = memory.shape[1] if self.memory else 0
        module.launch("trial", *arguments, grid=self.trials, block=self.threads, shared=shared)
        return results if self.results else memory


def vector(role, count):
    return "{" + ", ".join(f"{role}{i}" for i in range(count)) + "}"


def registers(name, elements):
    return elements * BITS[name] // max(BITS[name], 32) // 32


def product(name, sizes, types, counts=None, selector=None):
    (m, n, k), (d, a, b, c) = sizes, types
    is_sparse = selector is not None
    elements = [m * n, m * k // (1 + is_sparse), n * k, m * n]
    counts = counts or list(map(registers, types, elements))
    operands = ", ".join(map(vector, "dabc", counts)) + f", e0, {selector}" * is_sparse
    inputs = {"a": (a, counts[1]), "b": (b, counts[2]), "c": (c, counts[3])}
    inputs |= {"e": (a, 1)} if is_sparse else {}
    label = name + f" {selector}" * is_sparse
    return Form(label, f"{name} {operands};", inputs, counts[0], width=8 if d == "f64" else 4)


def shape(sizes):
    return "m{}n{}k{}".format(*sizes)


def pairs(names):
    return itertools.product(names, repeat=2)


def type_lists():
    """The types of D, A and B, with each option that they have."""
    yield from [("f16", "f16", "f16", ""), ("f32", "f16", "f16", "")]
    yield from [("f32", "bf16", "bf16", ""), ("f32", "tf32", "tf32", "")]
    yield from [(d, a, b, "") for d in ("f16", "f32") for a, b in pairs(FP8)]
    yield from [("s32", a, b, s) for a, b in [*pairs(INT8), *pairs(INT4)] for s in SATURATIONS]


def mma_forms():
    for d, a, b, option in type_lists():
        k, types = 256 // BITS[a], (d, a, b, d)
        rest = f"row.col{option}.{'.'.join(types)}"
        for sizes in [(16, 8, k // 2), (16, 8, k)] + [(8, 8, k // 2)] * (d == "s32"):
            yield product(f"mma.sync.aligned.{shape(sizes)}.{rest}", sizes, types)
        for depth in [2 * k] + [k] * (a not in FP8):
            selectors = (4 if BITS[a] >= 16 else 2) * k // depth
            for selector in range(
                selectors if (a, d) not in itertools.product(FP8, ["f16"]) else 0
            ):
                sparse = "sp::ordered_metadata" if selector == 0 else "sp"
                name = f"mma.{sparse}.sync.aligned.m16n8k{depth}.{rest}"
                yield product(name, (16, 8, depth), types, selector=selector)
    for sizes in [(8, 8, 4), (16, 8, 4), (16, 8, 8), (16, 8, 16)]:
        for rounding in ROUNDINGS:
            name = f"mma.sync.aligned.{shape(sizes)}.row.col{rounding}.f64.f64.f64.f64"
            yield product(name, sizes, ["f64"] * 4)
    for sizes, op in itertools.product([(8, 8, 128), (16, 8, 128), (16, 8, 256)], ["and", "xor"]):
        name = f"mma.sync.aligned.{shape(sizes)}.row.col.s32.b1.b1.s32.{op}.popc"
        yield product(name, sizes, ("s32", "b1", "b1", "s32"))
    for (x, y), (d, c) in itertools.product(
        pairs(LAYOUTS), [("f16", "f16"), ("f32", "f16"), ("f32", "f32")]
    ):
        name = f"mma.sync.aligned.m8n8k4.{x}.{y}.{d}.f16.f16.{c}"
        yield product(name, (8, 8, 4), (d, "f16", "f16", c), [BITS[d] // 4, 2, 2, BITS[c] // 4])


def wmma_shapes():
    """A shape, a type of its factors, and the types of its sums."""
    for sizes in [(16, 16, 16), (32, 8, 16), (8, 32, 16)]:
        yield from [(sizes, "f16", ["f16", "f32"]), (sizes, "bf16", ["f32"])]
        yield from [(sizes, name, ["s32"]) for name in INT8]
    yield from [((16, 16, 8), "tf32", ["f32"]), ((8, 8, 4), "f64", ["f64"])]
    yield from [((8, 8, 32), name, ["s32"]) for name in INT4]
    yield (8, 8, 128), "b1", ["s32"]


def wmma_products():
    for sizes, a, sums in wmma_shapes():
        m, n, k = sizes
        layouts = pairs(LAYOUTS) if BITS[a] >= 8 else [LAYOUTS]
        options = {"f64": ROUNDINGS, "b1": [".and.popc", ".xor.popc"]}.get(a, [""])
        options = SATURATIONS if a in INT8 + INT4 else options
        for (x, y), (d, c), option in itertools.product(layouts, pairs(sums), options):
            types = (d, a, a, c)
            counts = list(map(registers, types, [m * n, m * k, n * k, m * n]))
            counts[1:3] = [8, 8] if a == "f16" else counts[1:3]
            first, middle, last = (
                option * (a in group) for group in (["b1"], ["f64"], INT8 + INT4)
            )
            names = f"{d}.{c}" if a == "f16" else ".".join(types)
            name = f"wmma.mma{first}.sync.aligned.{x}.{y}.{shape(sizes)}{middle}.{names}{last}"
            yield product(name, sizes, types, counts)


def wmma_transfer(role, layout, sizes, name, space):
    m, n, k = sizes
    rows, cols = {"a": (m, k), "b": (k, n)}.get(role, (m, n))
    count = 8 if name == "f16" and role in "ab" else registers(name, rows * cols)
    length = cols if layout == "row" else rows
    stride = "" if space == ".global" else f", {length + 256 // BITS[name]}"
    address = {".global": "[image]", ".shared": "[tile+32]", "": "[pointer]"}[space]
    parts = [address, vector("c", count)] if role == "d" else [vector("d", count), address]
    verb = "store" if role == "d" else "load"
    mnemonic = f"wmma.{verb}.{role}.sync.aligned.{layout}.{shape(sizes)}{space}.{name}"
    code = f"cvta.shared.u64 pointer, room; {mnemonic} {', '.join(parts)}{stride};"
    return Form(
        mnemonic,
        code,
        {"c": ("b32", count)} if role == "d" else {},
        0 if role == "d" else count,
        memory=(("memory", "b32", 2560),),
        is_shared=space != ".global",
        trials=1,
        width=8 if name == "f64" else 4,
    )


def wmma_transfers():
    fragments = {}
    for sizes, a, sums in wmma_shapes():
        fragments |= dict.fromkeys((role, sizes, a) for role in "ab")
        fragments |= dict.fromkeys((role, sizes, c) for role in "cd" for c in sums)
    for (role, sizes, name), layout in itertools.product(fragments, LAYOUTS):
        if BITS[name] >= 8 or layout == LAYOUTS["ab".index(role)]:
            for space in (".global", ".shared", ""):
                yield wmma_transfer(role, layout, sizes, name, space)


def matrix_moves():
    rows = "mul.lo.u32 at, thread, 13; and.b32 at, at, 63; mad.lo.u32 at, at, 16, tile;"
    rows += "cvt.u64.u32 pointer, at; cvta.shared.u64 pointer, pointer;"
    memory = (("memory", "b32", 2048),)
    for count, turn, space in itertools.product([1, 2, 4], ["", ".trans"], ["", ".shared"]):
        rest = f"matrix.sync.aligned.m8n8.x{count}{turn}{space}.b16"
        address = "[at+16]" if space else "[pointer]"
        load = f"{rows} ld{rest} {vector('d', count)}, {address};"
        store = f"{rows} st{rest} {address}, {vector('c', count)};"
        yield Form(f"ld{rest}", load, {}, count, memory, trials=1)
        yield Form(f"st{rest}", store, {"c": ("b32", count)}, 0, memory, trials=1)
    name = "movmatrix.sync.aligned.m8n8.trans.b16"
    yield Form(name, f"{name} d0, a0;", {"a": ("b32", 1)}, 1, trials=1)


def wgmma(n, d, a, b, option, a_in_registers, signs=(1, 1), turns=(0, 0), selector=None):
    is_sparse = selector is not None
    count, k = registers(d, 16 * n), 256 // BITS[a] * (1 + is_sparse)
    name = f"wgmma.mma_async{'.sp' * is_sparse}.sync.aligned.m64n{n}k{k}{option}.{d}.{a}.{b}"
    name += ".and.popc" * (a == "b1")
    rest = [*signs] * (d != "s32") + [*turns][a_in_registers:] * (BITS[a] == 16)
    sources = [vector("a", 4) if a_in_registers else "setting0", "setting1"]
    operands = [vector("d", count), *sources, *["e0", selector] * is_sparse, "p", *rest]
    code = f"""{" ".join(f"mov.b32 d{i}, c{i};" for i in range(count))}
shr.u32 at, tile, 4; cvt.u64.u32 pointer, at; setp.ne.u64 p, setting2, 0;
add.u64 setting0, setting0, pointer; add.u64 setting1, setting1, pointer;
wgmma.fence.sync.aligned;
{name} {", ".join(map(str, operands))};
wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"""
    inputs = {"a": (a, 4)} if a_in_registers else {}
    inputs |= {"c": (d, count)} | ({"e": (a, 1)} if is_sparse else {})
    # Room for any descriptor, in a few sizes so that forms share their operands.
    memory = (("a", a, 14 << 10), ("b", b, (14 if n <= 64 else 38) << 10))[a_in_registers:]
    details = ["registers" if a_in_registers else "shared", *[selector] * is_sparse, *rest]
    label = " ".join(map(str, [name, *details]))
    return Form(label, code, inputs, count, memory, threads=128, trials=FILLS)


def wgmma_forms():
    kinds = [kind for kind in type_lists() if kind[1] not in INT4] + [("s32", "b1", "b1", "")]
    for (d, a, b, option), in_registers in itertools.product(kinds, [False, True]):
        for signs in pairs([1, -1]) if d != "s32" else []:
            yield wgmma(16, d, a, b, option, in_registers, signs)
        for turns in pairs([0, 1]) if BITS[a] == 16 else []:
            yield wgmma(80, d, a, b, option, in_registers, turns=turns)
        if d == "s32":
            yield wgmma(16, d, a, b, option, in_registers)
        for selector in range(0 if a == "b1" else 2 if BITS[a] >= 16 else 1):
            yield wgmma(16, d, a, b, option, in_registers, turns=(selector,) * 2, selector=selector)
    for (d, a, b, option), n in itertools.product(kinds, range(8, 257, 8)):
        if (
            a == b
            and a not in ("e5m2", "u8")
            and not option
            and (d != "s32" or n < 32 or n % 16 == 0)
        ):
            yield wgmma(n, d, a, b, option, n % 24 == 0, turns=(0, n // 8 % 2))


FAMILIES = [matrix_moves, mma_forms, wmma_transfers, wmma_products, wgmma_forms]


def all_forms():
    return {form.name: form for family in FAMILIES for form in family()}
