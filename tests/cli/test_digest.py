"""A run goes on only with the code that it began with, wherever that code now lies."""

import os
import shutil
import subprocess
import sys

import pytest

from harness import CMAKE_CACHE, ROOT, kcts

FILES = {
    "mine.py": """
import kcts, early, installed

@kcts.implements("cast")
def cast(call):
    from late import inner
    raise kcts.Unsupported("only its code matters")
""",
    "early.py": "",
    "late/__init__.py": "",
    "late/inner.py": "from . import deeper\n",
    "late/deeper.py": "",
    "unused.py": "",
    "site-packages/installed.py": "",
    "site-packages/installed-1.dist-info/METADATA": "Name: installed\nVersion: 1",
    "site-packages/installed-1.dist-info/top_level.txt": "installed",
}


def resume(home, implementation, out, status):
    subject = ["--target", "cpu", "--impl", implementation, "--python", sys.executable]
    environment = os.environ | {"PYTHONPATH": str(home / "site-packages")}
    command = ["run", *subject, "--cases", 3, "--out", out, "--resume"]
    return kcts(*command, status=status, cwd=home, env=environment)


def assert_only_edits_matter(home, implementation, edited, status):
    out = home.parent / "out"
    resume(home, implementation, out, status)
    moved = shutil.copytree(home, home.parent / "elsewhere")
    (moved / "unused.py").write_text("# edited")
    assert "Resuming" in resume(moved, implementation, out, status)
    for name in edited:
        before = (moved / name).read_bytes()
        (moved / name).write_bytes(before + b"0")
        assert "cannot resume" in resume(moved, implementation, out, 2), name
        (moved / name).write_bytes(before)


def test_python(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "home" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "home" / name).write_text(text)
    edited = ["mine.py", "early.py", "late/deeper.py", *(n for n in FILES if "METADATA" in n)]
    assert_only_edits_matter(tmp_path / "home", "mine.py", edited, status=3)


@pytest.mark.parametrize("edited", ["libmine.so", "libhelper.so"])
def test_a_plugin_and_its_libraries(edited, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    (home / "helper.c").write_text("int helper;")
    shared = [
        "cc",
        "-shared",
        "-fPIC",
        f"-I{ROOT}/include",
        f"-I{CMAKE_CACHE['KCTS_DLPACK_INCLUDE']}",
    ]
    subprocess.run([*shared, "helper.c", "-o", "libhelper.so"], cwd=home, check=True)
    linked = ["-L.", "-Wl,--no-as-needed,-rpath,$ORIGIN", "-lhelper", "-o", "libmine.so"]
    subprocess.run([*shared, ROOT / "examples/c_plugin/gather.c", *linked], cwd=home, check=True)
    assert_only_edits_matter(home, "./libmine.so", [edited], status=0)
