"""A case that the test's own process builds and judges, on any of PyTorch's devices."""

import ctypes
import os
import sys
from collections.abc import Callable
from typing import Any

from kcts._call import Call
from kcts._case import Case, copy_bits
from kcts._dtypes import torch_dtype
from kcts._errors import Weak
from kcts._library import NOTHING_TESTED
from kcts._subject import Subject
from kcts._tensors import arch_of

GUARD_BYTES = 512  # that the runner has on each side of a tensor
ALIGNMENT = 256


def default_device() -> str:
    import torch

    return os.environ.get("KCTS_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")


class _Mirror:
    """A copy, on a device, of a tensor's memory with its gaps and its guards."""

    def __init__(self, call: Call, name: str, device: str) -> None:
        import torch

        view = call.torch(name)
        # The emulator knows the bounds of an allocation, and so also finds a read past them.
        self._guard = 0 if device != "cpu" and "kcts_emu.pytorch" in sys.modules else GUARD_BYTES
        steps = zip(view.shape, view.stride(), strict=True)
        self._span = (
            view.itemsize * (1 + sum((n - 1) * step for n, step in steps)) if view.numel() else 0
        )
        self._shift = call.address(name) % ALIGNMENT
        self._bytes = self._on_host(call, name).to(device, copy=True)
        elements = self._bytes.view(getattr(torch, f"int{8 * view.itemsize}"))
        first = (self._shift + self._guard) // view.itemsize
        self.view = elements.as_strided(view.shape, view.stride(), first).view(
            torch_dtype(call.dtype(name))
        )

    def write_back(self, call: Call, name: str) -> None:
        self._on_host(call, name).copy_(self._bytes)

    def _on_host(self, call: Call, name: str) -> Any:
        import torch

        size = self._shift + self._guard + self._span + self._guard
        memory = (ctypes.c_uint8 * size).from_address(
            call.address(name) - self._shift - self._guard
        )
        return (
            torch.frombuffer(memory, dtype=torch.uint8)
            if size
            else torch.empty(0, dtype=torch.uint8, device="cpu")
        )


class OwnCase(Case):
    def __init__(
        self, subject: Subject, text: str, device: str, on_weak: Callable[[Weak], Any] | None = None
    ) -> None:
        super().__init__(subject)
        self.text, self.device = text, device
        self._on_weak = on_weak
        self._mirrors: dict[str, _Mirror] = {}

    def __repr__(self) -> str:
        return self.text

    def _load(self) -> None:
        def mirror(call: Call) -> bool:
            self._mirrors = {
                name: _Mirror(call, name, self.device) for name in call.inputs + call.outputs
            }
            self._take_names(call)
            return False

        if not self._names:
            _, text = self._subject.run(self.text, "", mirror)
            if not self._names:
                raise ValueError(text)

    def _plain_view(self, name: str) -> Any:
        return self._mirrors[name].view

    def _judge(self, outputs: dict[str, Any]) -> None:
        __tracebackhide__ = True

        def hand_over(call: Call) -> bool:
            for name, mirror in self._mirrors.items():
                mirror.write_back(call, name)
            for name, tensor in outputs.items():
                copy_bits(tensor.cpu(), call.torch(name))
            return True

        arch = arch_of({name: mirror.view for name, mirror in self._mirrors.items()} | outputs)
        status, text = self._subject.run(self.text, arch, hand_over)
        heading, _, details = text.partition("\n")
        if status == NOTHING_TESTED and heading.startswith("WEAK"):
            weak = Weak(f"weak: {details}")
            if self._on_weak:
                self._on_weak(weak)
            raise weak
        self.was_empty = status == NOTHING_TESTED
        if status not in (0, NOTHING_TESTED):
            raise AssertionError(f"{self.text} fails on {arch or self.device}\n{details.rstrip()}")
