"""`--impl vendor` with AMD's own hip_fp8.h, on the host and on emulated chips."""

import os
import subprocess

import pytest
import tomllib

from harness import BUILD, ROOT, kcts, records

WAIVERS = {"6.4.3": "vendor.toml", "7.2.4": "vendor-rocm-7.2.4.toml"}
CHIPS = {"6.4.3": ["gfx942"], "7.2.4": ["gfx942", "gfx950"]}
FORMATS = {"gfx942": "e4m3fnuz", "gfx950": "e4m3fn"}


@pytest.fixture(scope="module", params=WAIVERS)
def version(request):
    return request.param


@pytest.fixture(scope="module")
def vendor(version, tmp_path_factory):
    """Runs kcts with the plug-in as built for that version's header."""
    include = BUILD / "hip-headers" / version / "usr/include"
    if not include.exists():
        pytest.skip(f"needs the headers of ROCm {version}, which ci/peers takes from Debian")
    folder = tmp_path_factory.mktemp("build")
    options = ["KCTS_CUDA=OFF", "KCTS_VENDOR=ON", f"KCTS_HIP_INCLUDE={include}"]
    options.append("CMAKE_HIP_ARCHITECTURES=" + ";".join(CHIPS[version]))
    configure = ["cmake", "-GNinja", "-S", ROOT, "-B", folder, *(f"-D{o}" for o in options)]
    subprocess.run(configure, check=True)
    subprocess.run(["cmake", "--build", folder, "--target", "kcts_vendor"], check=True)
    found_first = os.environ | {"LD_LIBRARY_PATH": str(folder)}

    def run(*arguments, status=0):
        return kcts(*arguments, "--impl", "vendor", env=found_first, status=status)

    return run


def test_the_waivers_cover_the_gate_and_each_witness_fails(vendor, version, tmp_path):
    known = ROOT / "expectations" / WAIVERS[version]
    entries = tomllib.loads(known.read_text())["waive"]
    for target in ["cpu", *(f"emu:{chip}" for chip in CHIPS[version])]:
        out = tmp_path / target
        gate = ["--op", "cast", "--tier", "gate", "--max-bytes", "8MiB"]
        vendor("run", "--target", target, *gate, "--expect", known, "--out", out)
        cases = records(out)[1]
        witnesses = {entry["witness"] for entry in entries if entry["target"] == target}
        assert witnesses
        assert witnesses <= {record["case"] for record in cases if record["status"] == "xfail"}
        assert sum(record["status"] == "pass" for record in cases) > 100


@pytest.mark.parametrize("source", ["f16", "bf16"])
def test_only_the_paired_conversion_lacks_its_clamp(vendor, version, source):
    """Over every value of the type. The waivers cannot tell a pair from a single value."""
    for chip in CHIPS[version]:
        fields = f"from={source},to={FORMATS[chip]},fill=sweep"
        for shape, status in {
            "rows=65536,cols=1,saturation=finite": 0,
            "rows=32768,cols=2,saturation=none": 0,
            "rows=32768,cols=2,saturation=finite": 1,
        }.items():
            vendor("replay", f"cast:v1:{shape},{fields}", "--target", f"emu:{chip}", status=status)
