"""The primer's figure and table, against ml_dtypes."""

import re

import ml_dtypes
import numpy as np
import pytest

from docs.fp8_figure import figure, values_of
from harness import FP8, ROOT


def test_the_figure_is_what_its_script_prints():
    assert (ROOT / "docs/fp8.svg").read_text() == figure() + "\n"


def bytes_in(cell):
    spans = re.findall(r"0x(\w\w)(?:\N{EN DASH}(\w\w))?", cell)
    return [byte for a, b in spans for byte in range(int(a, 16), int(b or a, 16) + 1)]


@pytest.mark.parametrize("name", FP8)
def test_the_table_of_formats(name):
    page = (ROOT / "docs/fp8.md").read_text().replace("\N{MINUS SIGN}", "-")
    row = re.search(rf"^\| `{name}` \| \w+ \| (.*) \|$", page, re.M)[1]
    bias, largest, smallest, infinity, nan, minus_zero, overflow = row.split(" | ")
    dtype, values = getattr(ml_dtypes, f"float8_{name}"), values_of(name)

    assert int(bias) == 1 - ml_dtypes.finfo(dtype).minexp
    assert float(largest) == values[np.isfinite(values)].max()
    assert 2.0 ** int(smallest.removeprefix("2^")) == values[1]
    assert bytes_in(infinity) == list(np.flatnonzero(np.isinf(values)))
    assert bytes_in(nan) == list(np.flatnonzero(np.isnan(values)))
    assert bytes_in(minus_zero) == list(np.flatnonzero((values == 0) & np.signbit(values)))

    word, point = overflow.split()
    around = np.array([-0.25, 0, 0.25], np.float32) + int(point)
    finite = np.isfinite(around.astype(dtype).astype(np.float32))
    assert list(finite) == [True, word == "above", False]
