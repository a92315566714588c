"""Replays on the emulator what a real GPU gave for each form of the matrix instructions."""

import pytest

from ptx.driver import Driver
from ptx.matrix import recording
from ptx.matrix.forms import FAMILIES, all_forms
from ptx.scalar.recording import recorded_digests


def test_the_recording_has_every_form_and_no_other():
    assert sorted(recorded_digests(recording.DIGESTS)) == sorted(all_forms())


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)
def test_each_form_gives_the_bits_that_the_gpu_gave(family):
    driver, recorded = Driver.emulated(), recorded_digests(recording.DIGESTS)
    assert [f.name for f in family() if recording.digest_of(driver, f) != recorded[f.name]] == []
