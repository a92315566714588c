"""Operands for the matrix instructions. They depend on nothing but their arguments."""

import functools
import hashlib

import numpy as np

FILLS = 12  # trial t has fill t % FILLS
# Bits of the exponent and of the mantissa. tf32 has junk in the bits that the unit ignores.
FLOATS = {"e4m3": (4, 3), "e5m2": (5, 2), "f16": (5, 10), "bf16": (8, 7), "tf32": (8, 23)}
FLOATS |= {"f32": (8, 23), "f64": (11, 52)}
BITS = {name: 1 + sum(fields) for name, fields in FLOATS.items()}
BITS |= {"b1": 1, "s4": 4, "u4": 4, "s8": 8, "u8": 8, "s32": 32, "b32": 32}


def noise(label, count):
    return np.frombuffer(hashlib.shake_128(label.encode()).digest(8 * count), np.uint64)


def choose(choices, dice):
    return np.array(choices, np.uint64)[dice % len(choices)]


def floats(name, fill, is_sum, bits, dice):
    exponent_bits, mantissa_bits = FLOATS[name]
    one, top = 1 << mantissa_bits, (1 << exponent_bits) - 1
    bias, sign = top // 2, bits >> 63 << exponent_bits + mantissa_bits
    infinity = top * one + (one - 1) * (name == "e4m3")  # which has NaN there
    rarely, dice = dice >> 32, dice & 0xFFFFFFFF

    def between(least, most):
        least, most = max(least, 0), max(min(most, top - 1), 0)
        return (least + dice % (most - least + 1)) * one + bits % one

    # Where a product, or a sum, is at the end of the range.
    reach = bias if is_sum else bias // 2 + 1
    edges = [0, 1, one - 1, one, bias * one, bias * one + 1, bias * one - 1, infinity - 1]
    match fill:
        case 0:
            return sign | choose(
                [0, bias * one, (bias + 1) * one, (bias + 1) * one + one // 2], dice
            )
        case 1:
            return sign | between(bias - 2, bias + 2)
        case 2:
            return sign | between(bias - 12, bias + 6)
        case 3:
            return sign | np.where(rarely % 3 == 0, between(0, top), 0)
        case 4:
            return sign | np.where(rarely % 3 == 0, choose(edges, dice), 0)
        case 5:
            return sign | np.where(rarely % 2 == 0, between(bias - reach - 12, bias - reach + 2), 0)
        case 6:
            return sign | between(bias + reach - 4, bias + reach - 1)
        case 7:
            nans = [infinity | 1, infinity | one - 1, infinity | one // 2]
            specials = choose([infinity] * 5 + nans + [0] * 8, dice)
            return sign | np.where(rarely % 16 == 0, specials, between(bias - 2, bias + 2))
        case 8:
            zeros = np.full_like(bits, is_sum << exponent_bits + mantissa_bits)
            return np.where(rarely % 16 == 0, sign | between(0, 2), zeros)
        case 9:  # products that only add up to a subnormal
            return sign | between(bias - reach - 9, bias - reach - 3) * (not is_sum)
        case 10:  # which NaN wins
            return sign | np.where(rarely % 4 == 0, infinity | bits % one, bias * one)
    return between(bias, bias + 1) | (one - one // 4)


def integers(name, fill, bits, dice):
    if name == "s32":  # near to where it overflows
        return bits if fill < 3 else (1 << 31) + bits % 4**fill - 4**fill // 2
    return choose([0x00, 0x7F, 0x80, 0xFF, 0x77, 0x88], dice) if fill in (4, 7) else bits


@functools.cache
def operand(role, name, trials, size):
    """`size` bytes for each trial. The role "c" is that of the running sums."""
    width = max(BITS[name] // 8, 1)
    rows = []
    for trial in range(trials):
        bits, dice = noise(f"{role} {name} {trial}", 2 * size // width).reshape(2, -1)
        if name in FLOATS:
            rows.append(floats(name, trial % FILLS, role == "c", bits, dice))
        else:
            rows.append(bits if name == "b32" else integers(name, trial % FILLS, bits, dice))
    return np.array(rows).astype(f"u{width}").view(np.uint8)


def metadata(name, trials, threads):
    """Which elements a sparse operand has, in rising order."""
    nibbles = (
        [0b0100, 0b1110] if name == "tf32" else [0b0100, 0b1000, 0b1100, 0b1001, 0b1101, 0b1110]
    )
    low, high = choose(nibbles, noise("metadata", trials * threads * 8)).reshape(2, trials, -1)
    return (low | high << 4).astype(np.uint8)


def descriptors(label, trials, start):
    """Each swizzle in turn. The first four are aligned as usual, and the rest at random."""
    result = []
    for trial, dice in enumerate(noise(label, 5 * trials).reshape(trials, 5).tolist()):
        swizzle = (trial + len(label)) % 4
        offset, leading, stride, base = dice[0] % 64, dice[1] % 65, dice[2] % 65, dice[3] % 8
        if trial < 4:
            offset, leading, stride, base = 0, 64, [16, 64, 32, 16][swizzle], 0
        result.append(
            start // 16 + offset | leading << 16 | stride << 32 | base << 49 | swizzle << 62
        )
    return np.array(result, np.uint64)
