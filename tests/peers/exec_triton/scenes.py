"""Triton without PyTorch, for `kcts exec`. Each argument names a scene, which checks itself."""

import ctypes
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import triton
import triton.language as tl
from numpy.testing import assert_array_equal
from triton.tools.tensor_descriptor import TensorDescriptor

DRIVER = triton.runtime.driver
IS_AMD = DRIVER.active.get_current_target().backend == "hip"


class Managed:
    """Memory that both sides can use, with what Triton asks of a tensor."""

    def __init__(self, values, dtype="float32"):
        values = np.asarray(values, dtype)
        self.dtype, self.address = values.dtype, ctypes.c_void_p()
        runtime = ctypes.CDLL("libamdhip64.so" if IS_AMD else "libcuda.so.1")
        allocate = runtime.hipMallocManaged if IS_AMD else runtime.cuMemAllocManaged
        assert allocate(ctypes.byref(self.address), ctypes.c_size_t(values.nbytes), 1) == 0
        memory = (ctypes.c_byte * values.nbytes).from_address(self.data_ptr())
        self.values = np.frombuffer(memory, dtype).reshape(values.shape)
        self.values[:] = values

    def data_ptr(self):
        return self.address.value

    def element_size(self):
        return self.values.itemsize

    def zero_(self):
        self.values[:] = 0


class Small(Managed):
    """Triton reaches it through a buffer on AMD's chips, as it does PyTorch's tensors."""

    def ptr_range(self):
        return self.values.nbytes


def line_with(comment):
    with open(__file__) as file:
        return next(n for n, text in enumerate(file, 1) if text.endswith(f"# {comment}\n"))


def fault(words, comment):
    line = line_with(comment)
    return pytest.raises(RuntimeError, match=f"(?s){words}.*\nat \\S*scenes.py:{line}, block")


@triton.jit
def double(x, count):
    places = tl.program_id(0) * 256 + tl.arange(0, 256)
    values = tl.load(x + places, places < count)  # reads too far
    tl.store(x + places, 2 * values, places < count)


def launch():
    x = Managed(np.arange(1000))
    kernel = double[(4,)](x, 1000)
    assert_array_equal(x.values, 2 * np.arange(1000))
    assert 0 < kernel.n_regs < 32  # the compiler's count, where CUDA's stand-in says 32


def target():
    from triton.backends import backends

    ours = DRIVER.active
    DRIVER.set_active(None)
    DRIVER.reset_active()
    assert DRIVER.active is ours is DRIVER.default
    active = [name for name, backend in backends.items() if backend.driver.is_active()]
    limits = ours.utils.get_device_properties(0)
    assert "torch" not in sys.modules
    print(active, *vars(ours.get_current_target()).values(), limits["max_shared_mem"])


def overrun():
    with fault("out-of-bounds", "reads too far"):
        double[(4,)](Managed(np.arange(1000)), 1001)
    launch()


sum_of_rows = runpy.run_path(str(Path(__file__).parent / "triton/language/pretended.py"))[
    "sum_of_rows"
]


@triton.jit
def helper(x):
    return sum_of_rows(x)  # calls a function of Triton's


@triton.jit
def add_rows(x):
    total = helper(x)
    tl.device_assert(total > 0, "it is not positive")  # asserts
    tl.store(x, total)


def inlined():
    with fault("out-of-bounds", "calls a function of Triton's"):
        add_rows[(1,)](Managed(np.ones(127)), debug=True, num_warps=1)


def callers_in_comments():
    """As Triton 3.7 writes them."""
    x = Managed(np.ones(127))
    kernel = add_rows.warmup(x, grid=(1,), num_warps=2)
    comment = f"// pretended.py:9:1 @[ scenes.py:{line_with('asserts')}:1 @[ scenes.py:1:1 ] ]"
    kernel.asm["ptx"] = re.sub(r"(\.loc\s+2 \d+ \d+).*", rf"\1 {comment}", kernel.asm["ptx"])
    with fault("out-of-bounds", "asserts"):
        kernel[(1, 1, 1)](x)


def assertion():
    x = Managed(np.ones(128))
    add_rows[(1,)](x, debug=True, num_warps=1)
    assert x.values[0] == 128
    with fault("it is not positive", "asserts"):
        add_rows[(1,)](Managed(np.zeros(128)), debug=True, num_warps=1)


@triton.jit
def count_up(counter, out):
    old = tl.load(counter)
    tl.store(counter, old + 1)
    if out is not None:
        tl.store(out + tl.arange(0, 256), old)


@triton.jit
def normalise(x):
    values = tl.load(x + tl.arange(0, 16))
    tl.store(x + tl.arange(0, 16), values - tl.max(values))


def spare_threads():
    counter, x = Managed([5]), Managed(np.arange(16))
    count_up[(1,)](counter, None)
    normalise[(1,)](x)
    assert_array_equal([*counter.values, *x.values], [6, *range(-15, 1)])


