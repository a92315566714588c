"""A probe is a few lines of PTX, in a kernel that gives it operands and gathers what it leaves.

Its thread has 32 bytes of operands in %x0 to %x3, and their low words in %a, %b and %c. %t is its
number in the block, %lane that in the warp, and %rank its block's in the grid. %memory is a global
buffer, and `tile` a shared one whose address is in %tile. %cell and %slot are the thread's own 16
bytes of each. The made-up instruction `keep` adds registers to the results.
"""

import ctypes
import os
import re
import tempfile
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod

import numpy as np

from ptx.driver import dim3

KERNEL = """
.version 8.7
.target sm_90a
.address_size 64
{declarations}
.visible .entry probe(.param .u64 operands, .param .u64 memory, .param .u64 tiles,
                      .param .u64 results, .param .align 64 .b8 extra[128]) {cluster}
{{
.reg .pred %p<8>, %first, %again;
.reg .b16 %h<16>;
.reg .b32 %r<16>, %a, %b, %c, %t, %lane, %rank, %tile, %slot, %barrier, %i, %n;
.reg .b64 %d<16>, %x<4>, %thread, %operands, %memory, %cell, %tiles, %results, %at, %word;
.reg .b128 %q<4>;
.shared .align 1024 .b8 tile[{tile_bytes}];
.shared .align 8 .b8 barrier[16];
mov.u32 %t, %tid.z; mov.u32 %i, %tid.y; mad.lo.u32 %t, %t, {block[1]}, %i;
mov.u32 %i, %tid.x; mad.lo.u32 %t, %t, {block[0]}, %i;
mov.u32 %rank, %ctaid.z; mov.u32 %i, %ctaid.y; mad.lo.u32 %rank, %rank, {grid[1]}, %i;
mov.u32 %i, %ctaid.x; mad.lo.u32 %rank, %rank, {grid[0]}, %i;
and.b32 %lane, %t, 31; setp.eq.u32 %first, %t, 0;
mad.lo.u32 %i, %rank, {threads}, %t; cvt.u64.u32 %thread, %i;
ld.param.u64 %operands, [operands]; mad.lo.u64 %operands, %thread, 32, %operands;
ld.global.v2.b64 {{%x0, %x1}}, [%operands]; ld.global.v2.b64 {{%x2, %x3}}, [%operands+16];
cvt.u32.u64 %a, %x0; cvt.u32.u64 %b, %x1; cvt.u32.u64 %c, %x2;
ld.param.u64 %memory, [memory]; mad.lo.u64 %cell, %thread, 16, %memory;
ld.param.u64 %tiles, [tiles]; mad.wide.u32 %tiles, %rank, {tile_bytes}, %tiles;
ld.param.u64 %results, [results]; mad.lo.u64 %results, %thread, {result_bytes}, %results;
mov.u32 %tile, tile; mad.lo.u32 %slot, %t, 16, %tile; mov.u32 %barrier, barrier;
{body}
ret;
}}
"""
TILE_LOOP = """
mul.lo.u32 %i, %t, 8;
{label}: add.u32 %n, %tile, %i; cvt.u64.u32 %at, %i; add.u64 %at, %at, %tiles;
{move}
add.u32 %i, %i, {step}; setp.lt.u32 %again, %i, {tile_bytes}; @%again bra {label};
"""
CLUSTER_SYNC = "barrier.cluster.arrive; barrier.cluster.wait;"


