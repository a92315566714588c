"""A case too large for the host is judged a piece at a time, and still in every element."""

import sys

import pytest

from harness import kcts

INDEX_ADD = """
import numpy as np
import kcts

@kcts.implements("index_add")
def index_add(call):
    dst, index, src, out = map(call.numpy, ["dst", "index", "src", "out"])
    out[...] = [dst[row] + src[index == row].sum(0, np.float32) for row in range(len(dst))]
    out[-1, -1] += {}
"""
# The worst case of 512 additions in f16 is near 50, and their noise is below 1.
CASE = "index_add:v1:count=8192,rows=16,cols=512,dtype=f16,pattern=random,out=padded,fill=normal"


@pytest.mark.parametrize(("error", "status", "words"), [(0, 0, "PASS"), (12, 1, "out[15,511]")])
def test_one_wrong_element_is_found(error, status, words, tmp_path):
    (tmp_path / "add.py").write_text(INDEX_ADD.format(error))
    implementation = ["--impl", tmp_path / "add.py", "--python", sys.executable, "--target", "cpu"]
    assert words in kcts("replay", CASE, *implementation, status=status)
