"""`kcts exec`: what it prints, how it exits, and the results that it writes."""

import os
import re
import signal
import subprocess
import sys

import pytest

from exec.running import PROGRAMS, headings, needs_cuda, play, run
from harness import KCTS, expectations, kcts, records

pytestmark = needs_cuda

SCENES = PROGRAMS / "scenes"


@pytest.mark.parametrize("target", ["emu:sm_80", "emu:H100", "emu:sm_120"])
def test_a_sound_program_prints_only_its_own_output(target):
    done = play("sound", "greet", "threads", target=target)
    assert (done.stdout, done.stderr) == ("63\nhello from thread 0\n", "")


@pytest.mark.parametrize(
    ("scene", "kind", "evidence", "later_calls"),
    [
        ("overrun", "out-of-bounds", "in number", "cudaErrorIllegalAddress"),
        ("host-pointer", "out-of-bounds", "in number", "cudaErrorIllegalAddress"),
        ("stale", "use-after-free", "in number", "cudaErrorIllegalAddress"),
        ("misalign", "misaligned", "in misalign", "cudaErrorMisalignedAddress"),
        ("race", "race", "in collide", "63"),
        ("too-wide", "launch-limit", "in number", "63"),
        ("long-copy", "out-of-bounds", "has 256 bytes\nin cudaMemcpy", "63"),
        ("stale-copy", "use-after-free", "been freed\nin cudaMemcpy", "63"),
        ("free-twice", "use-after-free", "freed twice\nin cudaFree", "63"),
    ],
)
def test_a_finding_has_its_line_and_only_a_fault_is_sticky(scene, kind, evidence, later_calls):
    done = play(scene, "sound", status=1)
    assert headings(done) == [f"kcts: {kind} on emu:sm_90 (emulated)"]
    assert re.search(rf"{evidence} at \S*scenes.cu:\d+", done.stderr)
    assert later_calls in done.stdout.split()[-2:]


def test_a_reset_ends_a_fault():
    assert play("overrun", "reset", "sound", status=1).stdout == "cudaErrorIllegalAddress\n63\n"


def test_the_status_is_the_commands_unless_a_check_fired_or_nothing_was_tested():
    assert play("sound", "fail", status=7).stderr == ""
    assert "killed by a signal" in play("sound", "crash", status=128 + signal.SIGABRT).stderr
    assert play(status=3).stderr == "kcts: no kernel ran on emu:sm_90\n"
    assert "the command's status was 7" in play("fail", status=3).stderr
    play("sound", "texture", "fail", status=3)
    play("texture", "race", "fail", status=1)


@pytest.mark.parametrize("scenes", ["race vanish", "race crash", "fork race", "sound fork race"])
def test_no_process_loses_its_findings(scenes):
    done = run("sh", "-c", f"cd /; {SCENES} {scenes}; {SCENES} sound", status=1)
    assert headings(done) == ["kcts: race on emu:sm_90 (emulated)"]


