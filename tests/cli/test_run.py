"""Runs, their reports, and replaying what they print."""

import re
import shlex

import pytest

from harness import kcts, load, records

CAST = ["--op", "cast", "--target", "emu:gfx942"]


def texts(folder):
    return [record["case"] for record in records(folder)[1]]


@pytest.mark.parametrize(
    ("fault", "smallest", "evidence"),
    [
        ("fnuz-max-448", "rows=1,cols=1,format=e4m3fnuz", "matches format=e4m3fn (max 448)"),
        ("k-tail-dropped", "m=[01],n=[01],k=[01]\\b", "got 0 "),
        ("reduction-assumes-32-lanes", "rows=(1,cols=33|33,cols=1),", "must be exact"),
    ],
)
def test_a_wrong_kernel_fails_shrinks_and_replays(fault, smallest, evidence, tmp_path):
    implementation = ["--impl", f"faulty:{fault}"]
    report = kcts("run", "--target", "emu:gfx942", *implementation, "--out", tmp_path, status=1)
    line = re.search(r"kcts (replay .*)", report)[1]
    assert re.search(smallest, line)
    assert evidence in report
    assert evidence in kcts(*shlex.split(line), status=1)
    kcts(*shlex.split(line)[:4])  # the correct kernel passes it

    failures = [record for record in records(tmp_path)[1] if record["status"] == "fail"]
    assert {record["kind"] for record in failures} == {"wrong-value"}
    assert all(record["shrunk"] for record in failures)
    assert evidence in kcts("replay", tmp_path / "results.jsonl", *implementation, status=1)


def test_an_amd_only_fault_passes_as_nvidia():
    kcts("run", "--target", "emu:sm_90", "--impl", "faulty:reduction-assumes-32-lanes")


def test_results_hold_a_header_and_every_case_and_an_earlier_file_is_kept(tmp_path):
    report = kcts("run", *CAST, "--out", tmp_path)
    header, cases = records(tmp_path)
    assert (header["version"], header["targets"][0]["emulated"]) == (1, True)
    passes = [c for c in cases if c["status"] != "empty"]
    assert re.search(rf"PASS: {len(passes)} pass.*; .*\(emulated\)", report)
    assert {(c["op"], c["target"], c["status"]) for c in passes} == {("cast", "emu:gfx942", "pass")}
    earlier = (tmp_path / "results.jsonl").read_text()
    kcts("run", *CAST, "--out", tmp_path)
    assert (tmp_path / "results.1.jsonl").read_text() == earlier


def test_cases_follow_the_seed_alone_and_shards_divide_them(tmp_path):
    variations = {
        "whole": ["--jobs", 1],
        "parallel": ["--jobs", 3],
        "reseeded": ["--seed", 1],
        "first": ["--shard", "0/2"],
        "second": ["--shard", "1/2"],
    }
    for name, arguments in variations.items():
        kcts("run", *CAST, *arguments, "--out", tmp_path / name)
    whole = texts(tmp_path / "whole")
    assert texts(tmp_path / "parallel") == whole != texts(tmp_path / "reseeded")
    assert sorted(texts(tmp_path / "first") + texts(tmp_path / "second")) == sorted(whole)


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_file_of_cases_may_have_other_line_ends(end, tmp_path):
    case = "cast:v1:rows=2,cols=3,to=e5m2"
    saved = tmp_path / "my cases.txt"
    saved.write_bytes(f"\ufeff# from a bug report{end}{end}  {case} {end}".encode())
    assert case in kcts("replay", saved, "--target", "cpu")
    kcts("run", *CAST, "--corpus", saved, "--out", tmp_path)
    assert case in texts(tmp_path)[:8]


def test_dump_writes_files_that_eval_and_check_take(tmp_path):
    case = "cast:v1:rows=2,cols=3,to=e4m3fnuz,x=transposed,fill=ramp"
    faulty = ["--target", "emu:gfx942", "--impl", "faulty:ocp-bytes-for-fnuz"]
    kcts("replay", case, *faulty, "--dump", tmp_path, status=1)
    assert load(tmp_path / "inputs.safetensors")["x"].tolist() == [[1, 2, 3], [4, 5, 6]]
    check = ["check", "cast", "to=e4m3fnuz", "--in", tmp_path / "inputs.safetensors", "--got"]
    kcts(*check, tmp_path / "expected.safetensors")
    kcts(*check, tmp_path / "actual.safetensors", status=1)


def test_a_users_file_adds_an_architecture(tmp_path):
    table = tmp_path / "mine.toml"
    table.write_text('version = 1\n[arch.small]\nlike = "gfx942"\nshared_kib = 8\n')
    assert "emu:small" in kcts("list", "targets", "--arch-file", table)
    small = ["--target", "emu:small", "--arch-file", table]
    kcts("run", "--op", "cast", *small)
    report = kcts("run", "--op", "quantize_blockwise", *small, status=1)
    assert "shared-limit" in kcts(*shlex.split(re.search(r"kcts (replay .*)", report)[1]), status=1)


@pytest.mark.parametrize(("kind", "status"), [("same-value-race", 3), ("early-exit", 1)])
def test_a_waiver_excuses_only_its_kind(kind, status, tmp_path):
    waivers = tmp_path / "known.toml"
    waivers.write_text(f'version = 1\n[[waive]]\nkind = "{kind}"\nreason = "reported upstream"\n')
    case = "group_index_select_backward:v1:count=0,rows=1,cols=33"
    faulty = ["--target", "emu:sm_90", "--impl", "faulty:host-assumes-64-lanes"]
    report = kcts("replay", case, *faulty, "--expect", waivers, status=status)
    assert report.startswith("FAIL" if status == 1 else "XFAIL")


def test_a_case_past_32_bits_is_sampled_and_says_so():
    case = "group_index_select:v1:count=99,rows=4300000,cols=1024,dtype=f16,pattern=reversed"
    assert "PASS" in kcts("replay", case, "--target", "emu:gfx942")
    assert "sampled" in kcts("replay", "cast:v1:rows=1,cols=5000000000,to=e5m2", *CAST[2:])
    huge = "cast:v1:rows=1,cols=100000000000,to=e5m2"
    assert "needs 500000000000 bytes" in kcts("replay", huge, "--target", "cpu", status=3)


def test_a_gpu_that_is_absent_exits_3():
    assert "cuda:999" in kcts("run", "--target", "cuda:999", status=3)
