"""What `kcts bench` reports, and when it does not. No test here depends on a speed."""

import json

from harness import kcts, records

GEMM = "scaled_grouped_mm:v1:groups=3/4,n=5,k=6,fill=normal"
GATHER = "group_index_select:v1:count=2,rows=100,cols=8,fill=bits"


def test_two_implementations_side_by_side(tmp_path):
    report = kcts(
        "bench",
        GEMM,
        GATHER,
        "--impl",
        "builtin",
        "--impl",
        "portable",
        "--target",
        "emu:sm_90",
        "--out",
        tmp_path,
    )
    assert report.count("x as fast as portable") == 2
    assert "(emulated)" in report
    header, *timed = map(json.loads, (tmp_path / "bench.jsonl").read_text().splitlines())
    assert header["version"] == 1
    assert timed[0]["flops"] == 2 * 7 * 5 * 6
    assert timed[2]["bytes"] == 2 * (2 * 8 * 4) + 2 * 8
    assert [record["kernels"] for record in timed[2:]] == [
        ["vector_gather_kernel"],
        ["group_gather_kernel"],
    ]
    for timing in (record["timing"] for record in timed):
        assert 0 < timing["low"] <= timing["median"] <= timing["high"]
        assert timing["sets"] > 1


def test_a_wrong_output_gets_no_time():
    report = kcts(
        "bench", GEMM, "--impl", "faulty:k-tail-dropped", "--target", "emu:sm_90", status=1
    )
    assert "not timed: FAIL" in report
    assert "TB/s" not in report


def test_calls_take_turns_among_copies_and_only_the_marked_part_is_timed(tmp_path):
    (tmp_path / "slow.py").write_text("""import time, kcts
@kcts.implements("group_index_select")
def gather(call):
    time.sleep(0.03)
    with call.timed():
        call.numpy("output.0")[...] = call.numpy("input.0")[call.numpy("indices.0")]
    print("table at", call.numpy("input.0").ctypes.data)
""")
    report = kcts(
        "bench", GATHER, "--impl", tmp_path / "slow.py", "--target", "cpu", "--out", tmp_path
    )
    timing = json.loads((tmp_path / "bench.jsonl").read_text().splitlines()[1])["timing"]
    assert timing["low"] < 0.03
    assert (
        len({line for line in report.splitlines() if line.startswith("table at")}) == timing["sets"]
    )


def test_the_smoke_tier_reaches_tuned_and_portable_kernels(tmp_path):
    kcts(
        "run",
        "--target",
        "emu:gfx942",
        "--op",
        "group_index*",
        "--op",
        "quantize_blockwise",
        "--out",
        tmp_path,
    )
    ran = {name for record in records(tmp_path)[1] for name in record.get("kernels", [])}
    assert {"vector_gather_kernel", "vector_scatter_add_kernel", "quantize_patches_kernel"} <= ran
    assert {"group_gather_kernel", "group_scatter_add_kernel", "quantize_tiles_kernel"} <= ran
