"""A reporter's tensors are run, shrunk and saved as cases are."""

import hashlib
import re
import shlex
import subprocess

import numpy as np
import pytest

from harness import BUILD, KCTS, kcts, load, python_cast, records, save

PATTERNED = ["--impl", BUILD / "tests" / "libpatterned_plugin.so"]
TIES = ["--impl", "faulty:ties-away", "--target", "emu:gfx942"]
SECRET = np.float32(1.0625 * 64)  # a tie in e4m3fn, which rounds to 64


def padded_inputs():
    random = np.random.default_rng(1)
    lengths = random.integers(1, 30, 3000)
    lengths[[100, 2500]] = 0, 45
    lengths[1700:1702] = 47, 0
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    return {"values": random.standard_normal((offsets[-1], 8), np.float32), "x_offsets": offsets}


def pooled_inputs():
    random = np.random.default_rng(2)
    lengths = random.integers(2, 50, 2000)
    lengths[1200:1202] = 1, 37
    return {
        "hash_size_cumsum": np.array([0, 5000]),
        "indices": random.integers(0, 5000, lengths.sum()),
        "offsets": np.concatenate([[0], np.cumsum(lengths)]),
        "weights_offsets": np.array([0]),
        "D_offsets": np.array([0, 8]),
        "dev_weights": random.standard_normal((5000, 8), np.float32),
    }


