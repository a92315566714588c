"""What users stored and wrote with release 0.1.0. It made the files here: never make them again."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD, kcts, records, verdicts

HERE = Path(__file__).parent
SHARDS = [HERE / "shard-0.jsonl", HERE / "shard-1.jsonl"]
FAULT = ["--impl", "faulty:fnuz-max-448"]
RUN = ["run", "--target", "emu:gfx942", "--op", "quantize_blockwise"]


def test_results_merge_report_compare_draft_and_replay(tmp_path):
    kcts("merge", *SHARDS, "--out", tmp_path, status=1)
    stored = [json.loads(line) for shard in SHARDS for line in shard.read_text().splitlines()[1:]]
    for old, new in zip(
        sorted(stored, key=lambda r: r["index"]), records(tmp_path)[1], strict=True
    ):
        if old["status"] == "pass" and old["judged"] == 0:
            old |= {"status": "empty", "reason": new["reason"]}
        assert new == old
    assert "6 fail" in kcts("report", tmp_path, status=1)
    kcts("diff", SHARDS[0], tmp_path, status=1)
    kcts("draft", tmp_path, "--out", tmp_path / "known.toml")
    kcts(*RUN, *FAULT, "--cases", 14, "--expect", tmp_path / "known.toml")
    kcts("replay", SHARDS[0], *FAULT, status=1)


def test_a_stored_pass_that_judged_nothing_is_counted_apart(tmp_path):
    verdict = kcts("report", HERE / "results.jsonl", "--out", tmp_path / "page.html")
    assert verdict.startswith("PASS: 9 pass, 14 addresses only, 1 empty")


def test_the_corpus_and_the_expectations(tmp_path):
    kcts("replay", HERE / "corpus.txt", "--target", "emu:gfx942", *FAULT, status=1)
    files = ["--corpus", HERE / "corpus.txt", "--expect", HERE / "known.toml"]
    kcts(*RUN, *FAULT, *files, "--out", tmp_path)
    saved = (HERE / "corpus.txt").read_text().split()[-1]
    assert ("emu:gfx942", saved, "xfail", "wrong-value") in verdicts(tmp_path)


def test_the_profile():
    kcts(*RUN, "--profile", HERE / "profile.toml")


def test_the_dump():
    files = ["--in", HERE / "dump/inputs.safetensors", "--got"]
    check = ["check", "cast", "to=e4m3fnuz", "saturation=none", *files]
    kcts(*check, HERE / "dump/expected.safetensors")
    assert "6 of 6" in kcts(*check, HERE / "dump/actual.safetensors", status=1)


def test_a_reader_of_the_timings_reads_new_ones(tmp_path):
    old_header, old = map(json.loads, (HERE / "bench.jsonl").read_text().splitlines())
    kcts("bench", old["case"], "--target", "cpu", "--out", tmp_path)
    header, new = map(json.loads, (tmp_path / "bench.jsonl").read_text().splitlines())
    varying = {key: header[key] for key in ("build", "commit", "date")}
    assert header == old_header | varying | {"without": []}
    assert old.keys() <= new.keys()
    assert old["timing"].keys() <= new["timing"].keys()


@pytest.mark.parametrize(
    "implementation",
    [BUILD / "tests/libwiden_as_built.so", BUILD / "tests/libwiden_rebuilt.so", HERE / "casts.py"],
    ids=lambda path: path.name,
)
def test_implementations(implementation, tmp_path):
    kcts("run", "--target", "cpu", "--impl", implementation, "--out", tmp_path)
    assert sum(status == "pass" for _, _, status, _ in verdicts(tmp_path)) > 30


def test_a_test_in_python():
    environment = os.environ | {"PYTHONPATH": str(BUILD / "python")}
    subprocess.run([sys.executable, HERE / "casts.py"], env=environment, check=True)


@pytest.mark.parametrize("op", ["quantize_blockwise", "scaled_grouped_mm"])
def test_an_implementation_passes_the_gate_and_is_given_nothing_new(op, tmp_path):
    gate = ["--tier", "gate", "--op", op, "--max-bytes", "1MiB", "--out", tmp_path]
    said = kcts("run", "--target", "cpu", "--impl", HERE / "scaled.py", *gate)
    assert sum(status == "pass" for _, _, status, _ in verdicts(tmp_path)) > 250
    assert f"opt-in values not offered: {op} (" in said
