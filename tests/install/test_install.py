"""kcts as its users get it: installed, and used from outside the checkout."""

import os
import platform
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from docs.pages import blocks
from harness import BUILD, CMAKE_CACHE, ROOT, records


def run(*command, status=0, **options):
    """Its output, both streams together."""
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(list(map(str, command)), **options)
    assert done.returncode == status, done.stdout
    return done.stdout


def pip_settings(build_folder, **definitions):
    """With the flags and the relative paths of the tests' build, so that ccache can answer."""
    definitions |= {"KCTS_WARNINGS_AS_ERRORS": "ON", "KCTS_CUDA": "OFF"}
    definitions["CMAKE_CXX_COMPILER"] = CMAKE_CACHE["CMAKE_CXX_COMPILER"]
    defined = [f"cmake.define.{name}={value}" for name, value in definitions.items()]
    return [f"--config-settings={setting}" for setting in [f"build-dir={build_folder}", *defined]]


@pytest.fixture
def programs(tmp_path):
    """The bin folder of a new virtual environment."""
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    return tmp_path / "venv/bin"


def assert_the_readme_works(programs, folder):
    assert "PASS" in run(programs / "kcts", "run", "--op", "quantize_blockwise", cwd=folder)
    example = next(block for block in blocks(ROOT / "README.md") if block.file == "casts.py")
    (folder / "casts.py").write_text(example.text)
    command = [programs / "kcts", "run", "--target", "cpu", "--impl", "casts.py"]
    assert "PASS" in run(*command, cwd=folder)
    run(programs / "python", "casts.py", cwd=folder)


class Workflow:
    """The template for CMake, in a project that has just added kcts, and has its wheel cached."""

    def __init__(self, project):
        template = yaml.safe_load((ROOT / "ci/templates/github-actions-cmake.yml").read_text())
        self.project = project
        self.steps = {step.get("name"): step for step in template["jobs"]["gate"]["steps"]}
        self.variables = template["env"] | {"KCTS_TIER": "smoke", "PIP_NO_COMPILE": "0"}
        self.variables["GITHUB_STEP_SUMMARY"] = str(project / "summary.md")
        self.source = project / self.variables["KCTS_SOURCE"]
        self.source.mkdir(parents=True)
        (self.source / "examples").symlink_to(ROOT / "examples")

    def step(self, name, status=0):
        script, variables = self.steps[name]["run"], os.environ | self.variables
        return run("bash", "-ec", script, status=status, cwd=self.project, env=variables)


def assert_the_workflow_gates(workflow):
    project = workflow.project
    (project / "kcts-cases.txt").write_text("group_index_select:v1:count=7,rows=77,cols=777")
    assert "0 tests failed out of 3" in workflow.step("Run the gate")
    saved = [r for r in records(project / "kcts-results/gather_test")[1] if "=777" in r["case"]]
    assert {record["target"] for record in saved} == {"emu:gfx942", "emu:sm_90"}
    workflow.step("Report")
    assert (project / "summary.md").read_text().startswith("## PASS")
    assert (project / "kcts-results/report.html").exists()

    (project / "kcts-known.toml").write_text("damaged")
    assert "kcts-known.toml" in workflow.step("Run the gate", status=8)
    assert "PASS" not in (project / "kcts-results/gather_test/summary.md").read_text()


def assert_the_examples_work(kcts, folder):
    for target, plugin in [("cpu", "libc_plugin.so"), ("emu:gfx942", "libcuda_plugin.so")]:
        assert "PASS" in run(kcts, "run", "--target", target, "--impl", folder / plugin)
    assert "[  PASSED  ] 2 tests" in run(folder / "gather_test")
    seeded = os.environ | {"RC_PARAMS": "seed=1"}
    assert "[  PASSED  ] 1 test" in run(folder / "gather_property_test", env=seeded)
    assert run(folder / "row_amax_sm_90") == "amax: 199 399 599\n"


