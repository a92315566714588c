"""The types of generated kernels, their constants, and the one buffer of inputs that all read."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ptx.scalar.operands import FLOATS, Random, edges, random_values, width


@dataclass(frozen=True)
class Type:
    element: str
    length: int = 1

    def __str__(self):
        return self.element if self.length == 1 else f"Vector<{self.element}, {self.length}>"

    @classmethod
    def named(cls, name):
        """Such as f16x2."""
        element, _, length = name.partition("x")
        return cls(element, int(length or 1))

    @property
    def bits(self):
        return width(self.element.replace("i", "s"))

    @property
    def size(self):
        return self.bits // 8 * self.length

    @property
    def is_float(self):
        return self.element in FLOATS

    @property
    def is_signed(self):
        return self.element[0] == "i"

    @property
    def scalar(self):
        return Type(self.element)

    @property
    def unsigned(self):
        return replace(self, element=f"u{self.bits}")

    @property
    def signed(self):
        return replace(self, element=f"i{self.bits}")

    @property
    def table(self):
        return self.element if self.is_float else self.unsigned.element


BOOL = Type("bool")
U32 = Type("u32")
# A type is drawn as often as it is named.
SCALARS = [
    Type(name)
    for name in ["u8", "i8", "bf16", *["u16", "i16", "u64", "i64", "f64"] * 2]
    + ["f16"] * 3
    + ["u32", "i32", "f32"] * 4
]
VECTORS = [
    Type.named(name)
    for name in ["u16x2", "i16x2", "f16x2", "f32x2"] * 2
    + ["u8x2", "u8x4", "i8x4", "f16x4", "i16x4", "bf16x2", "u32x2", "i32x2", "f32x4", "u32x4"]
]
TYPES = SCALARS * 2 + VECTORS

TABLES = ["u64", "f64", "u32", "f32", "u16", "f16", "bf16", "u8"]
TABLE_LENGTH = 1 << 14


@cache
def table(name):
    random = Random(f"generated {name}", TABLE_LENGTH)
    known = np.array(edges(name), np.uint64)
    choices = [known[random.below(len(known))], *(random_values(random, name) for _ in range(2))]
    if name in FLOATS:
        # Without enough values near 1, a long formula would give little but 0, infinity and NaN.
        exponent, mantissa = FLOATS[name]
        field = (random.between(-3, 4) + 2 ** (exponent - 1) - 1).astype(np.uint64)
        high = (random.below(2) << np.uint64(exponent) | field) << np.uint64(mantissa)
        choices += [high | random.below(2**mantissa) for _ in range(2)]
    return random.one_of(*choices).astype(f"<u{width(name) // 8}")


def table_offset(name):
    return sum(width(earlier) // 8 * TABLE_LENGTH for earlier in TABLES[: TABLES.index(name)])


@cache
def inputs():
    return np.frombuffer(b"".join(table(name).tobytes() for name in TABLES), np.uint8)


def literal(random, type):
    """Half are of those that AMD's instructions hold with no extra word."""
    if type.length > 1:
        if random.random() < 0.5:
            return f"{type}({literal(random, type.scalar)})"
        return f"({type}{{{', '.join(literal(random, type.scalar) for _ in range(type.length))}}})"
    if random.random() < 0.5:
        if type.is_float:
            magnitude = random.choice(["0.5", "1.0", "2.0", "4.0", "3.0", "0.15915494309189532"])
            return f"{type}({random.choice(['', '-'])}{magnitude})"
        return f"{type}({random.choice([random.randint(-16, 64), random.randint(-999, 9999)])})"
    bits = int(random.choice(table(type.table)))
    return f"__builtin_bit_cast({type}, {type.unsigned}({bits:#x}ULL))"
