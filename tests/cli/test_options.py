"""Times, sizes and numbers as people type them, and output that has nowhere to go."""

import os
import re
import shlex
import subprocess

import numpy as np
import pytest

from harness import KCTS, ROOT, kcts, records, save

SMALL = ["run", "--target", "cpu", "--op", "cast"]
FAULTY = ["--target", "emu:sm_90", "--op", "cast", "--impl", "faulty:ties-away"]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("30s", 30),
        ("030", 30),
        ("1e2", 100),
        ("1.5m", 90),
        ("90 SEC", 90),
        ("1h30m", 5400),
        ("1h 30min 5s", 5405),
        ("20500ms", 20.5),
        ("10:30", 630),
        ("00:10:00", 600),
        ("1-12", 129600),
        ("1-00:01", 86460),
        ("2-01:00:09", 176409),
    ],
)
def test_times(text, seconds, tmp_path):
    times = [word for name in ["timeout", "warm-up", "budget"] for word in (f"--{name}", text)]
    kcts(*SMALL, "--cases", 1, *times, "--shrink-time", text, "--out", tmp_path)
    assert float(re.search(r"--timeout ([\d.]+)", str(records(tmp_path)[0]))[1]) == seconds


@pytest.mark.parametrize("text", ["1.5G", "512MiB", "1gb", "64 k", "1e9", "4096B"])
def test_sizes(text):
    kcts(*SMALL, "--cases", 1, "--max-bytes", text)


def test_a_leading_zero_is_not_octal(tmp_path):
    kcts(*SMALL, "--cases", "010", "--jobs", "08", "--out", tmp_path / "padded")
    kcts(*SMALL, "--cases", "10", "--out", tmp_path / "plain")
    assert records(tmp_path / "padded")[0]["plan"] == records(tmp_path / "plain")[0]["plan"]


@pytest.mark.parametrize("text", ["0.5", "50%", "0", "100 %"])
def test_shares(text):
    kcts(*SMALL, "--cases", 1, "--must-run", text)


@pytest.mark.parametrize(
    ("option", "texts"),
    [
        ("--timeout", ["nan", "inf", "0", "-1", "1h30", "5s1m", "1:2:3:4", "1:", "1e999", "3 4"]),
        ("--warm-up", ["nan", "-1s", "soon"]),
        ("--budget", ["0", "00:00:00", "1y", "99999999999"]),
        ("--shrink-time", ["nan", "-1"]),
        ("--max-bytes", ["0", "-1", "0.5", "nan", "1X", "1G1", "8E", "1bi"]),
        ("--cases", ["0", "-1", "1.5", "0x10", "99999999999999999999"]),
        ("--jobs", ["0", "true", "4294967297"]),
        ("--must-run", ["50", "101%", "nan", "-0.1", "50%%"]),
    ],
)
def test_nonsense_is_refused(option, texts):
    for text in texts:
        assert option in kcts(*SMALL, option, text, status=2)


@pytest.mark.parametrize(
    "command",
    [
        "run --op cast --out ''",
        "run --op cast --out= --fail-fast",
        "run --op cast --shard ''",
        "run --op cast --expect ''",
        "run --op cast --impl ' '",
        "--python '' run --op cast",
        "replay cast:v1:rows=1,to=f16 --dump ''",
        "replay ''",
        "probe --target emu:sm_90 --out ''",
        "draft results --out ''",
        "check cast --in a --got b --arch ''",
    ],
)
def test_an_empty_value_is_refused(command, tmp_path):
    assert "must not be empty" in kcts(*shlex.split(command), status=2, cwd=tmp_path)


@pytest.mark.parametrize("rest", [["--fail-fast"], ["--tier", "smoke"]])
def test_an_option_is_not_taken_for_a_value(rest, tmp_path):
    assert "--out needs a value" in kcts(*SMALL, "--out", *rest, status=2, cwd=tmp_path)


@pytest.fixture(scope="module")
def failed_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("failed")
    kcts("run", *FAULTY, "--shrink-time", 0, "--out", folder, status=1)
    return folder


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_output_that_cannot_be_written_exits_3(redirection, failed_run, tmp_path):
    run = [*SMALL, "--cases", "1", "--out", tmp_path]
    for command in [["draft", failed_run], ["list", "ops"], ["--help"], run]:
        shell = ["sh", "-c", f'exec "$@" {redirection}', "sh", KCTS, *command]
        done = subprocess.run(shell, stderr=subprocess.PIPE, text=True)
        assert done.returncode == 3, command
        assert re.search("standard output: (No space left|Bad file descriptor)", done.stderr)
    assert records(tmp_path)[1]


CASE = "cast:v1:rows=1,to=f16\n"
TOML = 'version = 1\n[arch.x]\nlike = "gfx942"\n'


@pytest.mark.parametrize("link", [None, os.link, os.symlink], ids=["itself", "link", "symlink"])
@pytest.mark.parametrize(
    ("command", "output", "text"),
    [
        ("run --op cast --corpus {} --out o", "o/summary.md", CASE),
        ("run --op cast --expect {} --out new/../o/", "o/junit.xml", "version = 1\n"),
        ("bench {} --out o", "o/bench.jsonl", CASE),
        ("replay {} --dump o", "o/inputs.safetensors", CASE),
        ("replay {} --dump o", "o/1/reproduce.cu", CASE + CASE),
        (f"replay {CASE} --dump o --impl {{}}", "o/reproduce.py", "examples/python/casts.py"),
        ("eval cast to=f16 --in x --profile {} --out o/a.toml", "o/a.toml", TOML),
        ("report {} --out o/a.md", "o/a.md", None),
        ("merge {} --out o", "o/junit.xml", None),
    ],
)
def test_no_command_writes_over_its_input(command, output, text, link, failed_run, tmp_path):
    if text is None or text.endswith(".py"):
        text = (ROOT / text if text else failed_run / "results.jsonl").read_text()
    save(tmp_path / "x", {"x": np.ones(1, np.float32)})
    written = tmp_path / output
    written.parent.mkdir(parents=True)
    given = tmp_path / f"mine{written.suffix}" if link else written
    given.write_text(text)
    if link:
        link(given, written)
    assert "would be lost" in kcts(*command.format(given).split(), status=2, cwd=tmp_path)
    assert given.read_text() == written.read_text() == text


def test_an_input_may_lie_beside_the_outputs(tmp_path):
    (tmp_path / "cases.txt").write_text(CASE)
    for _ in range(2):
        kcts(*SMALL, "--cases", 1, "--corpus", tmp_path / "cases.txt", "--out", tmp_path)
        kcts("replay", tmp_path / "cases.txt", "--target", "cpu", "--dump", tmp_path)