def test_a_finding_is_printed_at_once_and_a_signal_is_passed_on():
    command = [KCTS, "exec", "--target", "emu:sm_90", "--", "sh", "-c", f"{SCENES} race; exec cat"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as tool:
        assert tool.stderr.readline().startswith("kcts: race on emu:sm_90")
        tool.terminate()
        assert tool.wait() == 1
        assert "killed by a signal: Terminated" in tool.stderr.read()


def test_the_command_gets_its_words_and_input_unchanged():
    words = ["--target", "--", "", "--out=", "--help", "a b"]
    script = "import sys; print(sys.argv[1:], input())"
    done = run(sys.executable, "-c", script, *words, input="typed", status=3)
    assert done.stdout == f"{words} typed\n"


def test_the_seed_chooses_the_schedule():
    first, again, other = (play("order", options=["--seed", seed]).stdout for seed in (5, 5, 6))
    assert first == again != other
    assert sorted(map(int, other.split())) == list(range(63))


def test_memory_follows_the_bytes_that_are_touched():
    assert int(play("huge").stdout.split()[0]) < 100_000


def test_a_profile_changes_the_chip(tmp_path):
    (tmp_path / "small.toml").write_text(
        'version = 1\n[arch.sm_90]\nlike = "sm_90"\nmax_block_threads = 32\n'
    )
    done = run(
        "env",
        "-C",
        "/",
        SCENES,
        "sound",
        options=["--profile", "small.toml"],
        cwd=tmp_path,
        status=1,
    )
    assert headings(done) == ["kcts: launch-limit on emu:sm_90 (emulated)"]


def entry(table, kind, more=""):
    return f'[[{table}]]\nkind = "{kind}"\nreason = "known"\n{more}'


def test_a_waived_finding_is_shown_and_the_program_goes_on(tmp_path):
    known = expectations(tmp_path, entry("waive", "out-of-bounds", 'symptom = "in number"'))
    done = play("overrun", "sound", options=[*known, "--out", tmp_path])
    assert done.stdout == "63\n"
    assert headings(done) == ["kcts: out-of-bounds on emu:sm_90 (emulated), waived: known"]
    assert [r["status"] for r in records(tmp_path)[1]] == ["xfail", "pass"]
    play("sound", "long-copy", options=known, status=1)


def test_an_entry_is_for_the_command_and_the_target_that_it_names(tmp_path):
    for more, status in [('impl = "scenes"', 0), ('impl = "x"', 1), ('target = "emu:A100"', 1)]:
        play("race", options=expectations(tmp_path, entry("waive", "race", more)), status=status)


def test_an_expectation_is_stale_only_if_no_process_met_it(tmp_path):
    known = expectations(tmp_path, entry("expect", "race"))
    run("sh", "-c", f"{SCENES} sound; {SCENES} race; {SCENES} sound", options=known)
    done = play("sound", options=[*known, "--out", tmp_path], status=1)
    assert "known.toml:2 is stale" in done.stderr
    assert "1 stale expectations" in kcts("report", tmp_path, status=1)


def test_results_say_what_ran(tmp_path):
    assert play("sound", "approximate", options=["--out", tmp_path]).stdout == "63\n"
    header, cases = records(tmp_path)
    assert (header["impl"], header["targets"][0]["emulated"]) == ("scenes", True)
    assert [(r["case"], r["status"], r["ran"], "approximate" in r) for r in cases] == [
        ("exec:kernel:name=hyperbolic", "addresses-only", "ptx", True),
        ("exec:kernel:name=number", "addresses-only", "ptx", False),
        ("exec:command:name=scenes", "pass", "ptx", True),
    ]
    assert (tmp_path / "summary.md").read_text().startswith("## PASS")
    assert "PASS" in kcts("report", tmp_path)


@pytest.mark.parametrize(
    ("scenes", "status", "reported", "words"),
    [
        (["race", "long-copy"], 1, 1, "in collide at"),
        (["sound", "fail"], 7, 1, "the command exited with status 7"),
        (["sound", "texture"], 3, 3, "does not model cudaMallocArray"),
        ([], 3, 3, "no kernel ran"),
    ],
)
def test_reports_have_the_verdict_and_its_cause(tmp_path, scenes, status, reported, words):
    play(*scenes, options=["--out", tmp_path], status=status)
    kcts("report", tmp_path, status=reported)
    for name in ("junit.xml", "report.html"):
        assert words in (tmp_path / name).read_text()


def test_a_report_has_the_command_that_shows_the_failure_again(tmp_path):
    play("race", options=["--seed", 3, "--out", tmp_path], status=1)
    line = re.search(r"kcts (exec .*--seed 3 .*)", kcts("report", tmp_path, status=1))[1]
    assert "kcts: race on" in kcts(*map(os.path.expanduser, line.split()), status=1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--target", "cuda:0", "--", "true"], "needs a target such as emu:sm_90, not cuda:0"),
        (["--target", "sm_90", "--", "true"], "did you mean 'emu:sm_90'"),
        (["--", "true"], "--target is required"),
        (["--target", "emu:sm_90", "--"], "exec needs a command"),
        (["--target", "emu:sm_90", "--", "./absent"], "cannot run './absent'"),
        (["--target", "emu:sm_90", "--expect", "absent.toml", "--", "true"], "absent.toml"),
        (["--target", "emu:sm_90", "ls", "-l"], "unknown option '-l'"),
    ],
)
def test_bad_usage(words, message):
    assert message in kcts("exec", *words, status=2)
