"""Writes a script that shows a failure with no kcts, for a report to the library's maintainers."""

import ast
import inspect
import math
from collections.abc import Callable
from typing import Any

import torch

from kcts._call import Call
from kcts._tensors import reference

MOST_ELEMENTS = 1 << 17
MOST_CHARACTERS = 30_000

BUILD = """\
def words(dtype):
    return getattr(torch, f"int{8 * dtype.itemsize}")

def tensor(bits, dtype, shape, strides, offset=0):
    # A view into a buffer whose other bits are all ones.
    span = sum(max(size - 1, 0) * stride for size, stride in zip(shape, strides))
    buffer = torch.full((span + 64,), -1, dtype=words(dtype), device=DEVICE)
    view = buffer.as_strided(shape, strides, 16 + offset)
    buffers.append((buffer, view))
    return view.copy_(torch.tensor(bits, dtype=view.dtype).reshape(shape)).view(dtype)

buffers = []
"""

COMPARE = """\
def show(t, at):
    bits = t.view(words(t.dtype))[at].item() % 256**t.element_size()
    return f"{bits:#x}" if "x2" in str(t.dtype) else f"{t[at].double().item()} ({bits:#x})"

for name, (got, want) in pairs.items():
    got, want = got.detach().cpu(), want.cpu()
    assert (got.dtype, got.shape) == (want.dtype, want.shape), (name, got.dtype, got.shape)
    differs = got.view(words(got.dtype)) != want.view(words(want.dtype))
    g, w = ((t.view(torch.uint8) if "x2" in str(t.dtype) else t).double() for t in (got, want))
    error = (g - w).abs().nan_to_num(float("inf")).masked_fill(g.isnan() & w.isnan(), -1)
    for at in sorted(map(tuple, differs.nonzero().tolist()), key=lambda at: -error[at])[:5]:
        print(f"{name}{list(at)}: got {show(got, at)}, expected {show(want, at)}")
for buffer, view in buffers:
    view.fill_(-1)
    if (buffer != -1).any():
        print(f"{(buffer != -1).sum()} elements outside a view of {list(view.shape)} changed")
"""


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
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
    # FBGEMM's ops exist once it is imported.
    source = _bare_source(function)
    imports = "import torch" + ("\nimport fbgemm_gpu" if "ops.fbgemm" in source else "")
    lines = [
        f"# PyTorch {torch.__version__} on {call.arch}. Expected values are exact, rounded once.",
        "# It prints the largest differences. An op may allow some, as in the rounding of a sum.",
        f"{imports}\n\nDEVICE = {call.device!r}\n",
        BUILD,
        source + "\n",
        f"results = {function.__name__}(",
        *(f"    {name}={_literal(value)}," for name, value in arguments.items()),
        ")\npairs = {",
    ]
    for name, value in expected.items():
        stem, _, member = name.partition(".")
        got = f"results[{stem!r}]" + (f"[{member}]" if member else "")
        lines.append(f"    {name!r}: ({got}, {_literal(value)}),")
    script = "\n".join([*lines, "}\n", COMPARE])
    return script if len(script) <= MOST_CHARACTERS else ""
