"""@kcts.op, @kcts.cases and kcts.strategy, under pytest, `kcts run` and `kcts exec`."""

import os
import re
import sys
from pathlib import Path

import hypothesis
import pytest
import torch

import kcts
from exec.running import needs_cuda, run
from harness import BUILD, records
from harness import kcts as command

GATED = Path(__file__).parent / "user_ops/gated.py"
PYTHON = ["--python", sys.executable]
MATRIX = {"M": kcts.size(), "N": kcts.size(multiple_of=8, least=16)}


def declared(**changes):
    @kcts.op(
        **{"sizes": MATRIX, "x": kcts.tensor("M, N", ["f32", "bf16"]), "scale": kcts.choice(2, 0.5)}
        | changes
    )
    def row_sums(x, scale):
        return (x.float().sum(-1) * scale).to(x.dtype)

    return row_sums


def items(op, test, *constraints, **options):
    """The ids that pytest would give, and a function that runs one."""

    def test_function(case):
        test(case)

    decorated = kcts.cases(op, *constraints, **{"tier": "smoke", "device": "cpu"} | options)(
        test_function
    )
    (mark,) = decorated.pytestmark
    assert mark.kwargs["ids"] == mark.args[1]
    return mark.args[1], lambda text: decorated(case=text)


def run_one(op, text, test):
    ids, run_item = items(op, test, saved=[text])
    run_item(ids[0])


@pytest.fixture(autouse=True)
def _no_choices(monkeypatch):
    for name in ("KCTS_CASE", "KCTS_TIER", "KCTS_SEED"):
        monkeypatch.delenv(name, raising=False)


@kcts.op(
    sizes={
        "E": kcts.size(least=1),
        "T": kcts.size(),
        "B": kcts.size(least=1),
        "D": kcts.choice(8, 24),
    },
    table=kcts.tensor("E, D", ["bf16", "f16"]),
    ids=kcts.indices("T", below="E", dtypes=["i64", "i32"]),
    ends=kcts.offsets("B+1", end="T"),
    used=kcts.tensor("T", "bool"),
    codes=kcts.tensor("D", "i8"),
    slots=kcts.indices("B", below="2*B", distinct=True),
)
def pooled(table, ids, ends, used, codes, slots, B):
    rows = table[ids].float() * used[:, None]
    sums = rows.new_zeros(2 * B, table.size(1)).index_add(
        0, slots.repeat_interleave(ends.diff()), rows
    )
    return {"sums": sums.to(table.dtype), "halves": codes >> 1, "any": used.any()}


@kcts.cases(pooled, tier="smoke", device="cpu")
def test_every_kind_of_input(case):
    assert (case.ends[0], case.ends[-1]) == (0, case.T)
    assert len(case.slots.unique()) == case.B
    assert (case.used.dtype, case.codes.dtype, case.table.size(1)) == (
        torch.bool,
        torch.int8,
        case.D,
    )
    assert (case.halves.dtype, case.any.dtype) == (torch.int8, torch.bool)
    case.check(pooled(**case.inputs, B=case.B))


@kcts.cases("group_index_select", tier="smoke", device="cpu")
def test_a_built_in_op_with_lists(case):
    case.check([table[indices] for table, indices in zip(case.input, case.indices, strict=True)])


@kcts.cases(
    "quantize_rowwise",
    "recipe=any,format=e4m3fnuz,amax_cap=0,fill=normal|zeros",
    tier="smoke",
    device="cpu",
)
def test_a_built_in_op_within_constraints(case):
    q, scale = kcts.quantized(case.x, dtype=case.format)
    case.check(q=q, scale_inv=scale.squeeze(-1))


