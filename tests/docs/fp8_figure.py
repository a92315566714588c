"""Prints docs/fp8.svg, with every value taken from ml_dtypes."""

import math

import ml_dtypes
import numpy as np

# The figure has a background of its own, so it reads the same on a light page and a dark one.
INK, PAPER, RULE = "#1f2328", "#f6f8fa", "#d0d7de"
FORMATS = [("OCP", "e4m3fn", "#0757ba"), ("FNUZ", "e4m3fnuz", "#b34700")]
BYTES = [0x01, 0x38, 0x7E, 0x7F, 0x80, 0xFF]


def values_of(name):
    return np.arange(256, dtype=np.uint8).view(getattr(ml_dtypes, f"float8_{name}")).astype(float)


def spelled(value):
    if math.isnan(value):
        return "NaN"
    return f"1/{1 / value:g}" if 0 < value < 1 else f"{value:g}".replace("-", "\N{MINUS SIGN}")


def position(value):
    return round(150 + 30 * (math.log2(value) + 10), 1)


def text(x, y, words, colour=INK, anchor="middle"):
    return f'<text x="{x}" y="{y}" fill="{colour}" text-anchor="{anchor}">{words}</text>'


def number_lines():
    yield text(20, 30, "Every positive value, on a logarithmic axis", anchor="start")
    for power in range(-8, 9, 4):
        yield f'<path d="M{position(2**power)} 66V160" stroke="{RULE}"/>'
        yield text(position(2**power), 178, spelled(2**power))
    for y, (flavour, name, colour) in zip((70, 126), FORMATS, strict=True):
        positive = [value for value in values_of(name) if value > 0]
        ticks = "".join(f"M{position(value)} {y}v24" for value in positive)
        yield text(20, y + 17, f"{flavour} {name}", colour, "start")
        yield f'<path d="{ticks}" stroke="{colour}" stroke-width="1.2"/>'
        for end in (positive[0], positive[-1]):
            yield text(position(end), y - 7, spelled(end), colour)


def table_of_bytes():
    columns = list(zip(range(200, 750, 100), BYTES, strict=True))
    yield text(20, 226, "The same byte", anchor="start")
    yield from (text(x, 226, f"0x{byte:02X}") for x, byte in columns)
    yield f'<path d="M20 236H740" stroke="{RULE}"/>'
    for y, (flavour, name, colour) in zip((258, 284), FORMATS, strict=True):
        yield text(20, y, f"{flavour} {name}", colour, "start")
        yield from (text(x, y, spelled(values_of(name)[byte]), colour) for x, byte in columns)


def figure():
    return "\n".join(
        [
            '<svg xmlns="http://www.w3.org/2000/svg" width="760" height="304" '
            'viewBox="0 0 760 304" font-family="sans-serif" font-size="14">',
            f'<rect width="760" height="304" rx="8" fill="{PAPER}"/>',
            *number_lines(),
            *table_of_bytes(),
            "</svg>",
        ]
    )


if __name__ == "__main__":
    print(figure())
