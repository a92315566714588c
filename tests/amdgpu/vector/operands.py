"""Edge and random operands for a form."""

import functools
import itertools
import random

from amdgpu.vector.exact import FLOATS
from amdgpu.vector.kernels import FLAG, IDLE, RESULT, random_lanes


def bits_of(kind):
    return {"24": 32}.get(kind[-2:], int(kind[-2:]))


@functools.cache
def edges(kind):
    """Every two of the first twelve meet."""
    if kind not in FLOATS:
        top = 1 << bits_of(kind) - 1
        small = [
            2,
            3,
            4,
            8,
            12,
            13,
            15,
            16,
            24,
            33,
            63,
            64,
            127,
            128,
            255,
            256,
            0x7FFF,
            0x8000,
            0xFFFF,
        ]
        large = [
            0x7FFFFF,
            0x800000,
            0x1000001,
            2**31,
            2**32 - 1,
            2**32,
            0x0B0A0908,
            0x07060504,
            0x03020100,
        ]
        return [
            x % (2 * top)
            for x in (0, 1, -1, top, top - 1, top + 1, 31, 32, -2, -24, -150, 5, *small, *large)
        ]
    form = FLOATS[kind]
    normal, infinity, one = 1 << form.fraction, form.infinity, form.encode(1.0)
    nans = [infinity + normal // 2 + 5, infinity + 3 + form.sign]
    first = [
        0,
        form.sign,
        infinity,
        infinity + form.sign,
        *nans,
        one,
        one - 1,
        normal,
        normal - 1,
        form.sign + 1,
        infinity - 1,
    ]
    values = [
        0.25,
        0.5,
        1.5,
        2.5,
        255.5,
        32767.5,
        65519.0,
        65520.0,
        2.0**31,
        2.0**32,
        2.0**-14 - 2.0**-25,
        2.0**-25,
        2.0**-126 - 2.0**-150,
    ]
    rest = [*map(form.encode, values), normal + 1, 2 * normal - 1, one + 1, form.encode(0.5) - 1]
    return first + rest + [code ^ form.sign for code in first + rest]


def draw(generator, kind):
    way = generator.randrange(4)
    if way == 0:
        return generator.choice(edges(kind))
    if way == 1:
        return generator.getrandbits(bits_of(kind))
    if kind in FLOATS:
        return FLOATS[kind].encode(generator.uniform(-1, 1) * 2.0 ** generator.randint(-3, 9))
    return generator.randint(-300, 300) % (1 << bits_of(kind))


@functools.cache
def lanes_for(kinds, is_packed, threads):
    """Bits that an instruction should not read are random."""
    generator = random.Random(str(kinds))
    lanes = random_lanes(1, threads)[0].tolist()
    numbers = [
        (RESULT if kind[0] == "=" else 2 * i, kind.lstrip("=#"))
        for i, kind in enumerate(kinds)
        if kind != "flag"
    ]
    pairs = (
        list(itertools.product(*(edges(kind)[:12] for _, kind in numbers[:2])))
        if threads > 256
        else []
    )
    for lane, pair in itertools.zip_longest(lanes, pairs, fillvalue=()):
        lane[IDLE] &= not pair
        values = [*pair, *(draw(generator, kind) for _, kind in numbers[len(pair) :])]
        kind = numbers[-1][1]
        if len(values) == 3 and kind in FLOATS and generator.randrange(4) == 0:
            form = FLOATS[kind]
            values[2] = form.encode(-form.decode(values[0]) * form.decode(values[1]))
        for (word, kind), value in zip(numbers, values, strict=True):
            bits = bits_of(kind)
            if is_packed:
                value, bits = value | draw(generator, kind) << bits, 2 * bits
            whole = (lane[word + 1] << 32 | lane[word]) >> bits << bits | value
            lane[word : word + 2] = whole % 2**32, whole >> 32
        lane[FLAG] &= 1 - lane[IDLE]
    return lanes
