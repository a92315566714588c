"""Runs an op's reference for the library, and keeps the runs that it will ask for again."""

import json
import math
from collections.abc import Callable
from typing import Any

from kcts._errors import BadReference, Weak
from kcts._first_run import Reference
from kcts._signature import AS_BYTES, Signature, type_of

# Planning tries sizes up to 2^32, at which a loop in Python would never end.
MOST_OPERATORS = 4096
MOST_ELEMENTS_READ = 2**22
MOST_BEHIND_A_READ = 2**25
LARGE = 2**21
MOST_RUNS_KEPT = 4096
ADVICE = "\nIf the op has no such sizes, say so with kcts.size(least=..., multiple_of=...)."


class ReferenceRuns:
    def __init__(self, name: str, signature: Signature, call: Reference) -> None:
        self._name, self._signature, self._call = name, signature, call
        self._kept: dict[str, Any] = {}
        self._too_long: list[dict[str, int]] = []
        self.output_types: dict[str, Any] = {}  # by their names, as of the first run

    def record(self, handle: int, text: str, values_of: Callable[[Any], dict[str, Any]]) -> None:
        """Tells the library of the run for the call that `text` describes."""
        from kcts._tracing.recorder import TooLong, repeat, send

        if text in self._kept and repeat(handle, self._kept[text]):
            return
        call = json.loads(text)
        values = values_of(call["attributes"])
        sizes = {name: values[name] for name in self._signature.sizes}
        counts = [math.prod(one["shape"]) for one in call["inputs"].values()]
        try:
            if any(
                all(sizes[name] >= size for name, size in past.items()) for past in self._too_long
            ):
                raise TooLong("the reference takes too long on a smaller case already")
            self._run(handle, text, values, call["inputs"])
        except TooLong as limit:
            self._too_long.append(sizes)
            send(handle, json.dumps({"invalid": str(limit)}))
        except (ValueError, Weak) as error:
            # PyTorch refuses much on empty tensors, such as a maximum, and on the very largest.
            is_extreme = 0 in (*counts, *sizes.values()) or max(*counts, *sizes.values(), 0) > LARGE
            where = ", ".join(f"{name}={value}" for name, value in call["attributes"].items())
            reason = f"{self._name} at {where}: {error}{'' if isinstance(error, Weak) else ADVICE}"
            send(handle, json.dumps({"invalid" if is_extreme else "error": reason}))

    def _run(self, handle: int, text: str, values: dict[str, Any], inputs: dict[str, Any]) -> None:
        import torch

        from kcts._tracing.conversions import converted, from_parts, wrapped
        from kcts._tracing.recorder import Limits, Recorder
        from kcts._tracing.running import Output, described, run
        from kcts._tracing.tensors import make_real_what_is_kept, traced

        recorder = Recorder(handle, Limits(MOST_OPERATORS, MOST_ELEMENTS_READ, MOST_BEHIND_A_READ))
        with recorder.in_use():
            for name, given in inputs.items():
                declared = self._signature.inputs[name].types[0]
                dtype = type_of(declared if declared in AS_BYTES else given["type"])
                value = from_parts([name], tuple(given["shape"]), type_of(given["type"]))
                values[name] = traced(converted(value, dtype), dtype)
            returned = run(lambda: self._call(values))
            values.clear()
            make_real_what_is_kept("cpu")
            if len(returned) != len(self.output_types):
                raise BadReference(
                    f"the reference returns {len(returned)} tensors here, "
                    f"but {len(self.output_types)} at other sizes"
                )
            outputs = dict(zip(self.output_types, returned.values(), strict=True))
            types = {name: stored_type(output.dtype) for name, output in outputs.items()}
            for name, (value, dtype) in outputs.items():
                if dtype == torch.int8:
                    outputs[name] = Output(wrapped(value, torch.uint8), dtype)
            recorder.flush(outputs=described(outputs, types))
        if len(self._kept) >= MOST_RUNS_KEPT:
            del self._kept[next(iter(self._kept))]
        self._kept[text] = recorder.parts


def stored_type(dtype: Any) -> Any:
    """The type in which the runner holds an output."""
    import torch

    if dtype.itemsize == 1 and (not dtype.is_floating_point or dtype == type_of("e2m1")):
        return torch.uint8
    return {torch.int16: torch.int32, torch.uint16: torch.int32, torch.uint32: torch.int64}.get(
        dtype, dtype
    )