def race():
    count_up[(1,)](Managed([5]), Managed(np.zeros(256)))


@triton.jit
def halfway(a, b):
    return a + (b - a) * 0.5


@triton.jit
def mean(x, out):
    tl.store(out, tl.reduce(tl.load(x + tl.arange(0, 256)), 0, halfway))


def unequal_copies():
    """Lanes take the operands in opposite orders, and so round differently."""
    x, out = Managed(np.random.default_rng(0).normal(size=256)), Managed([0])
    mean[(1,)](x, out)
    assert out.values[0] == pytest.approx(x.values.mean(), abs=1e-6)


@triton.jit
def take_row(x, out, row, stride):
    places = tl.arange(0, 64)
    tl.store(out + places, tl.load(x + row * stride + places))  # takes a row


def bad_offsets():
    """An offset that overflows to a negative one reads 0 on AMD's chips. An overrun faults."""
    x, out = Small(np.ones(64)), Small(np.ones(64))
    take_row[(1,)](x, out, 60_000, 50_000)
    assert not out.values.any()
    with fault("out-of-bounds", "takes a row"):
        take_row[(1,)](x, out, 2, 16)


@triton.jit
def show(x):
    tl.device_print("x", tl.load(x + tl.arange(0, 2)))


def printing():
    show[(1,)](Managed([7, 8], "int32"), num_warps=1)


@triton.jit
def copy_tile(source, out):
    sink = tl.make_tensor_descriptor(out, [16, 32], [32, 1], [16, 32])
    sink.store([0, 0], source.load([8, 0]))


def descriptors():
    x, out = Managed(np.arange(20 * 32).reshape(20, 32)), Managed(np.ones((16, 32)))
    triton.set_allocator(lambda size, alignment, stream: Managed(np.zeros(size), "int8"))
    kernel = copy_tile[(1,)](TensorDescriptor(x, [20, 32], [32, 1], [16, 32]), out)
    assert IS_AMD or "cp.async.bulk.tensor" in kernel.asm["ptx"]
    assert_array_equal(out.values, np.pad(x.values[8:], ((0, 4), (0, 0))))


def grids():
    for options in [{"launch_cooperative_grid": True}] + ([] if IS_AMD else [{"num_ctas": 2}]):
        x = Managed(np.arange(1000))
        double[(4,)](x, 1000, **options)
        assert_array_equal(x.values, 2 * np.arange(1000))


def tuning():
    """Prints the configuration that the seed takes, of A=1 to A=4. A=2 does not compile."""
    compiled, hooked = [], []
    triton.knobs.runtime.jit_cache_hook = lambda *, compile, **_: compiled.append(compile)
    hook = lambda arguments: hooked.append(arguments["A"])  # noqa: E731

    @triton.autotune(
        [triton.Config({"A": a}, pre_hook=hook) for a in (4, 3, 2, 1, 0)],
        key=[],
        prune_configs_by={"early_config_prune": lambda all, *_, **__: all[:-1]},
        reset_to_zero=["out"],
        cache_results=True,
    )
    @triton.heuristics({"B": lambda arguments: 10 * arguments["A"]})
    @triton.jit
    def add(out, A: tl.constexpr, B: tl.constexpr):
        tl.static_assert(A != 2)
        tl.atomic_add(out, A + B)

    out = Managed([5])
    add[(1,)](out)
    taken = add.best_config.kwargs["A"]
    assert out.values[0] == 11 * taken
    assert hooked[-1] == taken
    print(f"took {taken}, compiled {len(compiled)}")
    triton.knobs.runtime.jit_cache_hook = None


@triton.jit
def rotate(x, COUNT: tl.constexpr):
    places = tl.arange(0, COUNT)
    tl.store(x + places, tl.gather(tl.load(x + places), (places + 1) % COUNT, 0))


def too_much_shared_memory():
    x = Managed(np.arange(2**15), "int64")
    configurations = [triton.Config({"COUNT": n}, num_warps=16) for n in (2**15, 512)]
    with pytest.raises(triton.OutOfResources, match="shared memory"):
        rotate[(1,)](x, **configurations[0].all_kwargs())
    tuned = triton.autotune(configurations, key=[])(rotate)
    tuned[(1,)](x)
    # It lacks `restore_value`, so the autotuner's trial has rotated it too.
    assert_array_equal(x.values[:512], np.roll(np.arange(512), -2))
    tuned[(1,)](x)
    assert_array_equal(x.values[:512], np.roll(np.arange(512), -3))


def benchmarks():
    calls = []
    assert triton.testing.do_bench(lambda: calls.append(1), rep=10**6) > 0
    assert len(triton.testing.do_bench_cudagraph(lambda: calls.append(2), quantiles=[0, 1])) == 2
    assert calls == [1, 2]


for scene in sys.argv[1:]:
    globals()[scene]()