def with_one_tie(path, shape=(300, 40), name="x"):
    x = np.ones(shape, np.float32)
    x[shape[0] * 4 // 7, 11] = SECRET
    return save(path, {name: x})


def spans(output):
    return [int(count) for count in re.findall(r"the case spans (\d+) elements", output)]


def replay_lines(output):
    return re.findall(r"kcts replay [^`\n]*", output)


def run_line(line, **options):
    return subprocess.run(f"{shlex.quote(str(KCTS))} {line[5:]}", shell=True, **options).returncode


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", *identity, *map(str, arguments)], cwd=folder, check=True)


@pytest.mark.parametrize(
    ("op", "inputs", "target"),
    [
        ("jagged_to_padded_dense", padded_inputs, "cpu"),
        ("embedding_bag", pooled_inputs, "emu:sm_90"),
    ],
)
def test_one_pattern_of_offsets_is_shrunk_saved_and_fails_from_a_clone(
    tmp_path, op, inputs, target
):
    given, subject = save(tmp_path / "report", inputs()), [*PATTERNED, "--target", target]
    output = kcts(
        "replay", op, "--in", given, *subject, "--shrink", "--out", tmp_path / "out", status=1
    )
    assert spans(output)[0] > 50_000
    assert max(spans(output)[1:]) < 200
    assert len(replay_lines(output)[0].split()[2]) < 200  # so it lists no indices
    (corpus := tmp_path / "corpus").mkdir()
    kcts("save", tmp_path / "out", "--corpus", corpus / "cases.txt", "--reason", "an odd pattern")
    # The first line is that of the shrunk tensors, even where a generated case fails too.
    kcts("save", replay_lines(output)[0], "--corpus", corpus / "cases.txt", "--reason", "as sent")
    git(corpus, "init", "-q")
    git(corpus, "add", ".")
    git(corpus, "commit", "-qm", "Add cases")
    git(tmp_path, "clone", "-q", corpus, "clone")
    corpus.rename(tmp_path / "moved")
    given.unlink()

    gate = ["run", "--op", op, "--cases", 1, "--corpus", "clone/cases.txt", "--target", target]
    kcts(*gate, *PATTERNED, "--out", "gate", status=1, cwd=tmp_path)
    failures = [r for r in records(tmp_path / "gate")[1] if r["status"] == "fail" and "asked" in r]
    assert any("tensors=" in failure["case"] for failure in failures)
    assert {failure["saved_for"] for failure in failures} <= {"an odd pattern", "as sent"}
    assert kcts(*gate, cwd=tmp_path).splitlines()[-1].startswith("PASS")


def test_a_generated_case_takes_the_place_of_tensors_that_it_fails_like(tmp_path):
    given = save(tmp_path / "in", padded_inputs())
    arguments = ["jagged_to_padded_dense", "--in", given, *PATTERNED, "--target", "cpu"]
    output = kcts("replay", *arguments, "--shrink", status=1)
    assert "offsets.0 i64 [3] = 0, 40, 40" in output
    assert "lengths=40/0," in replay_lines(output)[-1]
    assert "--in" not in replay_lines(output)[-1]


def test_a_generated_case_shrinks_into_results(tmp_path):
    case = "cast:v1:rows=30,cols=70,to=e4m3fn,fill=ties"
    output = kcts("replay", case, *TIES, "--shrink", "--out", tmp_path, status=1)
    assert spans(output) == [4200, 2]
    assert records(tmp_path)[1][0]["shrunk"] in replay_lines(output)[0]
    kcts("report", tmp_path, status=1)
    assert spans(kcts("replay", tmp_path, *TIES, status=1)) == [2]
    assert (
        spans(kcts("replay", case, *TIES, "--shrink", "--shrink-time", 0, status=1)) == [4200] * 2
    )


def test_the_emulator_runs_every_block_of_real_tensors(tmp_path):
    given = with_one_tie(tmp_path / "in", (4000, 300))
    output = kcts("replay", "cast", "to=e4m3fn", "--in", given, *TIES, status=1)
    assert "1 of 1200000 elements" in output


def test_a_checkpoint_runs_by_name(tmp_path):
    layers = {f"layer.{i}.weight": np.full((4, 6), i, np.float32) for i in range(300)}
    others = {"x.bias": np.zeros(1), "steps": np.zeros(1, np.float64), "picks": np.array([3, 0])}
    checkpoint = save(tmp_path / "model.safetensors", layers | others)
    cast = ["cast", "to=f16", "--in", checkpoint]
    for wrong in [], ["--tensor", "x=layer.7.wieght"]:
        refusal = kcts("replay", *cast, *wrong, status=2)
        assert refusal.count("layer.") <= 5
    assert "found: layer.7.weight [4,6]" in refusal
    assert "'steps' has type F64" in kcts("replay", *cast, "--tensor", "x=steps", status=2)
    assert "cast is x -> y" in kcts("replay", *cast, "--tensor", "w=picks", status=2)

    named = [*cast, "--tensor", "x=layer.7.weight"]
    kcts("replay", *named, "--target", "emu:sm_90")
    kcts("eval", *named, "--out", tmp_path / "y")
    assert load(tmp_path / "y")["y"].tolist() == [[7] * 6] * 4
    save(tmp_path / "got", {"mine": np.full((4, 6), 8, np.float16), "other": np.zeros(1)})
    kcts("check", *named, "--got", tmp_path / "got", "--tensor", "y=mine", status=1)

    names = ["input=layer.1.weight", "input=layer.2.weight", "indices.0=picks", "indices.1=picks"]
    options = [word for name in names for word in ("--tensor", name)]
    kcts("eval", "group_index_select", "--in", checkpoint, *options, "--out", tmp_path / "rows")
    assert load(tmp_path / "rows")["output.1"].tolist() == [[2] * 6] * 2


def test_broken_tensors_reach_no_implementation(tmp_path):
    subject = python_cast(tmp_path / "impl.py", more=f"open({str(tmp_path / 'loaded')!r}, 'w')")
    inputs = pooled_inputs()
    inputs["indices"][77] = 5000
    given = save(tmp_path / "in", inputs)
    refusal = kcts("replay", "embedding_bag", "--in", given, *subject, status=2)
    assert "indices[77] = 5000" in refusal
    assert not (tmp_path / "loaded").exists()


def test_a_dump_keeps_its_strides_until_it_is_edited(tmp_path):
    case = "cast:v1:rows=3,cols=5,to=e5m2,x=strided"
    faulty = ["--impl", "faulty:output-with-input-strides", "--target", "emu:gfx942"]
    kcts("replay", case, *faulty, "--dump", tmp_path, status=1)
    inputs = tmp_path / "inputs.safetensors"
    for words in [tmp_path], [inputs], ["--in", tmp_path], ["cast", "--in", inputs]:
        assert case in kcts("replay", *words, *faulty, status=1)
    inputs.write_bytes(inputs.read_bytes()[:-4] + bytes(4))
    assert "to=e5m2,x=strided,tensors=" in kcts("replay", tmp_path, *faulty, status=1)


@pytest.mark.parametrize(
    "after", ["y[x == 68] = 0", "if (x == 68).any(): raise ValueError(x.max())"]
)
def test_values_stay_out_of_results(tmp_path, after):
    subject = python_cast(tmp_path / "impl.py", after=after)
    given = save(tmp_path / "in", {"only": np.array([1, 68, 3], np.float32)})
    arguments = ["replay", "cast", "to=f16", "--in", given, *subject, "--shrink"]
    shown = re.compile(r"want 68|0x5440|Error: 68")
    assert shown.search(kcts(*arguments, "--out", tmp_path / "out", status=1))
    kcts("report", tmp_path / "out", status=1)
    files = sorted((tmp_path / "out").iterdir())
    assert {path.suffix for path in files} == {".jsonl", ".xml", ".md", ".html"}
    for path in files:
        assert not shown.search(path.read_text()), path
    (line,) = set(replay_lines((tmp_path / "out" / "summary.md").read_text()))
    assert run_line(line, cwd="/") == 1


def test_each_way_of_saving_keeps_the_same_tensors(tmp_path):
    subject = python_cast(tmp_path / "impl.py", after="y[x == 68] = 0")
    given = with_one_tie(tmp_path / "it's mine", name="w")
    call = ["cast", "to=f16", "--in", given]
    places = ["--out", tmp_path / "out", "--dump", tmp_path / "dump"]
    output = kcts("replay", *call, *subject, "--shrink", *places, status=1)
    ways = [tmp_path / "out", tmp_path / "dump", replay_lines(output)[0]]
    corpus = tmp_path / "cases.txt"
    for way in ways:
        assert "now has 1." in kcts("save", way, "--corpus", corpus)
    (saved,) = (tmp_path / "kcts-tensors").iterdir()
    assert load(saved)["x"].tolist() == [[SECRET]]
    assert hashlib.sha256(saved.read_bytes()).hexdigest() in corpus.read_text()
    for whole in call, [shlex.join(map(str, call))]:
        assert "now has 2." in kcts("save", *whole, "--corpus", corpus)

    with_one_tie(given, (301, 40))
    assert "it's mine has changed" in kcts("save", ways[0], "--corpus", corpus, status=2)


def test_saved_tensors_are_cases_like_any_other(tmp_path):
    corpus, given = tmp_path / "cases.txt", with_one_tie(tmp_path / "in", (7, 12))
    kcts("save", "cast", "to=e4m3fn", "--in", given, "--corpus", corpus, "--reason", "a real tie")
    kcts("save", "cast:v1:to=e5m2", "--corpus", corpus)
    line = corpus.read_text().splitlines()[1]
    assert "saved for: a real tie" in kcts("replay", corpus, *TIES, status=1)

    gate = ["run", "--op", "cast", "--cases", 1, "--corpus", corpus, *TIES]
    output = kcts(*gate, "--out", tmp_path / "whole", status=1)
    assert [r["case"] for r in records(tmp_path / "whole")[1] if r.get("saved_for")] == [line]
    assert "a real tie" in output
    (printed,) = (text for text in replay_lines(output) if "tensors=" in text)
    assert run_line(printed) == 1
    kcts(*gate, "--out", tmp_path / "whole", "--resume", status=1)
    kcts("draft", tmp_path / "whole", "--out", tmp_path / "known.toml")
    kcts(*gate, "--expect", tmp_path / "known.toml")
    for shard in range(2):
        kcts(
            *gate,
            "--expect",
            tmp_path / "known.toml",
            "--shard",
            f"{shard}/2",
            "--out",
            tmp_path / str(shard),
        )
    kcts("merge", tmp_path / "0", tmp_path / "1", "--out", tmp_path / "merged")

    (saved,) = (tmp_path / "kcts-tensors").iterdir()
    saved.write_bytes(saved.read_bytes() + b" ")
    assert f"{corpus}:2: {saved} has changed" in kcts(*gate, status=2)
    saved.unlink()
    assert f"{corpus}:2: {saved} is missing" in kcts("replay", corpus, status=2)


def test_inline_inputs_travel_with_the_case(tmp_path):
    inputs = {"grad.0": np.ones((40, 2), np.float32), "indices.0": np.arange(40) % 3}
    call = ["group_index_select_backward", "rows=9", "--in", save(tmp_path / "in", inputs)]
    faulty = ["--impl", "faulty:plain-add", "--target", "emu:sm_90"]
    output = kcts("replay", *call, *faulty, "--shrink", status=1)
    assert "rows=9" in replay_lines(output)[0]
    assert run_line(replay_lines(output)[0]) == 1


def test_a_dump_is_replayed_as_it_was_made_and_needs_no_other_file(tmp_path):
    ties = np.array([[1.0625, 3, 5]], np.float32)
    given, sent = save(tmp_path / "x.safetensors", {"x": ties}), tmp_path / "sent"
    faulty = ["--impl", "faulty:ties-away"]
    call = ["cast", "to=e4m3fn", "--in", given, "--target", "emu:gfx942"]
    kcts("replay", *call, *faulty, "--dump", sent, "--out", sent, status=1)
    given.unlink()
    assert "give --impl" in kcts("replay", sent, status=2)
    assert kcts("replay", sent, *faulty, status=1).count(" on emu:") == 1
    kcts("save", sent, "--corpus", tmp_path / "cases.txt")
