"""A random kernel whose output is fixed to the bit by its seed, on any chip.

Nothing in it is undefined, or depends on the size of a wave or on the order of threads.
"""

import math
from pathlib import Path
from random import Random

import numpy as np

from amdgpu.generated import statements
from amdgpu.generated.expressions import Body, Variable
from amdgpu.generated.values import SCALARS, TYPES, U32, table

PRELUDE = Path(__file__).with_name("prelude.cuh")
BLOCKS = [(32, 1, 1), (64, 1, 1), (96, 1, 1), (128, 1, 1), (16, 2, 3), (8, 20, 1)]
BLOCKS += [(7, 1, 1), (45, 1, 1), (5, 7, 3), (65, 1, 1)]
GRIDS = [(12, 1, 1), (3, 4, 1), (2, 3, 2)]


class Kernel:
    """Its output is a record for each thread, and totals that atomics make."""

    def __init__(self, seed):
        self.seed, self.name, self.random = seed, f"kernel{seed}", Random(seed)
        self.block, self.grid = self.random.choice(BLOCKS), self.random.choice(GRIDS)
        self.block_size = math.prod(self.block)
        self.threads = self.block_size * math.prod(self.grid)
        # With few types, values are used again.
        self.types = self.random.sample(TYPES, 5)
        self.declarations, self.names, self.scalars = [], 0, []
        self.fields, self.record_size, self.workspace_size = {}, 0, 16
        self.totals, self.attributes = bytearray(16), ""
        self.source = self.written()

    def new_name(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def place_in_record(self, size, name):
        offset = self.record_size + -self.record_size % size
        self.fields[offset], self.record_size = (name, size), offset + size
        return offset

    def place_in_workspace(self, size):
        offset = self.workspace_size
        self.workspace_size += -(-size * self.threads // 16) * 16
        return offset

    def place_in_totals(self, type, count):
        """Floats start at 0 and get small integers, so that their sums are exact."""
        offset, start = len(self.totals), self.random.randrange(1000)
        first = table(type.table)[start : start + count].tobytes()
        self.totals += bytes(len(first)) if type.is_float else first
        return offset

    def written(self):
        random, body = self.random, Body(self.random, self, has_record=True)
        parameters = ""
        for type in [U32, *(type for type in self.types if type in SCALARS)]:
            body.variables.append(Variable(self.new_name("argument"), type, is_uniform=True))
            parameters += f", {type} {body.variables[-1].name}"
            self.scalars.append(random.choice(table(type.table)))
        chosen = [statements.compute] * 6 + [statements.compute_uniform] * 3
        chosen += random.sample(statements.STRUCTURES, 3)
        for statement in random.sample(chosen, len(chosen)):
            statement(body, 2)
        body.keep(U32, "trace")
        if body.chance(0.2):
            statements.leave(body, 0)
        self.record_size += -self.record_size % 16
        (width, height, _), (columns, rows, _) = self.block, self.grid
        row = "thread_y()" + f" + {height} * thread_z()" * (self.block[2] > 1)
        layer = "block_y()" + f" + {rows} * block_z()" * (self.grid[2] > 1)
        width = random.choice([width, "block_width()"])
        lines = [
            f"namespace of_{self.name} {{",
            *self.declarations,
            f"KERNEL {self.attributes}void {self.name}(",
            "    const u8* __restrict__ in, u8* __restrict__ records,",
            f"    u8* __restrict__ totals, u8* __restrict__ workspace{parameters}) {{",
            f"  const u32 local = thread_x(){f' + {width} * ({row})' * (height > 1)};",
            f"  const u32 block = block_x(){f' + {columns} * ({layer})' * (rows > 1)};",
            f"  const u32 thread = block * {self.block_size} + local;",
            f"  u8* const record = records + thread * {self.record_size};",
            "  u32 trace = 0;",
            *body.lines,
            "}\n}\n",
        ]
        return "\n".join(lines)

    def arguments(self, inputs):
        """Those of a launch, and the array that then has its output."""
        end = self.threads * self.record_size
        output = np.concatenate([np.zeros(end, np.uint8), np.array(self.totals)])
        workspace = np.zeros(self.workspace_size, np.uint8)
        return [inputs, output[:end], output[end:], workspace, *self.scalars], output

    def first_difference(self, got, want):
        """Names the earliest value that differs, as the others may only follow from it."""
        end = self.threads * self.record_size
        differs = np.frombuffer(got, np.uint8) != np.frombuffer(want, np.uint8)
        by_thread = differs[:end].reshape(self.threads, -1)
        for offset, (name, size) in self.fields.items():
            threads = np.flatnonzero(by_thread[:, offset : offset + size].any(axis=1))
            if threads.size:
                start = threads[0] * self.record_size + offset
                a, b = (output[start : start + size][::-1].hex() for output in (got, want))
                return f"{name} is 0x{a}, not 0x{b}, in thread {threads[0]} (of {threads.size})"
        place = np.flatnonzero(differs)[0]
        return f"byte {place - end} of the totals" if place >= end else f"stray byte {place}"


def source_of(kernels):
    return f'#include "{PRELUDE}"\n\n' + "\n".join(kernel.source for kernel in kernels)
