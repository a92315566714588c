"""A user's tests, which test_pytest_plugin.py runs under `kcts exec`."""

import contextlib
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from ptx.driver import Driver, DriverError

KERNEL = """
.version 8.0
.target sm_90
.address_size 64
.visible .entry {name}(.param .u64 out) {{
  .reg .u64 %a, %o;
  .reg .u32 %t;
  ld.param.u64 %a, [out];
  mov.u32 %t, %tid.x;
  mul.wide.u32 %o, %t, {stride};
  add.u64 %a, %a, %o;
  {more}
  st.global.u32 [%a], %t;
  ret;
}}"""


def launch(name, threads=32, stride=4, more=""):
    out = np.zeros(32, np.uint32)
    module = Driver.real().load(KERNEL.format(name=name, stride=stride, more=more))
    module.launch(name, out, block=threads)
    return out


def unmodelled():
    launch("counts", more="multimem.st.global.u32 [%a], %t;")


if "AT_IMPORT" in os.environ:
    launch("at_import", stride=0)


def test_sound():
    assert launch("fill")[31] == 31


def test_overrun():
    launch("fill", threads=33)


def test_sound_after_a_fault():
    assert launch("fill")[31] == 31


def test_the_same_overrun_caught():
    with contextlib.suppress(DriverError):
        launch("fill", threads=33)


def test_race():
    launch("racy", stride=0)


@pytest.mark.xfail
def test_race_in_an_expected_failure():
    assert launch("racy", stride=0)[1] == 1


def test_race_with_no_environment():
    launch("fill")
    with mock.patch.dict(os.environ, clear=True):
        launch("racy", stride=0)


def test_race_in_a_child():
    script = "from exec.suites.with_findings import launch; launch('child', stride=0)"
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], check=True)


@pytest.fixture(scope="module")
def pool():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        yield pool


def test_sound_in_a_pool(pool):
    pool.apply(launch, ["fill"])


def test_race_in_a_pool_of_an_earlier_test(pool):
    pool.apply(launch, ["racy", 32, 0])


def test_unmodelled():
    unmodelled()


@pytest.fixture(scope="module")
def shared():
    unmodelled()


@pytest.mark.parametrize("user", [0, 1])
def test_unmodelled_fixture(shared, user):
    raise AssertionError


def test_unmodelled_between_users_of_a_fixture():
    unmodelled()


def test_unmodelled_fixture_again(shared):
    raise AssertionError


def test_unmodelled_teardown(request):
    request.addfinalizer(unmodelled)


def test_its_own_failure():
    assert launch("fill")[31] == 30


def test_with_no_kernel():
    assert "torch" not in sys.modules
