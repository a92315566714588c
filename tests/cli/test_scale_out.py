"""Shards, merging, and runs that are cut short."""

import contextlib
import json
import os
import random
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import KCTS, kcts, records, verdicts, wait_for

SMALL = ["run", "--target", "emu:gfx942", "--op", "cast"]
FAULTY = ["run", "--target", "emu:gfx942", "--impl", "faulty:fnuz-max-448"]
LONG = [*FAULTY, "--cases", "1200", "--jobs", "2"]


def workers_of(process):
    lists = Path(f"/proc/{process.pid}/task").glob("*/children")
    try:
        return [int(pid) for children in lists for pid in children.read_text().split()]
    except OSError:
        return []  # a thread ended meanwhile


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def lines_in(folder):
    path = folder / "results.jsonl"
    return path.read_bytes().split(b"\n")[1:-1] if path.exists() else []


def outcomes(lines):
    """What stays of records, which gain a shrunk case after they are saved."""
    return {(r["index"], r["status"], r["seconds"]) for r in map(json.loads, lines)}


def assert_incomplete(folder):
    assert "PASS" not in (folder / "summary.md").read_text()
    assert "have not run" in (folder / "junit.xml").read_text()


def test_merged_shards_are_the_whole_run_and_any_other_set_is_refused(tmp_path):
    kcts(*FAULTY, "--out", tmp_path / "whole", status=1)
    shards = [tmp_path / str(i) for i in range(3)]
    for i, folder in enumerate(shards):
        gtest = {
            "GTEST_TOTAL_SHARDS": "3",
            "GTEST_SHARD_INDEX": str(i),
            "GTEST_SHARD_STATUS_FILE": str(tmp_path / "heeded"),
        }
        done = subprocess.run(
            [KCTS, *FAULTY, "--out", folder], capture_output=True, env=os.environ | gtest
        )
        assert done.returncode == any(status == "fail" for _, _, status, _ in verdicts(folder))
    assert (tmp_path / "heeded").exists()
    merged = ["--out", tmp_path / "merged"]
    assert "kcts replay" in kcts("merge", *reversed(shards), *merged, status=1)
    assert verdicts(tmp_path / "merged") == verdicts(tmp_path / "whole")

    assert "shard 1/3 is missing" in kcts("merge", shards[0], shards[2], *merged, status=2)
    assert "given twice" in kcts("merge", *shards, shards[1], *merged, status=2)
    assert "would be lost" in kcts("merge", *shards, "--out", shards[0], status=2)
    for change, message in [
        (["--seed", 1], "seed '1'"),
        (["--cases", 41], "digest"),
        (["--shard", "2/4"], "is shard 2/4"),
    ]:
        other = [*FAULTY, "--shard", "2/3", *change, "--out", tmp_path / "other"]
        subprocess.run([KCTS, *map(str, other)], capture_output=True)
        assert message in kcts("merge", *shards[:2], tmp_path / "other", *merged, status=2)
    path = shards[2] / "results.jsonl"
    whole = path.read_text()
    path.write_text(whole + whole.splitlines(keepends=True)[-1])
    assert "twice" in kcts("merge", *shards, *merged, status=2)
    path.write_text(whole[:-9])
    assert "--resume" in kcts("merge", *shards, *merged, status=2)
    assert verdicts(tmp_path / "merged") == verdicts(tmp_path / "whole")


def test_spread_gives_a_case_to_one_target(tmp_path):
    kcts("run", "--target", "emu:sm_90", "--op", "cast", "--out", tmp_path / "one")
    kcts(
        "run",
        "--target",
        "emu:sm_90",
        "--target",
        "emu:sm_100",
        "--op",
        "cast",
        "--spread",
        "--out",
        tmp_path / "two",
    )
    one, two = verdicts(tmp_path / "one"), verdicts(tmp_path / "two")
    assert sorted(verdict[1:] for verdict in one) == sorted(verdict[1:] for verdict in two)
    assert len({verdict[0] for verdict in two}) == 2


def kill_during_a_run(victim, most, folder, planned, chance):
    """Sees one run through to its end, and returns how many kills fitted into it."""

    def start():
        return subprocess.Popen(
            [KCTS, *LONG, "--out", folder, "--resume"], stdout=subprocess.DEVNULL
        )

    process, kills = start(), 0
    while kills < most and len(lines_in(folder)) < planned:
        enough = min(len(lines_in(folder)) + chance.randrange(1, 20), planned)
        wait_for(lambda enough=enough: len(lines_in(folder)) >= enough)
        time.sleep(chance.uniform(0, 0.005))
        kept, workers = lines_in(folder), workers_of(process)
        number = chance.choice([signal.SIGKILL, signal.SIGTERM])
        if victim == "worker":
            with contextlib.suppress(ProcessLookupError, IndexError):
                os.kill(chance.choice(workers), number)
                if len(lines_in(folder)) < planned:
                    kills += 1
            continue
        process.send_signal(number)
        status = process.wait()
        wait_for(lambda workers=workers: not any(map(is_running, workers)))
        assert outcomes(kept) <= outcomes(lines_in(folder))
        if len(lines_in(folder)) < planned:
            kills += 1
            assert status in (3, -signal.SIGKILL)
            assert_incomplete(folder)
        process = start()
    assert process.wait() == 1
    return kills