@pytest.mark.skipif(CMAKE_CACHE["KCTS_DLPACK_INCLUDE"] != "/usr/include", reason="built in conda")
def test_the_wheel(tmp_path):
    workflow = Workflow(tmp_path / "project")
    settings = pip_settings("build-wheel", KCTS_HIP="OFF")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, *settings, ROOT)
    run(ROOT / "ci/bundle", *tmp_path.glob("*.whl"), workflow.source / "dist")
    (wheel,) = workflow.source.glob("dist/*.whl")
    if platform.libc_ver() == ("glibc", "2.36"):  # Debian 12, for which the docs give the tag
        assert "manylinux_2_34" in wheel.name
    names = "\n".join(zipfile.ZipFile(wheel).namelist())
    assert "kcts/include/dlpack/dlpack.h" in names
    assert "kcts/expectations/torch.toml" in names
    bundled = re.findall(r"\.libs/(lib[a-z0-9]+)", names)
    assert "libgomp" in bundled
    for library in [*bundled, "libeigen", "librapidcheck"]:
        assert f"licenses/bundled/{library}" in names
    assert not re.search(r"(?<!stand-ins/)libamdhip|lib(cuda|cublas|kcts_vendor)", names)

    workflow.step("Install kcts")
    programs = workflow.project / ".venv/bin"
    kcts = programs / "kcts"
    prefix = Path(run(kcts, "--cmake-dir").strip()).parents[2]
    linked = run("ldd", *prefix.glob("bin/*"), *prefix.glob("lib/*.so"))
    from_system = set(re.findall(r"lib([\w+]+)\.so\S* => /(?:usr/)?lib", linked))
    assert {"c"} <= from_system <= {"c", "m", "z", "gcc_s", "stdc++"}

    asking = "import ctypes; print('HIP says', ctypes.CDLL('libamdhip64.so.6').hipInit(0))"
    on_amd = [kcts, "exec", "--target", "emu:gfx942", "--", sys.executable, "-c", asking]
    assert "HIP says 0" in run(*on_amd, status=3)
    assert "gfx942" in run(*on_amd[:5], "rocminfo", status=3)
    (tmp_path / "test_it.py").write_text("def test_it(): pass")
    tested = run(*on_amd[:6], "-m", "pytest", "test_it.py", status=3, cwd=tmp_path)
    assert "0 kernels ran" in tested

    assert_the_readme_works(programs, tmp_path)
    active = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}"}
    run("cmake", "-S", ROOT / "examples", "-B", tmp_path / "found-by-path", env=active)
    workflow.step("Build")
    assert_the_examples_work(kcts, workflow.project / "build")
    assert_the_workflow_gates(workflow)
    assert "build it from source" in run(
        kcts, "run", "--impl", "vendor", "--target", "cpu", status=2
    )


def test_pip_install_from_a_git_url_with_no_gfx942(programs, tmp_path):
    built = ";".join(path.stem for path in (BUILD / "hip").glob("gfx1100.hsaco"))
    settings = pip_settings("build", CMAKE_HIP_ARCHITECTURES=built)
    cached = os.environ | {"TMPDIR": str(BUILD)}  # where ccache makes paths relative
    command = [programs / "pip", "install", "--no-compile", *settings, f"git+file://{ROOT}"]
    run(*command, env=cached, cwd=tmp_path)
    assert_the_readme_works(programs, tmp_path)


def test_pip_names_every_missing_package(tmp_path):
    hidden = {f"CMAKE_DISABLE_FIND_PACKAGE_{name}": "ON" for name in ("Eigen3", "fmt", "hwy")}
    settings = pip_settings(tmp_path / "build", **hidden)
    command = [sys.executable, "-m", "pip", "wheel", "--no-deps", *settings, ROOT]
    said = run(*command, status=1, cwd=tmp_path)
    assert "sudo apt-get install libeigen3-dev libfmt-dev libhwy-dev\n" in said
    assert "micromamba install -c conda-forge eigen 'fmt<12' libhwy\n" in said


def test_cmake_install(tmp_path):
    prefix = tmp_path / "prefix"
    run("cmake", "--install", BUILD, "--prefix", prefix)
    finding = f"-DCMAKE_PREFIX_PATH={prefix}"
    run("cmake", "-GNinja", "-S", ROOT / "examples", "-B", tmp_path / "examples", finding)
    run("cmake", "--build", tmp_path / "examples")
    assert_the_examples_work(prefix / "bin/kcts", tmp_path / "examples")
    python = ["--impl", ROOT / "examples/python/casts.py", "--python", sys.executable]
    assert "has no kcts module" in run(prefix / "bin/kcts", "run", *python, status=3)
