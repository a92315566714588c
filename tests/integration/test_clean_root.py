"""The routes of docs/building.md, in a new Debian system that has none of kcts's libraries.

The wheel is the one that KCTS_WHEEL names, or else a new one from ci/package.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from docs.pages import blocks
from harness import ROOT

NOBODY = "65534"
HOME = "home/user"
CERTIFICATES = "etc/ssl/certs/ca-certificates.crt"


class System:
    def __init__(self, root):
        self.root, self.home = root, root / HOME
        self.home.mkdir()

    def run(self, script, user=NOBODY):
        """What a script prints. Of this machine's environment it sees only the network settings."""
        subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", self.home], check=True)
        settings = {k: v for k, v in os.environ.items() if "proxy" in k.lower() or "PIP_" in k}
        settings |= {"HOME": f"/{HOME}", "PATH": "/usr/local/bin:/usr/bin:/usr/sbin"}
        unshare = ["unshare", "--pid", "--fork", "--mount-proc", f"--root={self.root}"]
        identity = [f"--wd=/{HOME}", f"--setuid={user}", f"--setgid={user}"]
        command = [*unshare, *identity, "bash", "-exo", "pipefail", "-c", script]
        done = subprocess.run(command, env=settings, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def install(self, packages):
        apt = "DEBIAN_FRONTEND=noninteractive apt-get -y -qq"
        self.run(f"{apt} update; {apt} install --no-install-recommends {packages}", user="0")
        shutil.copy(f"/{CERTIFICATES}", self.root / CERTIFICATES)


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    root = tmp_path_factory.mktemp("debian")
    subprocess.run(["debootstrap", "--variant=minbase", "bookworm", root], check=True)
    yield root
    shutil.rmtree(root)


@pytest.fixture
def system(pristine, tmp_path):
    subprocess.run(["cp", "-a", pristine, tmp_path / "root"], check=True)
    (tmp_path / "root").chmod(0o755)
    yield System(tmp_path / "root")
    shutil.rmtree(tmp_path / "root")


@pytest.fixture
def wheel():
    if "KCTS_WHEEL" in os.environ:
        return Path(os.environ["KCTS_WHEEL"])
    subprocess.run([ROOT / "ci/package"], check=True)
    return next(ROOT.glob("dist/kernelcts-*.whl"))


def documented(words):
    """The commands of docs/building.md that have these words."""
    (text,) = (block.text for block in blocks(ROOT / "docs/building.md") if words in block.text)
    return text


def test_the_wheel(wheel, system):
    system.install("ca-certificates python3-venv")
    libraries = system.run("ldconfig --print-cache")
    for name in ("boost", "dw", "elf", "fmt", "gomp", "hwy", "pugixml", "toml"):
        assert f"lib{name}" not in libraries
    (system.home / "dist").mkdir()
    shutil.copy(wheel, system.home / "dist")
    shutil.copytree(ROOT / "examples", system.home / "examples")
    assert "PASS" in system.run(documented(".whl"))

    active = "source .venv/bin/activate\n"
    assert "PASS" in system.run(active + "kcts run --target cpu --impl examples/python/casts.py")

    system.install("cmake g++ make")
    assert "PASS" in system.run(active + documented("cmake -S examples"))
    assert system.run("examples-build/row_amax_sm_90") == "amax: 199 399 599\n"


def test_the_route_without_root(system):
    system.install("ca-certificates")
    shutil.copy(shutil.which("micromamba"), system.root / "usr/local/bin")
    files = "git ls-files -z --cached --others --exclude-standard"
    copy = f'{files} | xargs -0 cp --parents --target-directory "$0"'
    subprocess.run(["bash", "-c", copy, system.home], cwd=ROOT, check=True)
    assert "PASS" in system.run(documented("micromamba create"))
