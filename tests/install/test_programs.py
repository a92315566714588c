"""The stand-alone programs of `replay --dump` build without kcts, and judge as it does."""

import re
import shutil
import subprocess

import pytest

from harness import BUILD, CMAKE_CACHE, kcts, python_cast

TIES = "cast:v1:rows=4,cols=64,to=e5m2,fill=ties"
TABLES = (
    "group_index_select_backward:v1:rows=5/9,cols=7/16,count=40/30,dtype=bf16,table=odd,fill=wide"
)
PRODUCT = "scaled_grouped_mm:v1:groups=5/0/12,n=16,k=40,format=e4m3fnuz"


def dump(folder, case, target, *options, status=0):
    """The program's path, and the last command that replay gave for building it."""
    said = kcts("replay", case, "--target", target, "--dump", folder, *options, status=status)
    (source,) = (path for path in folder.glob("reproduce.*") if path.suffix != ".bin")
    command = re.findall(r"^ +(.* -o reproduce)$", said, re.M)[-1]
    assert f"$ {command}\n" in source.read_text()
    return source, command, said


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def test_on_the_emulator_programs_agree_with_kcts(tmp_path):
    faulty = ["--impl", "faulty:k-tail-dropped"]
    programs = {
        "tables": dump(tmp_path / "tables", TABLES, "emu:gfx942", "--without", "packed-atomics"),
        "wrong": dump(tmp_path / "wrong", PRODUCT, "emu:sm_90", *faulty, status=1),
        "large": dump(
            tmp_path / "large", "cast:v1:rows=600,cols=500,to=f16,x=transposed", "emu:sm_90"
        ),
    }
    project = "cmake_minimum_required(VERSION 3.22)\nproject(p CXX)\nfind_package(kcts REQUIRED)\n"
    for name, (source, _, _) in programs.items():
        arch = "gfx942" if source.suffix == ".hip" else "sm_90"
        project += f"add_executable({name})\n"
        project += f"kcts_add_emulated_sources({name} SOURCES {source} ARCH {arch})\n"
    (tmp_path / "CMakeLists.txt").write_text(project)
    build = tmp_path / "build"
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    run("cmake", "-GNinja", "-S", tmp_path, "-B", build, f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix")
    run("cmake", "--build", build)

    assert "PASS" in run(build / "tables")
    shown, said = run(build / "wrong", status=1), programs["wrong"][2]
    element = r"(out\[[\d,]+\]) +got \S+ (\(0x\w+\)) +want \S+ (\(0x\w+\))"
    assert re.findall(element, shown)[:3] == re.findall(element, said) != []
    assert re.search(r"out: \d+ of \d+", said)[0] in shown

    assert "PASS" in run(build / "large", cwd=tmp_path / "large")
    assert "reproduce.bin is missing" in run(build / "large", cwd=tmp_path, status=3)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")
def test_plain_nvcc_builds_a_faults_program(tmp_path):
    source, command, _ = dump(tmp_path, TIES, "emu:sm_90", "--impl", "faulty:ties-away", status=1)
    assert "const uint32_t odd = 1;" in source.read_text()
    assert "#define KCTS_WITHOUT 1 " in source.read_text()  # or the GPU would convert, and rightly
    assert "WARNING" not in source.read_text()
    run(*command.split(), cwd=tmp_path)
    assert (tmp_path / "reproduce").exists()


@pytest.mark.skipif(not (BUILD / "hip/gfx942.hsaco").exists(), reason="no Clang builds for gfx942")
def test_clang_compiles_the_hip_form_with_its_native_instructions(tmp_path):
    """Each half by itself, as joining them needs a tool that not every Clang comes with."""
    _, command, _ = dump(tmp_path, PRODUCT, "emu:gfx942")
    flags = command.removeprefix("clang++").partition("-lamdhip64")[0].split()
    clang = [
        CMAKE_CACHE["KCTS_HIP_COMPILER"],
        *flags,
        "-idirafter",
        CMAKE_CACHE["KCTS_HIP_INCLUDE"],
    ]
    run(*clang, "--offload-host-only", "-fsyntax-only", cwd=tmp_path)
    code = run(*clang, "--offload-device-only", "-S", "-o", "-", cwd=tmp_path)
    assert "v_mfma_f32_16x16x32_fp8_fp8" in code


def test_a_program_that_could_do_harm_begins_with_a_warning(tmp_path):
    case = "index_add:v1:rows=1,cols=1,count=1,dtype=f16"
    faulty = ["--impl", "faulty:index-add-past-the-end"]
    source, _, said = dump(tmp_path, case, "emu:sm_90", *faulty, status=1)
    first = source.read_text().splitlines()[0]
    assert "could hang a GPU or write out of bounds: kcts reported out-of-bounds" in first
    assert first.removeprefix("// ") in said


def test_the_launches_after_a_check_has_fired_are_there_too(tmp_path):
    def launches(*options, status):
        source, _, _ = dump(
            tmp_path, TABLES.replace("bf16", "f32"), "emu:sm_90", *options, status=status
        )
        return re.findall(r"(\w+)<<<", source.read_text())

    stopped = launches("--impl", "faulty:plain-add", status=1)
    assert len(stopped) > 1
    assert stopped == launches("--impl", "portable", status=0)


def test_a_new_dump_leaves_no_program_of_the_last(tmp_path):
    dump(tmp_path / "d", TIES, "emu:sm_90")
    assert dump(tmp_path / "d", TIES, "emu:gfx942")[0].suffix == ".hip"
    kcts("replay", TIES, *python_cast(tmp_path / "cast.py"), "--dump", tmp_path / "d")
    assert not list((tmp_path / "d").glob("reproduce.*"))