@pytest.mark.parametrize("victim", ["worker", "runner"])
def test_twenty_kills_lose_and_double_nothing(victim, tmp_path):
    kcts(*LONG, "--out", tmp_path / "whole", status=1)
    whole, chance, kills = verdicts(tmp_path / "whole"), random.Random(victim), 0
    # One run has room for them all, unless a busy machine holds this test up.
    for run in range(20):
        folder = tmp_path / f"killed-{run}"
        kills += kill_during_a_run(victim, 20 - kills, folder, len(whole), chance)
        assert verdicts(folder) == whole
        if kills == 20:
            break
    assert kills == 20


CROWDED = """import fcntl, os, pathlib, signal, time, kcts
here = pathlib.Path(__file__).parent
def neighbour_within(seconds, memory):
    for _ in range(int(seconds * 1000)):
        try:
            fcntl.flock(memory, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        fcntl.flock(memory, fcntl.LOCK_UN)
        time.sleep(0.001)
    return False
@kcts.implements("cast")
def cast(call):
    with open(here / "memory", "w") as memory:
        if call.numpy("x").shape != (7, 77):
            fcntl.flock(memory, fcntl.LOCK_SH)
            time.sleep(0 if (here / "done").exists() else {hold})
        elif not (here / "killed").exists() or {killed_again}:
            (here / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        else:
            (here / "done").touch()
    raise kcts.Unsupported("survived")
"""


@pytest.mark.parametrize(
    ("source", "verdict", "status"),
    [
        (CROWDED.format(hold=0.1, killed_again="neighbour_within(0.3, memory)"), "unsupported", 3),
        (CROWDED.format(hold=0, killed_again="True"), "crash", 1),
    ],
    ids=["in a crowd", "always"],
)
def test_a_killed_case_is_blamed_only_if_it_dies_alone(source, verdict, status, tmp_path):
    (tmp_path / "crowded.py").write_text(source)
    hungry = tmp_path / "first.txt"
    hungry.write_text("cast:v1:rows=7,cols=77,to=f16")
    subject = ["--target", "cpu", "--impl", tmp_path / "crowded.py", "--corpus", hungry]
    kcts("run", *subject, "--jobs", 2, "--out", tmp_path, status=status)
    assert [v[2] for v in verdicts(tmp_path) if "rows=7,cols=77" in v[1]] == [verdict]


def test_a_hung_worker_dies_with_its_runner_and_later_results_are_kept(tmp_path):
    (tmp_path / "hangs.py").write_text("""import time, kcts
@kcts.implements("cast")
def cast(call):
    if call.numpy("x").shape == (7, 77):
        time.sleep(600)
    raise kcts.Unsupported("quick")
""")
    (tmp_path / "first.txt").write_text("cast:v1:rows=7,cols=77,to=f16")
    subject = [
        "--target",
        "cpu",
        "--impl",
        tmp_path / "hangs.py",
        "--corpus",
        tmp_path / "first.txt",
    ]
    command = ["run", *subject, "--jobs", "2", "--timeout", "600", "--out", tmp_path]
    with subprocess.Popen([KCTS, *command], stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: lines_in(tmp_path))
            header = json.loads((tmp_path / "results.jsonl").read_text().partition("\n")[0])
            wait_for(lambda: len(lines_in(tmp_path)) == header["planned"] - 1)
            assert "another kcts" in kcts(*command, "--resume", status=2)
            workers = workers_of(process)
        finally:
            process.kill()
    assert workers
    wait_for(lambda: not any(map(is_running, workers)))
    assert "INCOMPLETE: 1 of" in kcts("report", tmp_path, status=3)


def test_a_full_disk_keeps_whole_lines_and_the_run_resumes(tmp_path):
    kcts(*SMALL, "--out", tmp_path)
    whole = verdicts(tmp_path)
    full = kcts(
        *SMALL,
        "--out",
        tmp_path,
        status=3,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
    )
    assert "cannot write" in full
    assert 0 < len(verdicts(tmp_path)) < len(whole)
    assert_incomplete(tmp_path)
    assert "seed '0', not '1'" in kcts(*SMALL, "--out", tmp_path, "--resume", "--seed", 1, status=2)
    assert "Resuming after" in kcts(*SMALL, "--out", tmp_path, "--resume")
    assert verdicts(tmp_path) == whole


def calls_within(budget, seconds_a_call, folder):
    """The ops that were called, in order, and the report."""
    (folder / "slow.py").write_text(f"""import time, kcts
def slow(call):
    print("called", call.op)
    time.sleep({seconds_a_call})
    raise kcts.Unsupported("slow")
for op in ("cast", "index_add"):
    kcts.implements(op)(slow)
""")
    subject = ["--target", "cpu", "--impl", folder / "slow.py", "--jobs", 1]
    report = kcts("run", *subject, "--budget", budget, "--out", folder, status=3)
    calls = re.findall(r"called (\w+)", report)
    assert sorted(record["op"] for record in records(folder)[1]) == sorted(calls)
    return calls, report


def test_a_budget_that_runs_out_starts_no_more_cases_and_is_no_pass(tmp_path):
    # One call spends it all. On a busy machine, starting the workers may do so first.
    calls, report = calls_within("3s", 3, tmp_path)
    assert len(calls) <= 1
    assert "budget of 3 s ran out" in report
    assert "INCOMPLETE" in report
    assert_incomplete(tmp_path)
    kcts(*SMALL, "--budget", "1h")


def test_the_ops_take_turns_under_a_budget(tmp_path):
    calls, _ = calls_within("1h", 0, tmp_path)
    assert calls[:20] == ["cast", "index_add"] * 10
