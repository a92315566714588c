"""Cases as people paste them, what they are replayed on, and dumps."""

import shlex

import pytest

from harness import kcts, load, python_cast

CASE = "cast:v1:rows=2,cols=3,to=e4m3fn"
FAILING = "quantize_blockwise:v1:rows=1,cols=1,format=e4m3fnuz"
FAULT = ["--impl", "faulty:fnuz-max-448"]
CPU = ["--target", "cpu"]


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize(
    "text",
    [
        f"  kcts replay {CASE} --target emu:gfx942",
        f"$ build/kcts replay '{CASE}' \\\n    --target=emu:gfx942 --timeout 30",
        f"`{CASE}`",
        f"```sh\nkcts replay {CASE}\n```",
        f"> - `kcts replay {CASE} --target 'emu:sm_90'`.",
        f"\u201c{CASE}\u201d",
        CASE.replace(",", ", "),
        CASE.replace(",", ",\u00a0").replace("=", " = "),
        CASE.replace("e4m3fn", "float8_e4m3fn"),
        CASE.replace("e4m3fn", "torch.float8_e4m3fn,from=float32"),
    ],
)
def test_a_pasted_case_is_the_clean_one(text, tmp_path):
    (tmp_path / "pasted.txt").write_text(text)
    assert kcts("replay", tmp_path / "pasted.txt", *CPU) == kcts("replay", CASE, *CPU)
    if "\n" not in text:
        kcts("save", "--corpus", tmp_path / "saved.txt", text)
        assert (tmp_path / "saved.txt").read_text() == CASE + "\n"


def test_a_case_with_spaces_needs_no_quotes():
    assert CASE in kcts("replay", *shlex.split(CASE.replace(",", ", ")), *CPU)


@pytest.mark.parametrize(
    "text",
    [
        f"{CASE} fill=ramp",
        f"{CASE},",
        f"{CASE} {CASE}",
        f"fill=ramp {CASE}",
        f"{CASE} --impl",
        f"{CASE} --imp mine.py",
    ],
)
def test_a_line_that_would_lose_a_part_is_refused(text, tmp_path):
    (tmp_path / "pasted.txt").write_text(text)
    assert "pasted.txt:1: " in kcts("replay", tmp_path / "pasted.txt", *CPU, status=2)


def test_another_implementations_failure_is_not_replayed_on_the_builtin_one(tmp_path):
    run = ["run", "--target", "emu:gfx942", "--op", "quantize_blockwise", *FAULT]
    kcts(*run, "--out", tmp_path, status=1)
    line = tmp_path / "line.txt"
    line.write_text(f"kcts replay {FAILING} --target emu:gfx942 {' '.join(FAULT)}")
    reordered = f"kcts replay {' '.join(FAULT)} --target emu:gfx942 {FAILING}"
    for saved in [tmp_path / "results.jsonl", line, reordered]:
        assert "give --impl with faulty:fnuz-max-448" in kcts("replay", saved, status=2)
        assert "sm_90" not in kcts("replay", saved, *FAULT, status=1)
        kcts("replay", saved, "--impl", "builtin")


def test_a_replay_keeps_the_time_limit_of_its_run(tmp_path):
    subject = python_cast(tmp_path / "mine.py", "import time; time.sleep(0.6)")
    limits = ["--timeout", "100ms", "--warm-up", 0, "--shrink-time", 0, "--fail-fast"]
    kcts("run", *subject, *limits, "--jobs", 1, "--out", tmp_path, status=1)
    assert "no answer after 0.1 s" in kcts("replay", tmp_path, *subject, status=1)
    kcts("replay", tmp_path, *subject, "--timeout", "10m")


def test_a_dump_is_replaced_whole_or_not_at_all(tmp_path):
    kcts("replay", CASE, *CPU, "--dump", tmp_path)
    (tmp_path / "reproduce.py").write_text("of the first dump")
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    kcts("replay", FAILING, *CPU, "--impl", "nosuch.py", "--dump", tmp_path, status=2)
    assert contents(tmp_path) == before

    files = ["inputs.safetensors", "expected.safetensors", "actual.safetensors"]
    files += ["reproduce.cu", "replay-options.txt"]
    kcts("replay", FAILING, *CPU, "--target", "emu:sm_90", "--dump", tmp_path)
    assert contents(tmp_path).keys() == {"notes.txt", *(f"{i}/{n}" for i in "01" for n in files)}
    kcts("replay", CASE, *CPU, "--dump", tmp_path)
    assert contents(tmp_path).keys() == {"notes.txt", *files}


def test_a_dump_leaves_one_in_a_folder_named_by_a_date(tmp_path):
    kcts("replay", CASE, *CPU, "--dump", tmp_path / "20260101")
    kcts("replay", CASE, *CPU, "--dump", tmp_path)
    assert len(contents(tmp_path)) == 10


def test_a_dump_does_not_replace_a_users_file(tmp_path):
    (tmp_path / "inputs.safetensors").write_text("mine")
    assert "would be lost" in kcts("replay", CASE, *CPU, "--dump", tmp_path, status=2)
    assert contents(tmp_path) == {"inputs.safetensors": b"mine"}


def test_a_dump_goes_to_its_folder_though_the_implementation_leaves_it(tmp_path):
    subject = python_cast(tmp_path / "mine.py", "import os; os.chdir('/')")
    kcts("replay", CASE, *subject, "--dump", "dump", cwd=tmp_path)
    assert load(tmp_path / "dump/actual.safetensors")["y"].shape == (2, 3)
