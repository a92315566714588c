"""The emulator's times say nothing of a GPU's, so nothing is run for the sake of its time."""

import copy
import functools
import inspect
import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from triton import testing
from triton.runtime.autotuner import Autotuner

from kcts_emu import gpu, large_case

TAKEN, NOT_TAKEN = [0.0] * 3, [math.inf] * 3  # the quantiles that the autotuner compares


class _LoadOnly:
    """In place of a kernel. It meets the compiler and the chip's limits, and runs nothing."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def run(self, *arguments: Any, **keywords: Any) -> None:
        compiled = self._kernel.run(*arguments, **{**keywords, "warmup": True})
        if hasattr(compiled, "result"):  # under triton.AsyncCompileMode
            compiled = compiled.result()
        # Asking for the launcher loads the kernel. If that failed before, it is what raises again.
        if compiled is not None and isinstance(compiled.run, functools.partial):
            compiled.run()


def _in_order_of_seed(configurations: Sequence[Any]) -> list[Any]:
    """N seeds in a row take each of N configurations, in whatever order the program lists them."""
    ordered = sorted(configurations, key=str)
    first = gpu.seed() % max(len(ordered), 1)
    return ordered[first:] + ordered[:first]


def take_one_configuration() -> None:
    """The autotuner goes on as ever, and finds that one configuration is infinitely the fastest."""
    run, prune, measure = Autotuner.run, Autotuner.prune_configs, Autotuner._bench

    def run_with_this_seed(tuner: Any, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        # Each case of `kcts run` has a seed of its own, and must replay alone.
        if vars(tuner).setdefault("_kcts_seed", gpu.seed()) != gpu.seed():
            tuner._kcts_seed = gpu.seed()
            tuner.cache.clear()
        return run(tuner, *arguments, **keywords)

    def fits(tuner: Any, kernel: Any, configuration: Any, arguments: Any, keywords: Any) -> bool:
        # Triton's own measurement calls the hooks, and knows which errors only rule one out.
        trial = copy.copy(tuner)
        trial.fn = kernel
        vars(trial)["do_bench"] = lambda call, **_: call() or TAKEN
        return bool(measure(trial, *arguments, config=configuration, **keywords) == TAKEN)

    def prune_and_remember(tuner: Any, *arguments: Any, **keywords: Any) -> Any:
        pruned = prune(tuner, *arguments, **keywords)
        tuner._kcts_candidates = pruned
        return pruned

    def pretend_to_measure(tuner: Any, *arguments: Any, config: Any, **keywords: Any) -> Any:
        if candidates := vars(tuner).pop("_kcts_candidates", None):
            ordered = _in_order_of_seed(candidates)
            # As on a GPU, the trial spoils what `reset_to_zero` or `restore_value` should name.
            # In a large case it would leave the kernel's own inputs unknown.
            kernel = _LoadOnly(tuner.fn) if large_case.current else tuner.fn
            fitting = (each for each in ordered if fits(tuner, kernel, each, arguments, keywords))
            tuner._kcts_taken = next(fitting, None)
        elif not hasattr(tuner, "_kcts_taken"):  # a subclass that prunes for itself
            loads = fits(tuner, _LoadOnly(tuner.fn), config, arguments, keywords)
            return TAKEN if loads else NOT_TAKEN
        return TAKEN if config is tuner._kcts_taken else NOT_TAKEN

    def skip_disk_cache(tuner: Any, key: Any, configs: Any, choose: Callable[[], None]) -> bool:
        """A real GPU would trust what we wrote there, and what it wrote would overrule the seed."""
        choose()
        return False

    Autotuner.run = run_with_this_seed
    Autotuner.prune_configs = prune_and_remember
    Autotuner._bench = pretend_to_measure
    Autotuner.check_disk_cache = skip_disk_cache


def benchmark_once() -> None:
    """`do_bench` and its like call their function once, and give the time of its emulation."""
    for name, benchmark in list(vars(testing).items()):
        if name.startswith("do_bench"):
            setattr(testing, name, _once(benchmark))


def _once(benchmark: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(benchmark)
    def run_once(*arguments: Any, **keywords: Any) -> Any:
        call = inspect.signature(benchmark).bind(*arguments, **keywords)
        call.apply_defaults()
        given = call.arguments
        for tensor in given["grad_to_none"] or ():
            tensor.grad = None
        start = time.perf_counter()
        given["fn"]()
        times = [(time.perf_counter() - start) * 1000]
        return testing._summarize_statistics(times, given["quantiles"], given["return_mode"])

    return run_once