def noise(size, seed):
    """Bytes that no release of NumPy changes."""
    return np.random.PCG64(seed).random_raw(-(-size // 8)).view(np.uint8)[:size].copy()


def wait(parity=0, barrier="%barrier"):
    """Waits for an mbarrier's phase, and keeps whether it came. It gives up, rather than hang."""
    return f"""{{ mov.u32 %n, 0;
    look: mbarrier.test_wait.parity.acquire.cluster.shared.b64 %p7, [{barrier}], {parity};
    add.u32 %n, %n, 1; setp.lt.and.u32 %again, %n, 20000, !%p7; @%again bra look; }} keep %p7;"""


@dataclass
class Probe:
    name: str
    body: str
    block: int | tuple = 64
    grid: int | tuple = 1
    cluster: int | tuple | None = None
    tile_bytes: int = 0  # of shared memory that is filled before the body, and kept after it
    arrivals: int = 0  # that the mbarrier at %barrier expects
    dynamic_bytes: int = 0
    declarations: str = ""
    operands: np.ndarray | None = None
    memory: np.ndarray | None = None
    tiles: np.ndarray | None = None
    extra: Callable | None = None  # makes the last parameter, from the driver and %memory

    def body_and_kept(self):
        kept = []

        def store(register):
            kept.append(register)
            place = f"[%results+{8 * len(kept) - 8}]"
            if register.startswith("%p"):
                return f"selp.b32 %i, 1, 0, {register}; st.global.b32 {place}, %i;"
            bits = {"%h": 16, "%d": 64, "%x": 64}.get(register[:2], 32)
            return f"st.global.b{bits} {place}, {register};"

        def stores(match):
            return " ".join(map(store, match[1].split(", ")))

        return re.sub(r"keep ([^;]+);", stores, self.body), max(len(kept), 1)

    def ptx(self):
        body, kept = self.body_and_kept()
        threads = prod(dim3(self.block))
        sync = CLUSTER_SYNC if self.cluster else "barrier.sync 0;"
        if self.tile_bytes or self.arrivals:
            body = f"fence.proxy.async; {sync}\n{body}\n{sync}"
        if self.arrivals:
            body = f"@%first mbarrier.init.shared.b64 [%barrier], {self.arrivals};\n{body}"
        if self.tile_bytes:
            fill, save = (
                TILE_LOOP.format(label=label, move=move, step=8 * threads, **vars(self))
                for label, move in [
                    ("fill", "ld.global.b64 %word, [%at]; st.shared.b64 [%n], %word;"),
                    ("save", "ld.shared.b64 %word, [%n]; st.global.b64 [%at], %word;"),
                ]
            )
            body = fill + body + save
        shape = self.cluster and ", ".join(map(str, dim3(self.cluster)))
        return KERNEL.format(
            declarations=self.declarations,
            cluster=f".explicitcluster .reqnctapercluster {shape}" if shape else "",
            tile_bytes=self.tile_bytes or 16,
            block=dim3(self.block),
            grid=dim3(self.grid),
            threads=threads,
            result_bytes=8 * kept,
            body=body,
        )

    def run(self, driver):
        """The bytes of what was kept, of the memory, of the tiles, and of what was printed."""
        blocks = prod(dim3(self.grid))
        threads = blocks * prod(dim3(self.block))

        def given(array, size, seed):
            return noise(size, seed) if array is None else array.view(np.uint8).ravel().copy()

        operands = given(self.operands, 32 * threads, 1)
        memory = driver.upload(given(self.memory, max(16 * threads, 4096), 2))
        tiles = given(self.tiles, blocks * (self.tile_bytes or 16), 3)
        results = np.zeros(8 * threads * self.body_and_kept()[1], np.uint8)
        extra = self.extra(driver, memory.address.value) if self.extra else noise(128, 4).tobytes()
        module = driver.load(self.ptx())
        shape = {"grid": self.grid, "block": self.block, "shared": self.dynamic_bytes}
        with captured_output() as printed:
            module.launch("probe", operands, memory, tiles, results, extra, **shape)
        parts = [results, memory.read(), tiles, np.frombuffer(printed, np.uint8)]
        memory.free()
        module.unload()
        return np.concatenate(parts)


@contextmanager
def captured_output():
    printed, standard_output = bytearray(), os.dup(1)
    with tempfile.TemporaryFile() as file:
        os.dup2(file.fileno(), 1)
        try:
            yield printed
        finally:
            ctypes.CDLL(None).fflush(None)
            os.dup2(standard_output, 1)
            os.close(standard_output)
        file.seek(0)
        printed += file.read()


def registers(bits, count, first=0):
    """Names of registers that hold so many bits."""
    prefix = {8: "%h", 16: "%h", 32: "%r", 64: "%d", 128: "%q"}[bits]
    return [f"{prefix}{first + i}" for i in range(count)]


def vector(names):
    return names[0] if len(names) == 1 else "{" + ", ".join(names) + "}"


def bits_of(type_name):
    return int(re.search(r"\d+", type_name)[0]) * (2 if type_name.endswith("x2") else 1)


def from_operands(bits, count, first=0, word=0):
    """Fills registers with the thread's operands from %x`word` on, as memory would hold them."""
    return " ".join(
        f"ld.global.b{bits} {name}, [%operands+{8 * word + i * bits // 8}];"
        for i, name in enumerate(registers(bits, count, first))
    )


def keep(names):
    if names[0].startswith("%q"):
        return f"mov.b128 {{%d14, %d15}}, {names[0]}; keep %d14, %d15;"
    return f"keep {', '.join(names)};"
