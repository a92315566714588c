"""The worker's side of kcts_emu, which kcts gives to the process for an emulated target."""

import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def has_pytorch_gpu() -> bool:
    """Whether PyTorch has the emulator as its "cuda" device.

    An implementation that has imported neither PyTorch nor Triton is taken to be for the host.
    """
    if "triton" in sys.modules and "torch" not in sys.modules and importlib.util.find_spec("torch"):
        importlib.import_module("torch")
    return bool(getattr(sys.modules.get("kcts_emu.pytorch"), "is_installed", False))


def follow_the_case() -> None:
    """The GPU has more multiprocessors in a large case."""
    if device := sys.modules.get("kcts_emu.pytorch.device"):
        device.renew_properties()


@contextmanager
def large_case(refusal: type[Exception]) -> Iterator[None]:
    """Raises `refusal` if the call needs work of the host that cannot be sampled."""
    if "kcts_emu" not in sys.modules:
        raise refusal("the emulator runs large cases only for kernels; use --target cpu")
    from kcts_emu.large_case import entered

    with entered() as case:
        try:
            yield
        finally:
            if case.refusal:
                raise refusal(case.refusal)
