"""AUTO leaves out what cannot be built, and ON stops with what to do."""

import subprocess

import pytest

from harness import CMAKE_CACHE, ROOT


@pytest.fixture(scope="module")
def configure(tmp_path_factory):
    """In one folder, as a user who tries again, on a machine with no CUDA."""
    folder = tmp_path_factory.mktemp("build")

    def run(*definitions, status):
        usual = ["KCTS_CUDA=AUTO", "KCTS_HIP=OFF", "KCTS_VENDOR=AUTO", "CMAKE_HIP_ARCHITECTURES="]
        options = ["CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON", *usual, *definitions]
        command = ["cmake", "-GNinja", "-S", ROOT, "-B", folder, *(f"-D{o}" for o in options)]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert done.returncode == status, done.stdout
        return " ".join(done.stdout.split())

    run.folder = folder
    return run


def test_on_says_what_to_do_and_auto_mends_it(configure):
    report = configure("KCTS_CUDA:BOOL=ON", status=1)
    assert "KCTS_CUDA is ON, but no CUDA toolkit" in report
    assert "-DKCTS_CUDA=AUTO" in report
    assert "CUDA back end: not built, as no CUDA toolkit" in configure(status=0)


def test_a_build_folder_of_the_first_release_still_configures(tmp_path):
    (tmp_path / "CMakeCache.txt").write_text(
        "//Build the CUDA back end if the CUDA toolkit is found\nKCTS_CUDA:BOOL=ON\n"
    )
    options = ["-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON", "-DKCTS_HIP=OFF"]
    report = subprocess.check_output(["cmake", "-GNinja", "-S", ROOT, "-B", tmp_path, *options])
    assert b"CUDA back end: not built, as no CUDA toolkit" in report


@pytest.mark.parametrize(
    ("definitions", "message"),
    [
        (["KCTS_VENDOR=ON"], "KCTS_VENDOR is ON, but this build has neither"),
        (["KCTS_HIP=ON", "KCTS_HIP_INCLUDE=/absent"], "KCTS_HIP is ON, but HIP's headers"),
        (["KCTS_CUDA=maybe"], "KCTS_CUDA is 'maybe', but must be AUTO, ON or OFF"),
    ],
)
def test_what_cannot_be_built_stops_the_configuration(configure, definitions, message):
    assert message in configure(*definitions, status=1)


@pytest.mark.skipif(CMAKE_CACHE["KCTS_HAS_HIP"] != "ON", reason="built without the HIP back end")
def test_a_compiler_that_fails_its_trial_leaves_a_log(configure):
    hip = ["KCTS_HIP=AUTO", f"KCTS_HIP_INCLUDE={CMAKE_CACHE['KCTS_HIP_INCLUDE']}"]
    report = configure(
        *hip, "KCTS_HIP_COMPILER=/bin/false", "CMAKE_HIP_ARCHITECTURES=gfx942", status=1
    )
    log = configure.folder / "trials/gfx942.log"
    assert f"/bin/false cannot build for gfx942 (see {log})" in report
    assert "--offload-arch=gfx942" in log.read_text()