def test_the_gate_has_edges_layouts_fills_and_large_cases():
    ids, _ = items(declared(), lambda case: None, tier="gate")
    fields = [dict(field.split("=") for field in text.split(":")[2].split(",")) for text in ids]
    assert all(text.startswith("row_sums:v1:M=") for text in ids)
    assert {0, 1, 31, 33, 63, 65, 257, 65537} <= {int(one["M"]) for one in fields}
    widths = {int(one["N"]) for one in fields}
    assert {16, 24, 64} <= widths
    assert all(width % 8 == 0 and width >= 16 for width in widths)
    seen = {f"{name}={value}" for one in fields for name, value in one.items()}
    assert {
        "x=transposed",
        "x=shifted",
        "x=broadcast",
        "x_fill=small",
        "dtype=bf16",
        "scale=0.5",
    } <= seen


def test_a_failure_is_shrunk_and_repeated(monkeypatch):
    op = declared()

    def drops_a_tail(case):
        case.check(op(case.x[:, :40], case.scale))

    ids, run_item = items(op, drops_a_tail)
    with pytest.raises(AssertionError, match="It shrinks to") as failure:
        [run_item(text) for text in ids]
    smallest = re.search(r"KCTS_CASE=(\S+) pytest", str(failure.value))[1]
    assert re.fullmatch(r"row_sums:v1:M=1,N=48,signature=\w{8}(,seed=\d+)?", smallest)
    monkeypatch.setenv("KCTS_CASE", smallest)
    assert items(op, drops_a_tail)[0] == [smallest]
    with pytest.raises(pytest.skip.Exception, match="a case of row_sums"):
        items("cast", drops_a_tail)[1](smallest)
    with pytest.raises(ValueError, match="row_sum is no built-in op"):
        run_item(smallest.replace("sums", "sum"))


def _writes_to_a_gap(case):
    case.x.as_strided([1], [1], case.x.storage_offset() + 1).zero_()


def _writes_past_the_end(case):
    case.out.as_strided([1], [1], case.out.storage_offset() + 3).zero_()


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda case: case.x[1].zero_(), r"stray-write: the input x\[1,0\]"),
        (_writes_to_a_gap, "stray-write: a gap between the elements of x"),
        (_writes_past_the_end, "stray-write: memory 1 elements past the last of out"),
    ],
)
def test_poison_and_guards(spoil, words, monkeypatch):
    op = declared()

    def test(case):
        case.out.copy_(op(case.x, case.scale))
        spoil(case)
        case.check()

    monkeypatch.setenv("KCTS_CASE", "row_sums:v1:M=3,N=16,x=strided")
    ids, run_item = items(op, test)
    with pytest.raises(AssertionError, match=words):
        run_item(ids[0])


def test_an_output_starts_as_poison():
    with pytest.raises(AssertionError, match=r"out\[0\] +got .*0x76767676.*never written"):
        run_one(declared(), "row_sums:v1:M=9,seed=1", lambda case: case.check())


@pytest.mark.parametrize(
    "change",
    [
        {"x": kcts.tensor("N, M", ["f32", "bf16"])},
        {"x": kcts.tensor("M, N", ["bf16", "f32"])},
        {"x": kcts.tensor("M, N", ["f32", "bf16"], fills=["normal"])},
        {"scale": kcts.choice(0.5, 2)},
    ],
)
def test_a_case_of_another_signature_is_refused(change):
    saved = items(declared(), lambda case: None)[0][0]
    with pytest.raises(ValueError, match="row_sums has changed its signature"):
        run_one(declared(**change), saved, lambda case: None)
    # Another value to try changes the meaning of no case.
    assert (
        items(declared(scale=kcts.choice(2, 0.5, 9)), lambda case: None, saved=[saved])[0][0]
        == saved
    )


def test_weak_cases_are_skipped_unless_all_are():
    @kcts.op(sizes={"N": kcts.size(least=8)}, x=kcts.tensor("N", fills="normal"))
    def cancels(x):
        return x + 1e9 - 1e9

    ids, run_item = items(cancels, lambda case: case.check(case.x))
    for text in ids[:-1]:
        with pytest.raises(pytest.skip.Exception, match="weak"):
            run_item(text)
    with pytest.raises(kcts.Weak, match="nothing was tested"):
        run_item(ids[-1])


