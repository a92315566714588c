"""What becomes of worker processes, and of what they start, read and say."""

import os
import signal
import subprocess
import sys
import textwrap
from contextlib import suppress
from pathlib import Path

import pytest

from harness import BUILD, KCTS, kcts, records, wait_for

GATHER = """
import os, pathlib, subprocess, sys, time
import kcts

here = pathlib.Path(__file__).absolute().parent
seen = set()

def note(name, text):
    with open(here / name, "a") as file:
        print(text, file=file)

def start_children():
    for own_session in (False, True):
        quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        note("pids", subprocess.Popen(["sleep", "600"], start_new_session=own_session, **quiet).pid)
    note("pids", os.getpid())

{loading}

@kcts.implements("group_index_select")
def gather(call):
    table, indices, out = map(call.numpy, ["input.0", "indices.0", "output.0"])
    count = len(indices)
{calling}
    out[...] = table[indices]
"""


def case(count):
    return f"group_index_select:v1:count={count},rows=5,cols=4"


def replaying(folder, counts, calling="", loading=""):
    """The arguments that replay a case for each of `counts`, in that order."""
    body = textwrap.indent(textwrap.dedent(calling), "    ")
    (folder / "mine.py").write_text(GATHER.format(loading=loading, calling=body))
    (folder / "cases.txt").write_text("\n".join(map(case, counts)))
    subject = ["--target", "cpu", "--impl", folder / "mine.py", "--python", sys.executable]
    return ["replay", folder / "cases.txt", *subject]


def noted(folder, name):
    return (folder / name).read_text().split() if (folder / name).exists() else []


@pytest.fixture
def survivors(tmp_path):
    """Lists those of the noted processes that are alive, and ends them after the test."""

    def alive():
        found = []
        for pid in noted(tmp_path, "pids"):
            with suppress(OSError):
                if Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z":
                    found.append(int(pid))
        return found

    yield alive
    for pid in alive():
        os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize("kill", [os.kill, os.killpg], ids=["the runner", "its group"])
@pytest.mark.parametrize("phase", ["loading", "calling"])
def test_nothing_outlives_a_killed_runner(phase, kill, survivors, tmp_path):
    command = replaying(tmp_path, [1], **{phase: "start_children(); time.sleep(600)"})
    with subprocess.Popen([KCTS, *command, "--timeout", "600"], start_new_session=True) as runner:
        try:
            wait_for(lambda: len(survivors()) == 3)
        finally:
            kill(runner.pid, signal.SIGKILL)
    wait_for(lambda: not survivors())


@pytest.mark.parametrize(
    ("ending", "options", "status"),
    [
        ("time.sleep(600)", ["--timeout", 2, "--warm-up", 0], 1),
        ("os.abort()", [], 1),
        ("", [], 0),
    ],
    ids=["timeout", "crash", "pass"],
)
def test_an_implementations_children_end_with_it(ending, options, status, survivors, tmp_path):
    kcts(*replaying(tmp_path, [1], f"start_children(); {ending}"), *options, status=status)
    assert len(noted(tmp_path, "pids")) >= 3
    assert not survivors()


def test_a_crash_after_a_fork_is_a_crash(survivors, tmp_path):
    forks = """
        if child := os.fork():
            note("pids", child)
            os.abort()
        os.closerange(0, 3)
        time.sleep(600)
    """
    assert "killed by signal 6" in kcts(*replaying(tmp_path, [1], forks), status=1)
    assert not survivors()


def test_a_fork_that_returns_does_not_answer_for_the_worker(tmp_path):
    forks = """
        if os.fork() == 0:
            return
        os.wait()
    """
    kcts(*replaying(tmp_path, [1, 2], forks))


def test_a_worker_does_not_read_the_users_input(tmp_path):
    reads = "assert not sys.stdin.read()"
    kcts(*replaying(tmp_path, [1], reads, reads), input="the next line of a script\n")


def test_an_implementation_may_change_its_folder(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "arch.toml").write_text('version = 1\n[arch.x]\nlike = "gfx942"\n')
    stays = "assert pathlib.Path.cwd() == pathlib.Path(__file__).parent / 'data'"
    replaying(tmp_path, [], stays, "os.chdir('data')")
    subject = ["--target", "cpu", "--impl", "mine.py", "--python", sys.executable]
    kcts("replay", case(1), *subject, "--profile", "arch.toml", "--dump", "dump", cwd=tmp_path)
    assert (tmp_path / "dump/actual.safetensors").exists()


@pytest.mark.parametrize(
    ("phase", "kind", "status"),
    [
        ("loading", "ValueError", 2),
        ("calling", "ValueError", 1),
        ("calling", "kcts.Unsupported", 3),
    ],
)
def test_a_huge_exception_is_abridged(phase, kind, status, tmp_path):
    raises = f"raise {kind}('cause: ' + 'é' * 10_000_000)"
    report = kcts(*replaying(tmp_path, [1], **{phase: raises}), status=status)
    assert "cause: éé" in report
    assert "left out" in report
    assert "\ufffd" not in report
    assert len(report) < 20_000


def test_a_plugins_huge_message_is_abridged(tmp_path):
    subject = ["--target", "cpu", "--impl", BUILD / "tests/libtroubled_plugin.so"]
    options = ["--cases", 5, "--shrink-time", 0, "--out", tmp_path]
    report = kcts("run", *subject, *options, status=1, env=os.environ | {"TROUBLE": "rants"})
    assert "left out" in report
    assert len(report) < 100_000
    assert max(len(str(record)) for record in records(tmp_path)[1]) < 50_000


COMPILES = """
    if count not in seen:
        seen.add(count)
        time.sleep(1.2)
"""


def test_compiling_for_each_new_shape_is_no_timeout(tmp_path):
    kcts(*replaying(tmp_path, [1, 2, 1], COMPILES), "--timeout", 1)


def test_compiling_again_after_a_hang_is_no_timeout(tmp_path):
    hangs = COMPILES + "    time.sleep(600 if count == 9 else 0)\n"
    command = replaying(tmp_path, [1, 9, 2], hangs)
    report = kcts(*command, "--timeout", 1, "--warm-up", 5, status=1)
    assert report.count("no answer after 1 s") == 1


def test_a_wrong_answer_while_warming_up_counts(tmp_path):
    skips = COMPILES + "        return\n"
    assert "wrong-value" in kcts(*replaying(tmp_path, [1], skips), "--timeout", 1, status=1)


def test_a_call_that_is_always_slow_times_out(tmp_path):
    command = replaying(tmp_path, [1], "time.sleep(2)")
    assert "no answer after 0.1 s" in kcts(*command, "--timeout", 0.1, status=1)


@pytest.mark.parametrize(("first", "waits"), [([1], 1), ([], 3)])
def test_few_hangs_get_the_time_to_warm_up(first, waits, tmp_path):
    command = replaying(tmp_path, [*first, 9, 10, 11, 12], "time.sleep(600 if count > 8 else 0)")
    report = kcts(*command, "--timeout", 0.5, "--warm-up", 1.5, status=1)
    assert report.count("no answer after 0.5 s") == 4
    assert report.count("may be compiling") == waits
