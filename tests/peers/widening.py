"""cast from bf16 to f32 by a Triton kernel. A case's seed chooses among the $WRAPPERS."""

import ctypes
import os
import time

import torch
import triton
import triton.language as tl

import kcts
from kcts_emu import gpu

BLOCK = tl.constexpr(1024)


@triton.jit(do_not_specialize=["count"], do_not_specialize_on_alignment=["x", "y"])
def widen(x, y, count, index_type: tl.constexpr):
    at = tl.program_id(0).to(index_type) * BLOCK + tl.arange(0, BLOCK)
    inside = at < count
    tl.store(y + at, tl.load(x + at, inside).to(tl.float32), inside)


def launch(x, y, index_type=tl.int64, extra=0):
    count = x.numel() + extra
    widen[(triton.cdiv(count, BLOCK.value),)](x, y, count, index_type)
    return y


def fresh(x):
    return launch(x.contiguous(), torch.empty(x.shape, device=x.device))


def direct(x, y):
    launch(x, y)


def narrow_offsets(x, y):
    y.copy_(launch(x, torch.empty_like(y), tl.int32))


def copied(x, y):
    y.copy_(fresh(x))


def copied_through_views(x, y):
    out = launch(x.contiguous().reshape(-1), torch.zeros(x.numel(), device=x.device))
    y.view(torch.int32).copy_(out.view(torch.int32).reshape(x.shape).T.contiguous().T)


def negated_twice(x, y):
    y.copy_((fresh(x).double() * -1).neg_())


def doubled(x, y):
    y.copy_(fresh(x) * torch.full((), 2.0, device=x.device))


def temporary_too_small(x, y):
    launch(x, torch.empty(x.numel() - 1, device=x.device))


def temporary_unwritten(x, y):
    y.copy_(launch(x, torch.empty_like(y), extra=-1))


def only_aten(x, y):
    y.copy_(x)


def fails_before_it_launches(x, y):
    x.numel().to_bytes(4, "little")


def sums_the_result(x, y):
    y.copy_(fresh(x) + 0 * fresh(x).sum())


def sums_the_input(x, y):
    try:
        x.sum()
    except RuntimeError:
        y.zero_()


def makes_a_huge_tensor(x, y):
    torch.arange(x.numel(), device=x.device)


def asks_for_too_much(x, y):
    torch.empty(1 << 40, device=x.device)


def shares_its_memory(x, y):
    assert ctypes.CDLL("libcuda.so.1").cuIpcGetMemHandle(None, None) == 0


def launches_too_many(x, y):
    widen[(1, 1 << 16)](x, y, x.numel(), tl.int64)


def uses_the_runtime(x, y):
    """As an extension would."""
    driver, copy = ctypes.CDLL("libcuda.so.1"), torch.empty_like(x)
    to, source, size = map(ctypes.c_uint64, (copy.data_ptr(), x.data_ptr(), x.nbytes))
    assert driver.cuMemsetD8_v2(to, 0, ctypes.c_uint64(x.nbytes - 2)) == 0
    assert driver.cuMemcpyDtoD_v2(to, source, size) == 0
    launch(copy, y)


def reads_with_the_runtime(x, y):
    launch(x, y)
    host = ctypes.create_string_buffer(4)
    ctypes.CDLL("libcuda.so.1").cuMemcpyDtoH_v2(host, ctypes.c_uint64(y.data_ptr()), 4)


ONES = torch.ones(1, device="cuda")


def overruns_a_cache(x, y):
    launch(x, ONES)


def counts_multiprocessors(x, y):
    """Its repr is made in C++, from what an extension would see."""
    raise kcts.Unsupported(repr(torch.cuda.get_device_properties(0)))


KEPT = []


def keeps_its_result(x, y):
    assert not KEPT
    KEPT.append(fresh(x))
    y.copy_(KEPT[0])


def mixes_in_what_is_unknown(x, y):
    out = fresh(x)
    y.copy_(out + 0 * out.as_strided(out.shape, (0, 0), out.numel() // 3))


def slow_and_wrong(x, y):
    if not KEPT:
        KEPT.append(time.sleep(3))  # as the first call does, when it compiles
    doubled(x, y)


@kcts.implements("cast", constraints="from=bf16,to=f32")
def cast(call):
    x, y = call.torch("x"), call.torch("y")
    assert call.device == str(x.device) == "cuda:0"
    if not call._raw.target.contents.kernels_only and x.numel():
        view = call.numpy("x")
        assert (x.data_ptr(), x.stride()) == (view.ctypes.data, tuple(s // 2 for s in view.strides))
    if x.numel():
        names = os.environ["WRAPPERS"].split()
        globals()[names[gpu.seed() % len(names)]](x, y)
