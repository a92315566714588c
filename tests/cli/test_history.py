"""Results say what built them and when."""

import json
import re
import shutil
import subprocess
from datetime import datetime, timezone

import pytest

from harness import ROOT, kcts, python_cast, records

FEW = ["--op", "cast", "--cases", 20]


def test_a_run_records_its_date_and_the_compiler_of_its_kernels(tmp_path):
    began = datetime.now(timezone.utc).replace(microsecond=0)
    kcts("run", *FEW, "--target", "emu:sm_90", "--out", tmp_path)
    header, _ = records(tmp_path)
    assert (
        began
        <= datetime.strptime(header["date"], "%Y-%m-%dT%H:%M:%S%z")
        <= datetime.now(timezone.utc)
    )
    (target,) = header["targets"]
    assert re.fullmatch(r"(GNU|Clang) [\d.]+", target["compiler"])
    assert "-O2" in target["flags"]


def test_a_plug_in_is_not_given_the_suites_compiler(tmp_path):
    kcts("run", *FEW, *python_cast(tmp_path / "cast.py"), "--out", tmp_path)
    assert "compiler" not in records(tmp_path)[0]["targets"][0]


def backdate(folder, **of_target):
    first, *rest = (folder / "results.jsonl").read_text().splitlines(keepends=True)
    header = json.loads(first) | {"date": "2020-01-01T00:00:00Z", "commit": "earlier"}
    header["targets"][0] |= of_target
    (folder / "results.jsonl").write_text(json.dumps(header) + "\n" + "".join(rest))


def test_pieces_from_other_days_and_firmware_make_one_run(tmp_path):
    def run(shard, *options, status=0):
        where = ["--target", "emu:sm_90", "--shard", f"{shard}/2", "--out", tmp_path / shard]
        return kcts("run", *FEW, *where, *options, status=status)

    run("0")
    run("1")
    backdate(tmp_path / "0", firmware="VBIOS 12")
    backdate(tmp_path / "1", firmware="VBIOS 1")
    run("1", "--resume")
    kcts("merge", tmp_path / "0", tmp_path / "1", "--out", tmp_path / "whole")
    for folder in ("1", "whole"):
        assert records(tmp_path / folder)[0]["date"] == "2020-01-01T00:00:00Z"
    assert records(tmp_path / "whole")[0]["targets"][0]["firmware"] == "VBIOS 12; VBIOS 1"

    backdate(tmp_path / "1", compiler="another")
    assert "device compiler 'another'" in run("1", "--resume", status=2)


@pytest.mark.skipif(not shutil.which("git"), reason="there is no git")
def test_the_commit_of_a_checkout_and_of_an_archive(tmp_path):
    tree, output = tmp_path / "tree", tmp_path / "commit.cpp"

    def git(*arguments):
        who = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", "-C", tree, *who, *arguments], text=True).strip()

    def commit_of(source):
        script = source / "cmake/Commit.cmake"
        subprocess.run(
            ["cmake", f"-DSOURCE={source}", f"-DOUTPUT={output}", "-P", script], check=True
        )
        return output.read_text().split('"')[1]

    (tree / "cmake").mkdir(parents=True)
    script = re.sub(
        r'(?m)^set\(commit ".*',
        'set(commit "$Format' + ':%H$")',
        (ROOT / "cmake/Commit.cmake").read_text(),
    )
    (tree / "cmake/Commit.cmake").write_text(script)
    shutil.copy(ROOT / ".gitattributes", tree)
    assert commit_of(tree) == ""
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "first")
    head = git("rev-parse", "HEAD")
    assert commit_of(tree) == head
    written = output.stat().st_mtime_ns
    assert commit_of(tree) == head
    assert output.stat().st_mtime_ns == written

    git("archive", "-o", tmp_path / "tree.zip", "HEAD")
    shutil.unpack_archive(tmp_path / "tree.zip", tmp_path / "archive")
    assert commit_of(tmp_path / "archive") == head
    (tree / "device").mkdir()
    (tree / "device/new.cu").touch()
    assert commit_of(tree) == head + "-dirty"
