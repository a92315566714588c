"""Copies of a tensor's boxes, and tensor maps that a kernel edits."""

from dataclasses import dataclass, replace
from itertools import product
from math import prod

import numpy as np

from ptx.threads.atomics import pairs
from ptx.threads.copies import COMMIT, SIGNAL, expect
from ptx.threads.moves import POLICY
from ptx.threads.probe import Probe, bits_of, noise, wait

INTEGERS = ["u8", "u16", "u32", "s32", "u64", "s64"]
FLOATS = ["f16", "f32", "f64", "bf16", "f32_ftz", "tf32", "tf32_ftz"]
# In the driver's order, and then in that of tensormap.replace.
TYPES = INTEGERS + FLOATS
EDITED_TYPES = [*INTEGERS, "f16", "f32", "f32_ftz", "f64", "bf16", "tf32", "tf32_ftz"]
SWIZZLES = [0, 32, 64, 128]
TILE_BYTES = 9216
MAP = "mov.u64 %d0, extra; cvta.param.u64 %d0, %d0;"
REDUCTIONS = {
    "add": ["u32", "s32", "u64", "f16", "bf16", "f32", "f32_ftz"],
    "min": ["u32", "s32", "u64", "s64", "f16", "bf16"],
    "max": ["u32", "s32", "u64", "s64", "f16", "bf16"],
    "inc": ["u32"],
    "dec": ["u32"],
    **{op: ["u32", "s32", "u64"] for op in ["and", "or", "xor"]},
}


