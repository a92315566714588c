"""`kcts describe`, and the tables in the docs that come from it."""

import json
import re
import shutil
import subprocess
import sys

from harness import BUILD, ROOT, kcts


def ops():
    return [line.split()[0] for line in kcts("list", "ops").splitlines()]


def test_it_names_operands_attributes_and_fields():
    text = " ".join(kcts("describe", "group_index_select_backward").split())
    assert "grad.i [N, ...] f32|f16|bf16 of each output" in text
    assert "grad_input.i [R, ...] as grad" in text
    assert "accumulate storage|f32" in text
    assert "the layout of grad_input" in text


def test_it_shows_how_to_write_many_members():
    text = kcts("describe", "group_index_select")
    assert "rows 1 (a list) the rows of each member's table" in " ".join(text.split())
    assert "128x40   40 members, each with 128" in text
    many = re.search(r"40 members:\n +(\S+)", text)[1]
    assert re.fullmatch(r"group_index_select:v1:count=\d+x40,rows=\d+x40,cols=\d+x40", many)
    assert "128      beside a longer list" in text
    for case in [many, "group_index_select:v1:count=8x40,rows=100,cols=128,dtype=bf16"]:
        kcts("replay", case, "--target", "cpu")
    assert "list" not in kcts("describe", "cast")


def test_each_example_is_a_case_whose_values_are_judged(tmp_path):
    examples = tmp_path / "examples.txt"
    examples.write_text("\n".join(kcts("describe", op).splitlines()[-1] for op in ops()))
    total = kcts("replay", examples, "--target", "emu:gfx942").splitlines()[-1]
    assert total.startswith(f"PASS: {len(ops())} pass")


def test_everything_has_a_meaning():
    for op in ops():
        described = json.loads(kcts("describe", op, "--json"))
        for part in ("inputs", "outputs", "attributes", "fields"):
            assert all(item["meaning"] for item in described[part]), (op, part)


def test_a_misspelt_op_is_refused():
    assert "did you mean 'cast'" in kcts("describe", "csat", status=2)


def test_the_docs_have_each_signature(tmp_path):
    page = shutil.copy(ROOT / "docs/ops.md", tmp_path / "ops.md")
    command = [sys.executable, ROOT / "ci/op_tables.py", "--kcts", BUILD / "kcts", "--page", page]
    subprocess.run(command, check=True)
    assert page.read_text() == (ROOT / "docs/ops.md").read_text(), "run ci/op_tables.py"
