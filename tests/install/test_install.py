"""kcts as its users get it: installed, and used from outside the checkout."""

import os
import re
import subprocess
import sys
import textwrap

import pytest

from harness import BUILD, CMAKE_CACHE, ROOT


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip_settings(build_folder, **definitions):
    """With the flags and the relative paths of the tests' build, so that ccache can answer."""
    definitions |= {"KCTS_WARNINGS_AS_ERRORS": "ON", "KCTS_CUDA": "OFF"}
    definitions["CMAKE_CXX_COMPILER"] = CMAKE_CACHE["CMAKE_CXX_COMPILER"]
    defined = [f"cmake.define.{name}={value}" for name, value in definitions.items()]
    return [f"--config-settings={setting}" for setting in [f"build-dir={build_folder}", *defined]]


@pytest.mark.parametrize("source", ["a wheel, with no HIP", "a git URL, with no gfx942"])
def test_pip_install(source, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    pip, python, kcts = (tmp_path / "venv/bin" / name for name in ["pip", "python", "kcts"])
    if "wheel" in source:
        settings = pip_settings("build-wheel", KCTS_HIP="OFF")
        run(pip, "wheel", "--no-deps", "-w", tmp_path, *settings, ROOT)
        run(pip, "install", "--no-compile", *tmp_path.glob("*.whl"))
    else:
        built = ";".join(path.stem for path in (BUILD / "hip").glob("gfx1100.hsaco"))
        settings = pip_settings("build", CMAKE_HIP_ARCHITECTURES=built)
        within_checkout = os.environ | {"TMPDIR": str(BUILD)}
        run(pip, "install", "--no-compile", *settings, f"git+file://{ROOT}", env=within_checkout)

    assert "PASS" in run(kcts, "run", "--op", "quantize_blockwise", cwd=tmp_path)
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    (tmp_path / "casts.py").write_text(textwrap.dedent(example))
    assert "PASS" in run(kcts, "run", "--target", "cpu", "--impl", "casts.py", cwd=tmp_path)
    run(python, "casts.py", cwd=tmp_path)


def test_cmake_install(tmp_path):
    prefix, examples = tmp_path / "prefix", tmp_path / "examples"
    run("cmake", "--install", BUILD, "--prefix", prefix)
    run(
        "cmake", "-GNinja", "-S", ROOT / "examples", "-B", examples, f"-DCMAKE_PREFIX_PATH={prefix}"
    )
    run("cmake", "--build", examples)
    for target, plugin in [("cpu", "libc_plugin.so"), ("emu:gfx942", "libcuda_plugin.so")]:
        assert "PASS" in run(
            prefix / "bin/kcts", "run", "--target", target, "--impl", examples / plugin
        )
    assert "[  PASSED  ] 2 tests" in run(examples / "gather_test")
    assert run(examples / "row_amax_sm_90") == "amax: 199 399 599\n"
