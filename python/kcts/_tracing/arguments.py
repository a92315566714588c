"""What the modes do with the arguments and the results of a call."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any

import torch

from kcts._tracing.tensors import Traced

_META = torch.device("meta")
_OWN_FOLDERS = tuple(f"{Path(file).parent}/" for file in (torch.__file__, Path(__file__).parent))


def place() -> str:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename.startswith(_OWN_FOLDERS):
        frame = frame.f_back
    return f" at {os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}" if frame else ""


def mapped(kind: Any, change: Callable[[Any], Any], value: Any) -> Any:
    """As tree_map_only, with which a trace takes twice as long."""
    if isinstance(value, kind):
        return change(value)
    if type(value) in (list, tuple):
        return type(value)([mapped(kind, change, one) for one in value])
    if type(value) is dict:
        return {key: mapped(kind, change, one) for key, one in value.items()}
    return value


def listed(result: Any) -> list[torch.Tensor]:
    return [result] if isinstance(result, torch.Tensor) else list(result)


def on_meta(arguments: Any) -> Any:
    return mapped((Traced, torch.device), lambda one: getattr(one, "meta", _META), arguments)
