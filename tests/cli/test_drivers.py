"""With no --target, only a machine that has no GPU falls back to the emulator.

Each test has a /dev and a PCI bus of its own, in a mount namespace, and fake drivers.
"""

import os
import subprocess

import pytest

from harness import CMAKE_CACHE, KCTS, ROOT

MOUNT = """
mount --bind /dev/null "$0/dev/null" && mount --rbind "$0/dev" /dev &&
mount --bind "$0/sys" /sys && exec "$@"
"""
LIBRARIES = {"cuda": "libcuda.so.1", "hip": "lib/libamdhip64.so"}
NO_DEVICE = 100


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    if subprocess.run(["unshare", "-rm", "true"]).returncode != 0:
        pytest.skip("this user cannot make a mount namespace")
    built = tmp_path_factory.mktemp("driver") / "driver.so"
    source = ROOT / "tests/plugins/fake_driver.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", built], check=True)
    return built.read_bytes()


@pytest.fixture
def machine(driver, tmp_path):
    def run(*arguments, status, cuda=NO_DEVICE, hip=NO_DEVICE, nodes=(), bus=None, **variables):
        """`cuda` and `hip` are what each driver answers, or else its library's bytes."""
        for folder in ["dev", "lib", "sys/bus/pci/devices"]:
            (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for node in ["null", *nodes]:
            (tmp_path / "dev" / node).touch()
        if bus is not None:
            card = tmp_path / "sys/bus/pci/devices/0000:01:00.0"
            card.mkdir()
            (card / "vendor").write_text("0x10de\n")
            (card / "class").write_text("0x030200\n")
            if bus:
                (card / "driver").symlink_to(f"../../drivers/{bus}")
        for kind, answer in [("cuda", cuda), ("hip", hip)]:
            if answer is None:
                continue
            if answer != NO_DEVICE and not has_back_end(kind):
                pytest.skip(f"built without the {kind} back end")
            (tmp_path / LIBRARIES[kind]).write_bytes(driver if isinstance(answer, int) else answer)
            variables[f"{kind.upper()}_INIT"] = str(answer)
        variables |= {"LD_LIBRARY_PATH": str(tmp_path), "ROCM_PATH": str(tmp_path)}
        inherited = {k: v for k, v in os.environ.items() if not k.endswith("_VISIBLE_DEVICES")}
        command = arguments or ["run", "--op", "cast", "--cases", "1"]
        done = subprocess.run(
            ["unshare", "-rm", "sh", "-c", MOUNT, tmp_path, KCTS, *command],
            env=inherited | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == status, done.stdout
        return done.stdout

    return run


def has_back_end(kind):
    return CMAKE_CACHE[f"KCTS_HAS_{kind.upper()}"] == "ON"


@pytest.mark.parametrize(
    "state",
    [
        {},
        {"cuda": None},
        {"cuda": 34},  # the toolkit's stub
        {"nodes": ["nvidiactl"]},
        {"nodes": ["nvidia0", "kfd"], "CUDA_VISIBLE_DEVICES": ""},
        {"nodes": ["kfd"], "HIP_VISIBLE_DEVICES": "-1"},
        {"bus": "nvidia"},  # a container that was given no GPU
    ],
    ids=str,
)
def test_no_gpu_falls_back(state, machine):
    assert "emu:gfx942" in machine(status=0, **state)


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ({"cuda": 803}, "cuInit: unsupported driver combination (CUDA error 803)"),
        ({"cuda": 999}, "CUDA error 999"),
        ({"cuda": b"damaged"}, "libcuda.so.1: file too short"),
        ({"cuda": None, "nodes": ["nvidia3"]}, "/dev/nvidia3 exists"),
        ({"cuda": 34, "nodes": ["nvidia0"]}, "/dev/nvidia0 exists"),
        ({"nodes": ["nvidia0"], "CUDA_VISIBLE_DEVICES": "7"}, "/dev/nvidia0 exists"),
        ({"hip": 35}, "HIP error 35"),
        ({"nodes": ["kfd"]}, "/dev/kfd exists"),
    ],
    ids=str,
)
def test_a_gpu_that_cannot_be_used_exits_3(state, cause, machine):
    report = machine(status=3, **state)
    assert cause in report
    assert "--target cpu" in report


@pytest.mark.skipif(not has_back_end("cuda"), reason="built without the cuda back end")
@pytest.mark.parametrize("holder", ["", "nouveau"])
def test_a_card_without_its_kernel_module_exits_3(holder, machine):
    assert "kernel module is not loaded" in machine(status=3, bus=holder)


@pytest.mark.parametrize("target", ["cpu", "emu:gfx942"])
def test_a_named_target_needs_no_driver(target, machine):
    command = ["run", "--op", "cast", "--cases", "1", "--target", target]
    machine(*command, status=0, cuda=803, hip=35, nodes=["nvidia0", "kfd"])


@pytest.mark.parametrize("amd", [{"hip": 35}, {"nodes": ["kfd"]}], ids=str)
def test_a_working_gpu_is_used_beside_another_vendors_leftovers(amd, machine):
    assert "cuda:0" in machine("list", "targets", status=0, cuda=0, **amd)


SKIPPING = ["run", "--op", "cast", "--cases", "1", "--skip-absent-gpu", "--target"]


@pytest.mark.parametrize(
    ("target", "state", "status"),
    [
        ("cuda:0", {}, 77),
        ("cuda:0", {"cuda": None}, 77),
        ("hip:0", {"nodes": ["nvidia0"]}, 77),
        ("cuda:1", {"cuda": 0, "nodes": ["nvidia0"]}, 77),
        ("cuda:0", {"cuda": 0, "nodes": ["nvidia0"]}, 3),  # no kernel loads on it
        ("cuda:0", {"cuda": 803}, 3),
        ("cuda:0", {"cuda": b"damaged"}, 3),
        ("cuda:0", {"cuda": None, "nodes": ["nvidia0"]}, 3),
        ("hip:0", {"hip": 35}, 3),
        ("hip:0", {"nodes": ["kfd"]}, 3),
        ("cpu", {}, 0),
    ],
    ids=str,
)
def test_only_a_gpu_that_is_absent_is_skipped(target, state, status, machine):
    assert ("SKIPPED" in machine(*SKIPPING, target, status=status, **state)) == (status == 77)


def test_ptx_that_is_too_new_names_the_driver(machine):
    report = machine("replay", "cast:v1:rows=1,to=f16", status=3, cuda=0)
    assert "(CUDA error 222). The driver is older than the toolkit" in report