@dataclass(frozen=True)
class Tensor:
    type: str
    sizes: tuple
    box: tuple
    swizzle: int = 0
    steps: tuple = (1,) * 5
    fills_with_nan: bool = False

    @property
    def width(self):
        return bits_of(self.type) // 8

    def strides(self):
        """Of each axis but the first, and then the whole size. Rows have gaps between them."""
        row = (self.sizes[0] * self.width + 31) // 16 * 16
        return [row * prod(self.sizes[1:axis]) for axis in range(1, len(self.sizes) + 1)]

    def box_bytes(self):
        return self.width * prod(
            -(-size // step) for size, step in zip(self.box, self.steps, strict=False)
        )

    def encode(self, driver, address):
        steps, swizzle = self.steps[: len(self.box)], SWIZZLES.index(self.swizzle)
        layout = (self.sizes, self.strides()[:-1], self.box, steps)
        element = TYPES.index(self.type)
        return driver.tensor_map(element, address, *layout, swizzle, self.fills_with_nan)

    def __str__(self):
        steps = f" steps {self.steps}" * (max(self.steps) > 1)
        notes = f" swizzle {self.swizzle}" * bool(self.swizzle) + " NaN" * self.fills_with_nan
        return f"{self.type} {self.sizes} box {self.box}{steps}{notes}"


def box_at(corner):
    return f"[%d0, {{{', '.join(map(str, corner))}}}]"


def loading(tensor, corner, offset=0, modifiers="", operands=""):
    copy = f"cp.async.bulk.tensor.{len(corner)}d.shared::cluster.global.tile.{SIGNAL}{modifiers}"
    return f"""{expect(tensor.box_bytes())}
    @%first {copy} [%tile+{offset}], {box_at(corner)}, [%barrier]{operands}; {wait()}"""


def probe(name, tensor, body, **more):
    given = {"memory": noise(tensor.strides()[-1], 8), "extra": tensor.encode, **more}
    return Probe(name, MAP + body, tile_bytes=TILE_BYTES, arrivals=1, **given)


def load(tensor, corner, offset=0, **more):
    name = f"load {tensor} at {corner}" + f" to {offset}" * bool(offset)
    return probe(name, tensor, loading(tensor, corner, offset), **more)


def store(tensor, corner, offset=0, op=None, **more):
    copy = f"cp{'.reduce' * bool(op)}.async.bulk.tensor.{len(corner)}d.global.shared::cta"
    copy += f".{op}" * bool(op) + ".tile.bulk_group"
    body = f"@%first {copy} {box_at(corner)}, [%tile+{offset}]; {COMMIT}"
    name = f"{op or 'store'} {tensor} at {corner}" + f" from {offset}" * bool(offset)
    return probe(name, tensor, body, **more)


def shapes():
    for axes, swizzle in product(range(1, 6), SWIZZLES):
        sizes, box = (104, 7, 4, 3, 3)[:axes], (swizzle // 2 or 24, 5, 2, 3, 2)[:axes]
        tensor = Tensor("u16", sizes, box, swizzle)
        for corner in [(8, 1, 1, 0, 1), (96, 4, 3, 1, 2), (104, 0, 0, 0, 0)]:
            yield load(tensor, corner[:axes])
            yield store(tensor, corner[:axes])
        yield load(tensor, (-8, -2, -1, -1, 0)[:axes])
    for swizzle, row in product(SWIZZLES[1:], [16, 32, 48, 64, 96, 128]):
        tensor = Tensor("u8", (160, 30), (row, 19), swizzle)
        for offset in [0, 128, 640] if row <= swizzle else []:
            yield load(tensor, (16, 2), offset)
            yield store(tensor, (16, 2), offset)
    for steps, corner in product([(1, 2, 1), (1, 3, 2), (1, 8, 5)], [(0, 1, 0), (4, 15, 3)]):
        tensor = Tensor("u32", (12, 20, 6), (8, 10, 5), steps=steps)
        yield load(tensor, corner)
        yield store(tensor, corner)
    yield load(Tensor("u32", (12, 20), (8, 10), steps=(1, 3)), (0, -4))
    for name, length in [("u8", 21), ("u16", 13), ("u32", 5), ("u64", 3)]:
        tensor = Tensor(name, (length, 3), (256 // bits_of(name), 4))
        yield load(tensor, (0, 0))
        yield store(tensor, (0, 0))


def elements():
    for name in TYPES:
        values = name.removesuffix("_ftz").replace("tf32", "f32")
        old, new = pairs(values, 8192, bits_of(name) // 8) if name != "u8" else [noise(8192, 9)] * 2
        row = 2048 // bits_of(name)
        tensor = Tensor(name, (row, 32), (row, 32))
        memory = np.pad(old.reshape(32, 256), [(0, 0), (0, 16)])
        if values == "f32":
            memory.view(np.uint32)[26:, :32] &= 0xFFFFF000  # ties of tf32
        data = {"memory": memory, "tiles": np.resize(new, TILE_BYTES)}
        yield load(tensor, (0, 0), **data)
        yield store(tensor, (0, 0), **data)
        for op in [op for op, names in REDUCTIONS.items() if name in names]:
            yield store(tensor, (0, 0), op=op, **data)
        if name in FLOATS:
            yield load(Tensor(name, (13, 3), (16, 4), fills_with_nan=True), (0, -1))
    for axes in range(1, 6):
        tensor = Tensor("u32", (22, 7, 4, 3, 3)[:axes], (16, 5, 2, 3, 2)[:axes], 64)
        yield store(tensor, (8, 4, 3, 1, 2)[:axes], op="add")


def options():
    tensor, corner = Tensor("u16", (72, 20), (32, 8), 64), (8, 3)
    body = loading(tensor, corner, 0, ".L2::cache_hint", ", %d13")
    yield probe("load with a cache hint", tensor, POLICY + body)
    body = f"cp.async.bulk.prefetch.tensor.2d.L2.global.tile {box_at(corner)};"
    yield probe(
        "load to shared::cta", tensor, loading(tensor, corner).replace("::cluster", "::cta")
    )
    body += "prefetch.tensormap [%d0];"
    yield probe("load after prefetches", tensor, body + loading(tensor, corner))
    body = loading(tensor, corner, 0, ".multicast::cluster", ", %h0").replace(
        "@%first cp", "@%p0 cp"
    )
    body = "setp.eq.and.u32 %p0, %rank, 1, %first; mov.b16 %h0, 3;" + body
    yield probe("load with multicast", tensor, body, grid=2, cluster=2)


def edits(tensor, space, at):
    fields = [("global_address", 64, "%memory"), ("rank", 32, len(tensor.box) - 1)]
    for axis, (size, box, step) in enumerate(
        zip(tensor.sizes, tensor.box, tensor.steps, strict=False)
    ):
        sizes = {"global_dim": size, "box_dim": box, "element_stride": step}
        fields += [(field, 32, f"{axis}, {value}") for field, value in sizes.items()]
    fields += [("global_stride", 64, f"{i}, {s}") for i, s in enumerate(tensor.strides()[:-1])]
    fields += [("elemtype", 32, EDITED_TYPES.index(tensor.type)), ("interleave_layout", 32, 0)]
    fields += [("swizzle_mode", 32, SWIZZLES.index(tensor.swizzle))]
    fields += [("fill_mode", 32, int(tensor.fills_with_nan))]
    return "".join(
        f"@%first tensormap.replace.tile.{field}.{space}.b1024.b{bits} [{at}], {value};\n"
        for field, bits, value in fields
    )


def edited(tensor, space):
    """In shared memory the map starts as zeros, and in global memory as another tensor's."""
    body = "mov.u32 %r0, %lane; shl.b32 %r0, %r0, 2; cvta.global.u64 %d1, map;"
    if space == "global":
        body += f"""cvt.u64.u32 %d2, %r0; add.u64 %d3, %d0, %d2; ld.b32 %r1, [%d3];
        add.u64 %d3, %d1, %d2; st.b32 [%d3], %r1; bar.sync 0; {edits(tensor, space, "map")}
        fence.proxy.tensormap::generic.release.gpu;"""
    else:
        body += f""".shared .align 128 .b8 draft[128]; mov.u32 %r1, draft; add.u32 %r0, %r0, %r1;
        st.shared.b32 [%r0], 0; bar.sync 0; {edits(tensor, space, "draft")} bar.sync 0;
        tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned
            [map], [draft], 128;"""
    body += "fence.proxy.tensormap::generic.acquire.gpu [%d1], 128; mov.u64 %d0, %d1;"
    body += loading(tensor, (16, 2, 1, 0, 1)[: len(tensor.box)])
    more = {"block": 32, "declarations": ".global .align 128 .b8 map[128];"}
    more["extra"] = Tensor("u8", (16, 2), (16, 1)).encode
    return probe(f"tensormap.replace in {space} to {tensor}", tensor, body, **more)


def edited_maps():
    plain = Tensor("u16", (40, 9), (32, 8))
    tensors = [replace(plain, type=name, fills_with_nan=name in FLOATS) for name in TYPES]
    tensors += [replace(plain, box=(size // 2, 8), swizzle=size) for size in SWIZZLES[1:]]
    tensors += [replace(plain, steps=(1, 3)), Tensor("u8", (300,), (256,))]
    tensors += [Tensor("u16", (40, 5, 3, 2, 3)[:n], (16, 4, 2, 2, 2)[:n]) for n in [3, 4, 5]]
    return [edited(tensor, space) for tensor in tensors for space in ["shared::cta", "global"]]


def probes():
    return [*shapes(), *elements(), *options(), *edited_maps()]
