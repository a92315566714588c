"""Writes a script that shows a failure with no kcts, for a report to the library's maintainers."""

import ast
import inspect
from collections.abc import Callable
from typing import Any

import torch

from kcts._call import Call
from kcts._tensors import reference

MOST_ELEMENTS = 4096

BUILD = """\
def tensor(bits, dtype, shape, strides, offset=0):
    words = getattr(torch, f"int{8 * dtype.itemsize}")
    span = offset + 1 + sum(max(size - 1, 0) * stride for size, stride in zip(shape, strides))
    view = torch.zeros(span, dtype=words, device=DEVICE).as_strided(shape, strides, offset)
    return view.copy_(torch.tensor(bits, dtype=words).reshape(shape)).view(dtype)
"""

COMPARE = """\
for name, (got, want) in pairs.items():
    got, want = (t.view(torch.uint8) if "x2" in str(t.dtype) else t for t in (got, want))
    got, want = got.cpu().double(), want.cpu().double()
    wrong = ((got != want) | (got.signbit() != want.signbit())) & ~(got.isnan() & want.isnan())
    for at in wrong.nonzero()[:5].tolist():
        print(f"{name}{at}: got {got[tuple(at)].item()}, expected {want[tuple(at)].item()}")
"""


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if not isinstance(value, torch.Tensor):
        return repr(value)
    bits = value.view(getattr(torch, f"int{8 * value.element_size()}")).flatten().tolist()
    listed = f"[{bits[0]}] * {len(bits)}" if len(bits) > 1 and len(set(bits)) == 1 else str(bits)
    offset = value.data_ptr() % 16 // value.element_size()  # keeps a misalignment
    layout = f"{tuple(value.shape)}, {value.stride()}" + (f", {offset}" if offset else "")
    return f"tensor({listed}, {value.dtype}, {layout})"


def _bare_source(function: Callable[..., Any]) -> str:
    """Without its decorator and annotations, which need kcts."""
    definition = ast.parse(inspect.getsource(function)).body[0]
    assert isinstance(definition, ast.FunctionDef)
    definition.decorator_list, definition.returns = [], None
    for parameter in definition.args.args:
        parameter.annotation = None
    return ast.unparse(definition)


def stand_alone_script(call: Call, function: Callable[..., Any], arguments: dict[str, Any]) -> str:
    """Empty if the tensors are too large to paste."""
    if sum(call.torch(name).numel() for name in call.inputs + call.outputs) > MOST_ELEMENTS:
        return ""
    expected = reference(call.op, {name: call.torch(name) for name in call.inputs}, **call.attrs)
    lines = [
        f"# PyTorch {torch.__version__} on {call.arch}. Expected values are exact, rounded once.",
        f"import torch\n\nDEVICE = {call.device!r}\n",
        BUILD,
        _bare_source(function) + "\n",
        f"results = {function.__name__}(",
        *(f"    {name}={_literal(value)}," for name, value in arguments.items()),
        ")\npairs = {",
    ]
    for name, value in expected.items():
        stem, _, member = name.partition(".")
        got = f"results[{stem!r}]" + (f"[{member}]" if member else "")
        lines.append(f"    {name!r}: ({got}, {_literal(value)}),")
    return "\n".join([*lines, "}", COMPARE])
