"""Replays what a real GPU gave for moves, atomics, collectives, calls, barriers and copies."""

import pytest

from exec.running import needs_cuda
from ptx.driver import Driver
from ptx.scalar.recording import digest, recorded_digests
from ptx.threads.recording import DIGESTS, FAMILIES, all_probes

pytestmark = needs_cuda


def test_the_recording_has_every_probe_and_no_other():
    assert [probe.name for probe in all_probes()] == list(recorded_digests(DIGESTS))


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__.split(".")[-1])
def test_probes_give_the_bits_that_the_gpu_gave_and_no_finding(family, capfd):
    driver, recorded = Driver.emulated(), recorded_digests(DIGESTS)
    assert [p.name for p in family.probes() if digest(p.run(driver)) != recorded[p.name]] == []
    assert capfd.readouterr().err == ""