@pytest.mark.parametrize("most_rows", [0, 1])
def test_the_last_item_knows_by_itself_whether_any_case_tests_something(most_rows):
    op = declared()

    def test(case):
        if most_rows < case.M:
            raise kcts.Unsupported
        case.check(op(case.x, case.scale))

    ids, run_item = items(op, test)
    with pytest.raises(pytest.skip.Exception if most_rows else kcts.Weak):
        run_item(ids[-1])


def test_a_test_that_checks_nothing_is_warned_of():
    with pytest.warns(UserWarning, match="did not call case.check"):
        run_one(declared(), "row_sums:v1:M=1", lambda case: None)


def test_a_bad_reference_gets_no_verdict():
    def of(reference):
        return kcts.op(sizes={"N": kcts.size()}, name="bad", x=kcts.tensor("N"))(reference)

    with pytest.raises(kcts.BadReference, match=r"no rule for aten\.lgamma"):
        items(of(lambda x: x.lgamma()), lambda case: None)
    with pytest.raises(kcts.BadReference, match=r"bad at N=\d+: the reference raised RuntimeError"):
        items(of(lambda x: x.view(-1, 4)), lambda case: None)
    with pytest.raises(kcts.BadReference, match=r"the reference gives out the shape \[1\]"):
        run_one(of(lambda x: x[:1]), "bad:v1:N=3", lambda case: case.check(case.x))


def test_a_reference_with_a_loop_gets_the_sizes_that_it_can_afford():
    @kcts.op(sizes={"N": kcts.size(least=1)}, x=kcts.tensor("N"))
    def one_by_one(x):
        return torch.stack([x[i] for i in range(len(x))])

    ids, _ = items(one_by_one, lambda case: None, saved=["one_by_one:v1:N=1000000000"])
    assert "one_by_one:v1:N=65," in " ".join(ids)
    with pytest.raises(ValueError, match=r"takes too long|more than 4096 operators"):
        run_one(one_by_one, "one_by_one:v1:N=1000000000", lambda case: case.x)


def test_a_case_is_refused_before_a_small_read_costs_billions_of_elements():
    sizes = {"N": kcts.size(least=1), "T": kcts.size(least=1)}

    @kcts.op(sizes=sizes, ids=kcts.indices("N", below="T"))
    def counted(ids, T):
        return torch.bincount(ids, minlength=T)

    @kcts.op(sizes=sizes, ends=kcts.offsets("T+1", end="N"))
    def numbered(ends):
        return torch.repeat_interleave(ends.diff())

    with pytest.raises(ValueError, match=r"takes too long|the reference reads"):
        run_one(counted, "counted:v1:N=2000000000,T=3", lambda case: case.ids)
    with pytest.raises(ValueError, match=r"takes too long|the reference reads"):
        run_one(numbered, "numbered:v1:N=2000000000,T=3", lambda case: case.ends)


@pytest.mark.parametrize(
    ("declare", "words"),
    [
        (lambda: kcts.tensor("M, N-1"), "'.*N-1' is no size"),
        (lambda: kcts.tensor("M", "float"), "must be some of f32"),
        (lambda: kcts.tensor("M", layouts="rowmajor"), "must be some of dense"),
        (lambda: kcts.size(multiple_of=8, least=9, most=15), "no size is from 9"),
        (lambda: kcts.choice("a,b"), "a choice needs"),
        (lambda: declared(x=kcts.tensor("M, K")), "the size K, which is not among"),
        (lambda: declared(seed=kcts.choice(1)), "'seed' is taken"),
        (lambda: declared(name="cast"), "that of a built-in op"),
        (lambda: declared(bias=kcts.tensor("M")), "does not fit its signature.*bias"),
        (lambda: declared(scale=2), "scale must come from"),
    ],
)
def test_a_bad_signature_is_refused(declare, words):
    with pytest.raises((ValueError, TypeError), match=words):
        declare()


