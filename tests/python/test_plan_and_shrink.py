"""kcts_plan and kcts_shrink of libkcts.so."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import harness
from kcts import _abi

FAILING = b"quantize_rowwise:v1:rows=40,cols=300,fill=normal,seed=7"


def plan(op=b"cast", tier=b"smoke", seed=0, target=b"cpu", constraints=None, status=0):
    said = []
    explain = _abi.kcts_plan_explain(lambda _, text: said.append(text.decode()))
    assert _abi.library.kcts_plan(op, tier, seed, target, constraints, explain, None) == status
    (text,) = said
    return text


def shrink(failing, still_fails, status=0):
    said = []
    explain = _abi.kcts_shrink_explain(lambda _, text: said.append(text.decode()))
    asked = _abi.kcts_shrink_still_fails(lambda _, text: still_fails(text.decode()))
    assert _abi.library.kcts_shrink(failing, asked, explain, None) == status
    (text,) = said
    return text


def field(case, name):
    return dict(word.split("=") for word in case.split(":")[2].split(",")).get(name)


@pytest.mark.parametrize(("tier", "target"), [("smoke", "emu:gfx942"), ("gate", "cpu")])
def test_a_plan_is_what_the_command_runs(tmp_path, tier, target):
    options = ["--op", "compute_scale", "--tier", tier, "--seed", 5, "--target", target]
    (tmp_path / "declines.py").write_text(
        "import kcts\n"
        "@kcts.implements('compute_scale')\n"
        "def decline(call): raise kcts.Unsupported('no')\n"
    )
    harness.kcts("run", *options, "--impl", tmp_path / "declines.py", "--out", tmp_path, status=3)
    ran = [record["case"] for record in harness.records(tmp_path)[1]]
    assert plan(b"compute_scale", tier.encode(), 5, target.encode()).splitlines() == ran


def test_a_plan_follows_constraints():
    def share_of_multiples(constraints):
        cases = plan(b"quantize_rowwise", constraints=constraints).splitlines()
        return sum(int(field(case, "cols")) % 48 == 0 for case in cases) / len(cases)

    assert share_of_multiples(None) < 0.4 < 0.7 < share_of_multiples(b"cols%48")


def test_threads_plan_alike():
    with ThreadPoolExecutor(4) as threads:
        plans = set(threads.map(lambda _: plan(b"index_add", b"gate"), range(8)))
    assert plans == {plan(b"index_add", b"gate")}


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"op": b"cats"}, "did you mean 'cast'"),
        ({"op": None}, "op is null"),
        ({"tier": b"gat"}, "did you mean 'gate'"),
        ({"target": b"gfx942"}, "did you mean 'emu:gfx942'"),
        ({"constraints": b"colour=red"}, "unknown field 'colour'"),
    ],
)
def test_a_bad_plan_is_refused(arguments, reason):
    assert reason in plan(**arguments, status=2)


def test_a_case_shrinks_to_the_edge_of_the_predicate():
    def fails(case):
        return int(field(case, "rows")) >= 2 and int(field(case, "cols")) > 32

    assert shrink(FAILING, fails) == "quantize_rowwise:v1:rows=2,cols=33"


def test_the_predicate_can_end_the_search():
    seen = []

    def fails_once(case):
        seen.append(case)
        return 1 if len(seen) == 1 else -1

    assert shrink(FAILING, fails_once) == seen[0]
    assert len(seen) == 2


@pytest.mark.parametrize(
    ("failing", "reason"),
    [(None, "failing is null"), (b"cast", "is not a case"), (b"cast:v1:colour=red", "'colour'")],
)
def test_a_bad_case_is_not_shrunk(failing, reason):
    assert reason in shrink(failing, lambda _: 1, status=2)
