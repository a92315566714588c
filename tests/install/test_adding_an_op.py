"""docs/adding-an-op.md, followed in a copy of the checkout."""

import os
import subprocess

from docs.pages import blocks
from harness import CMAKE_CACHE, ROOT


def test_the_page_adds_an_op(tmp_path):
    files = "git ls-files -z --cached --others --exclude-standard"
    copy = f'{files} | xargs -0 cp --parents --target-directory "$0"'
    subprocess.run(["bash", "-c", copy, tmp_path], cwd=ROOT, check=True)
    *sources, commands = blocks(ROOT / "docs/adding-an-op.md")
    for source in sources:
        (tmp_path / source.file).write_text(source.text)

    # With the flags and the relative paths of the tests' build, so that ccache can answer.
    cached = os.environ | {"CCACHE_BASEDIR": str(tmp_path)}
    options = ["-DKCTS_WARNINGS_AS_ERRORS=ON", "-DKCTS_CUDA=OFF", "-DKCTS_HIP=OFF"]
    options.append(f"-DCMAKE_CXX_COMPILER={CMAKE_CACHE['CMAKE_CXX_COMPILER']}")
    script = f"cmake --preset default {' '.join(options)}\n{commands.text}"
    done = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=cached, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "\nPASS" in done.stdout
    assert "never reached" not in done.stdout
    assert "### negate\n\nFlips the sign" in (tmp_path / "docs/ops.md").read_text()