def test_hypothesis_finds_and_shrinks_a_failure():
    op, failures = declared(), []

    @hypothesis.settings(derandomize=True, database=None, deadline=None, max_examples=40)
    @hypothesis.given(kcts.strategy(op, device="cpu"))
    def drops_a_tail(case):
        failures.append((case.M, case.N))
        case.check(op(case.x[:, :40], case.scale))

    with pytest.raises(AssertionError, match="wrong-value"):
        drops_a_tail()
    assert failures[-1] == (1, 48)


IMPLEMENTATION = """
import kcts
from mine import doubled

@kcts.implements(doubled)
def kernel(call):
    y = call.torch("x") * 2
    y[33:] = 0
    call.torch("out").copy_(y)
"""
WAIVER = """
version = 1

[[waive]]
op = "doubled"
kind = "wrong-value"
where = "N>=66"
reason = "a test"
"""
DEFINITION = """
import kcts

@kcts.op(sizes={"N": kcts.size()}, x=kcts.tensor("N", "f16"))
def doubled(x):
    return x * 2
"""


def test_run_finds_shrinks_waives_and_reports_an_imported_op(tmp_path):
    (tmp_path / "mine.py").write_text(DEFINITION)
    (tmp_path / "kernel.py").write_text(IMPLEMENTATION)
    (tmp_path / "known.toml").write_text(WAIVER)
    options = ["--impl", "kernel.py", "--target", "cpu", *PYTHON]
    output = command(
        "run",
        *options,
        "--jobs",
        1,
        "--expect",
        "known.toml",
        "--out",
        "out",
        status=1,
        cwd=tmp_path,
    )
    case = re.search(r"kcts replay (doubled:v1:N=\d\d,signature=\w+) ", output)[1]
    assert re.search(r"\d+ xfail", output)
    assert "x_fill" in command("describe", "doubled", "--impl", "kernel.py", *PYTHON, cwd=tmp_path)
    assert "give --impl" in command("draft", "out", status=2, cwd=tmp_path)
    assert 'op = "doubled"' in command("draft", "out", "--impl", "kernel.py", *PYTHON, cwd=tmp_path)
    command("save", "out", "--corpus", "saved.txt", "--impl", "kernel.py", *PYTHON, cwd=tmp_path)
    assert case in (tmp_path / "saved.txt").read_text()
    command("report", "out", status=1, cwd=tmp_path)
    assert case in (tmp_path / "out/report.html").read_text()

    (tmp_path / "mine.py").write_text(DEFINITION.replace("f16", "bf16"))
    assert "has changed its signature" in command("replay", case, *options, status=2, cwd=tmp_path)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    cache = str(tmp_path_factory.mktemp("triton"))
    return os.environ | {"TRITON_CACHE_DIR": cache, "PYTHONPATH": str(BUILD / "python")}


@needs_cuda
def test_a_large_case_on_the_emulator_shows_offsets_of_32_bits(environment, tmp_path):
    cases = tmp_path / "cases.txt"
    cases.write_text("gated:v1:M=3,H=24,x_fill=normal\ngated:v1:M=8519680,H=256,x_fill=normal\n")
    options = ["--impl", GATED, "--target", "emu:gfx942", *PYTHON, "--out", tmp_path]
    command("replay", cases, *options, env=environment)
    assert [(one["status"], one["judged"] > 0) for one in records(tmp_path)[1]] == [
        ("pass", True)
    ] * 2
    command("replay", cases, *options, status=1, env=environment | {"BUG": "narrow"})
    assert [one.get("kind") for one in records(tmp_path)[1]] == [None, "out-of-bounds"]


@needs_cuda
def test_cases_under_exec(environment):
    pytest_line = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", GATED]
    done = run(*pytest_line, target="emu:gfx942", env=environment)
    assert re.search(r"\b[34]\d passed", done.stdout)
    variables = environment | {"BUG": "unmasked", "KCTS_CASE": "gated:v1:M=3,H=8"}
    assert "out-of-bounds" in run(*pytest_line, env=variables, status=1).stdout
