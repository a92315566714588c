"""Lets torch.compile run its Triton kernels on the emulator."""

import functools
import os
import sys
from typing import Any

from kcts_emu import gpu, imports

_HEURISTICS = "torch._inductor.runtime.triton_heuristics"
_GRAPH_TREES = "torch._inductor.cudagraph_trees"


def _choose_configurations_by_seed() -> None:
    module = vars(sys.modules[_HEURISTICS])
    autotune = module["cached_autotune"]

    @functools.wraps(autotune)
    def with_one(size_hints: Any, configs: list[Any], *args: Any, **kwargs: Any) -> Any:
        return autotune(size_hints, [configs[gpu.seed() % len(configs)]], *args, **kwargs)

    module["cached_autotune"] = with_one


def _launch_without_graphs() -> None:
    """mode="reduce-overhead" would save and restore the state of the allocator's cache."""
    vars(sys.modules[_GRAPH_TREES])["cudagraphify_impl"] = lambda model, *_, **__: model


def install() -> None:
    os.environ["TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER"] = "0"  # it loads machine code
    # These choose by timing, which means nothing here.
    os.environ.setdefault("TORCHINDUCTOR_DYNAMIC_SCALE_RBLOCK", "0")
    os.environ.setdefault("TORCHINDUCTOR_SHAPE_PADDING", "0")
    imports.ADAPTERS[_HEURISTICS] = _choose_configurations_by_seed
    imports.ADAPTERS[_GRAPH_TREES] = _launch_without_graphs
