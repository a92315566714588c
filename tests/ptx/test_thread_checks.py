"""Findings that take PTX or a tensor map to provoke, and PTX that is malformed."""

import os
import pickle
import re
import sys
from dataclasses import replace

import pytest

from exec.running import headings, needs_cuda, run
from harness import ROOT
from ptx.driver import Driver
from ptx.threads.control import printing
from ptx.threads.probe import Probe, noise, wait
from ptx.threads.tensors import Tensor, load, store

pytestmark = needs_cuda

PROGRAM = """import pickle, sys
from ptx.driver import Driver
pickle.loads(bytes.fromhex(input())).run(Driver.emulated())"""
MATRIX = Tensor("u32", (16, 8), (8, 4))
ODD_ROW = Tensor("u32", (5,), (8,))
IM2COL = """cp.async.bulk.tensor.3d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes
    [%tile], [%memory, {0, 0, 0}], [%barrier], {%h0};"""

FINDINGS = [
    (load(MATRIX, (1, 0)), "misaligned", "multiple of 16 bytes"),
    (load(MATRIX, (0, 0), offset=64), "misaligned", "128-byte alignment"),
    (store(MATRIX, (0, -1)), "out-of-bounds", "starts before its tensor"),
    (load(MATRIX, (0, 0, 0)), "error", "does not fit the instruction"),
    (load(MATRIX, (8, 4), memory=noise(600, 0)), "out-of-bounds", "has 600 bytes"),
    (store(ODD_ROW, (0,), memory=noise(20, 0)), "out-of-bounds", "32-byte write"),
    (load(replace(MATRIX, steps=(2, 1)), (0, 0)), "not-modelled", "stride within its rows"),
    (store(replace(MATRIX, type="f32"), (0, 0), op="max"), "not-modelled", "this reduction"),
    (Probe("im2col", IM2COL), "not-modelled", "im2col"),
    (printing("%zu", [(1,)]), "not-modelled", "%zu in printf"),
    (Probe("unknown", "frobnicate.b32 %r0, %a;"), "not-modelled", "frobnicate.b32"),
    (Probe("brx", "to: .branchtargets out; brx.idx %t, to; out:"), "error", "past its targets"),
    (Probe("barrier 16", "mov.u32 %r0, 16; bar.sync %r0;"), "error", "below 16"),
    (
        Probe("too many", "mbarrier.arrive.shared.b64 _, [%barrier], 3;", 1, arrivals=2),
        "barrier-divergence",
        "more arrive",
    ),
    (
        Probe(
            "no such block",
            "mapa.shared::cluster.u32 %r0, %tile, 1; ld.shared::cluster.b32 %a, [%r0];",
        ),
        "out-of-bounds",
        "outside shared memory",
    ),
    (
        Probe("a register", "setp.eq.u32 %p0, %r9, 0; @%p0 ret; keep %a;"),
        "undefined-value",
        "decides a branch",
    ),
]


def run_alone(probe, status):
    given = {"input": pickle.dumps(probe).hex(), "env": os.environ | {"PYTHONPATH": ROOT / "tests"}}
    return run(sys.executable, "-c", PROGRAM, status=status, **given)


@pytest.mark.parametrize(("probe", "kind", "evidence"), FINDINGS, ids=[f[0].name for f in FINDINGS])
def test_finding(probe, kind, evidence):
    done = run_alone(probe, status=3 if kind == "not-modelled" else 1)
    assert headings(done)[0].startswith(f"kcts: {kind} on ")
    assert evidence in done.stderr


def counting(body, times):
    return f"""mov.u32 %r0, 0; mov.u32 %r1, 0;
    more: {body} add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, {times}; @%p0 bra more; keep %r1;"""


ARRIVE = "mbarrier.arrive.shared.b64 _, [%barrier];"
READ = "ld.volatile.global.u32 %r2, [%cell]; add.u32 %r1, %r1, %r2;"


# Each makes more steps than a block that only waits may.
@pytest.mark.parametrize(
    "probe",
    [
        Probe("after a wait", ARRIVE + wait() + counting("", 1_200_000), arrivals=64),
        Probe("of volatile reads", counting(READ, 250_000)),
    ],
    ids=lambda probe: probe.name,
)
def test_a_long_loop_is_not_taken_for_an_endless_wait(probe):
    assert run_alone(probe, status=0).stderr == ""


def test_an_unknown_instruction_that_no_thread_reaches_does_no_harm(capfd):
    guarded = Probe("", "setp.gt.u32 %p0, %t, 64; @%p0 frobnicate.b32 %a, %a; keep %a;")
    driver = Driver.emulated()
    assert guarded.run(driver).tobytes() == Probe("", "keep %a;").run(driver).tobytes()
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "statement",
    [
        "ld.global.b32 %r0;",
        "ld.global.b32 %r0, %cell;",
        "ld.global.v4.b32 {%r0, %r1}, [%cell];",
        "ld.global.b64 %r0, [%cell];",
        "ld.global.b32 %undeclared, [%cell];",
        "ld.global.b32 %r0, [%cell;",
        "st.const.b32 [%cell], %a;",
        "mov.b32 {%h0, %h1, %h2}, %a;",
        "mov.b32 5, %a;",
        "atom.global.cas.b32 %r0, [%cell], %a;",
        "shfl.sync.up.b32 %r0, %a, 1;",
        "bra nowhere;",
        "call missing;",
        "bar.sync;",
        "fence.sc;",
        "cp.async.ca.shared.global [%slot], [%cell], 12;",
        "cp.async.wait_group %a;",
        "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%cell, {0}], [%tile];",
        "@%tid exit;",
    ],
)
def test_malformed_ptx_is_refused_with_its_line(statement):
    probe = Probe("", statement)
    line = probe.ptx().split("\n").index(statement) + 1
    errors = run_alone(probe, status=1).stderr
    assert "CUDA_ERROR_INVALID_PTX" in errors
    assert re.search(rf"^[^ ].*(:|line ){line}\b", errors, re.M)
