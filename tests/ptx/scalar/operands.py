"""Edge and random operands, as bits in uint64. They depend on nothing but their kinds and count."""

import hashlib
from functools import cache

import numpy as np

# The bits of the exponent and of the mantissa.
FLOATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
U = np.uint64


def width(kind):
    """Of a value. `count` is a small number, such as a shift's."""
    if kind.endswith("x2"):
        return 2 * width(kind[:-2])
    return {"pred": 1, "count": 32}.get(kind) or int(kind.lstrip("bfsu"))


def ones(count):
    return U(2**count - 1)


class Random:
    """SHAKE's output is fixed by a standard, which that of NumPy's generators is not."""

    def __init__(self, seed, count):
        self.seed, self.count = seed, count

    def bits(self):
        self.seed += "."
        return np.frombuffer(hashlib.shake_128(self.seed.encode()).digest(8 * self.count), "<u8")

    def below(self, limit):
        return self.bits() % U(limit)

    def between(self, low, high):
        return self.below(high - low + 1).astype(np.int64) + low

    def one_of(self, *choices):
        return np.choose(self.between(0, len(choices) - 1), choices)


def edges(kind):
    if kind == "pred":
        return [0, 1]
    if kind == "count":
        return [0, 1, 7, 8, 15, 16, 17, 24, 31, 32, 33, 63, 64, 65, 255, 256, 257, 2**31, 2**32 - 1]
    size = width(kind)
    if kind not in FLOATS:
        near = [2**k + d for k in (0, 7, 8, 15, 16, 23, 24, 31, 32, 63) for d in (-1, 0)]
        return sorted({sign * value % 2**size for value in [*near, 2, 3] for sign in (1, -1)})
    exponent, mantissa = FLOATS[kind]
    unit = 1 << mantissa
    one, infinity = (2 ** (exponent - 1) - 1) * unit, (2**exponent - 1) * unit
    small = [0, 1, unit // 2, unit - 1, unit, unit + 1, 2 * unit - 1]
    middle = [one - unit, one - 1, one, one + 1, one + unit // 2, one + unit, one + unit * 5 // 4]
    large = [infinity - 2 * unit, infinity - 2 * unit + 1, infinity - unit, infinity - 1, infinity]
    nans = [infinity + 1, infinity + unit // 2, infinity + unit // 3, infinity + unit - 1]
    return [sign << size - 1 | value for sign in (0, 1) for value in small + middle + large + nans]


def near_ties(random, size):
    """Random bits that end in a run of zeros, or are one off that, as the ties of a rounding do."""
    run = random.below(size)
    return (random.bits() >> run << run) + random.one_of(U(0), U(0), U(1), ones(64)) & ones(size)


def random_floats(random, kind):
    exponent, mantissa = FLOATS[kind]
    bias = 2 ** (exponent - 1) - 1
    # Around 1, the narrow formats, the integers, and the ends of f32 and of the format itself.
    ranges = [(-2, 2), (-2, 2), (-11, 10), (-27, 17), (0, 65), (-152, -124), (124, 128)]
    ranges += [(-128, -126), (-bias, 2 - bias), (bias - 2, bias), (-bias, bias + 1)]
    field = random.one_of(*(random.between(*ends) for ends in ranges)) + bias
    field = (field % 2**exponent).astype(U)
    nearly_two = ~(random.bits() >> U(64 - mantissa) >> random.below(mantissa))
    ties = [near_ties(random, mantissa) for _ in range(2)]
    fraction = random.one_of(random.bits(), random.bits(), nearly_two, *ties) & ones(mantissa)
    return (random.below(2) << U(exponent) | field) << U(mantissa) | fraction


def random_values(random, kind):
    size = width(kind)
    if kind in FLOATS:
        return random_floats(random, kind)
    if kind == "count":
        return random.one_of(random.below(34), random.below(70), random.bits()) & ones(size)
    short = random.one_of(random.bits() & ones(size), near_ties(random, size)) >> random.below(size)
    return random.one_of(random.bits(), near_ties(random, size), short, ~short) & ones(size)


def scalars(kinds, count, seed):
    """Every pair of the first two operands' edges; then edges among random values; then those."""
    random, columns, period = Random(f"{kinds} {seed}", count), [], 1
    index = np.arange(count)
    pairs = int(np.prod([len(edges(kind)) for kind in kinds[:2]]))
    for place, kind in enumerate(kinds):
        table = np.array(edges(kind), U)
        edge, value = table[random.below(len(table))], random_values(random, kind)
        if place > 0 and kind == kinds[0]:
            # Close to the first, or to its negation, for cancellations and comparisons.
            close = columns[0] + random.below(3) - U(1) ^ random.below(2) << U(width(kind) - 1)
            value = random.one_of(value, value, value, value, close & ones(width(kind)))
        value = np.where(index % 4 == place % 4, random.one_of(value, edge), value)
        first = table[index // period % len(table)] if place < 2 else edge
        columns.append(np.where(index < pairs, first, value))
        period *= len(table)
    return np.array(columns)


@cache
def operands(kinds, count):
    """A row for each of `kinds`."""
    halves = tuple(kind.removesuffix("x2") for kind in kinds)
    rows = scalars(halves, count, "low")
    if halves != kinds:
        high = scalars(halves, count, "high")[:, ::-1]
        for place, kind in enumerate(kinds):
            if kind != halves[place]:
                rows[place] |= high[place] << U(width(halves[place]))
    rows.flags.writeable = False
    return rows
