"""One case of an op, as a test sees it."""

from collections.abc import Callable
from typing import Any

from kcts._call import Call
from kcts._errors import BadReference
from kcts._matching import require_fit
from kcts._ops import signature_of
from kcts._reference_runs import stored_type
from kcts._signature import AS_BYTES, type_of
from kcts._subject import Subject


class Case:
    """Its attributes are the op's tensors, sizes and choices, by their names.

    text     the case, for `kcts replay` or KCTS_CASE
    inputs   the inputs by name, with a list's members in a list
    outputs  room for the outputs, with the case's layouts, poisoned and between guards
    attrs    every size, choice and attribute, as text
    device   where the tensors are
    """

    text: str
    device: str

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._views: dict[str, Any] = {}
        self._names: dict[str, list[str]] = {}
        self._attrs: dict[str, str] = {}
        self.is_checked = False
        self.was_empty = False

    def check(self, *outputs: Any, **named: Any) -> None:
        """Raises AssertionError unless these outputs are right, and nothing else was written.

        They come in the op's order, or by name. Any that is left out is taken from `outputs`.
        """
        __tracebackhide__ = True
        from kcts._tracing.running import by_name

        self._load()
        names = self._names["outputs"]
        if len(outputs) == 1 and isinstance(outputs[0], dict):
            named, outputs = outputs[0] | named, ()
        given = list(by_name(outputs).values())
        if given and len(given) + len(named) != len(names):
            raise self._misfit(
                f"the reference gives {len(names)} tensors ({', '.join(names)}), "
                f"but check() has {len(given) + len(named)}"
            )
        for name in named.keys() - self.outputs.keys():
            raise TypeError(
                f"{self._subject.name} has no output {name!r}, only {', '.join(self.outputs)}"
            )
        tensors = dict(zip(names, given, strict=False))
        for name, value in named.items():
            is_list = isinstance(value, list | tuple)
            tensors |= (
                {f"{name}.{i}": member for i, member in enumerate(value)}
                if is_list
                else {name: value}
            )
        self.is_checked = True
        self._judge({name: self._stored(name, tensor) for name, tensor in tensors.items()})

    @property
    def inputs(self) -> dict[str, Any]:
        return self._operands("inputs")

    @property
    def outputs(self) -> dict[str, Any]:
        return self._operands("outputs")

    @property
    def attrs(self) -> dict[str, str]:
        self._load()
        return self._attrs

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        op = self._subject.user_op
        signature = signature_of(self._subject.key)
        if name in signature.operands:
            return self._operands("inputs" if name in signature.inputs else "outputs").get(name)
        if name not in signature.attributes:
            known = ", ".join([*signature.operands, *signature.attributes])
            raise AttributeError(f"a case of {self._subject.name} has no {name!r}, only {known}")
        if op:
            return op.values_of(self.attrs)[name]
        attribute = signature.attributes[name]
        kinds: dict[str, Callable[[str], Any]] = {"integer": int, "real": float}
        return kinds.get(attribute["type"], str)(self.attrs.get(name) or attribute["default"])

    def _operands(self, role: str) -> dict[str, Any]:
        self._load()
        operands: dict[str, Any] = {}
        for name in self._names[role]:
            list_name, is_member, _ = name.partition(".")
            view = self._view(name)
            operands[list_name] = [*operands.get(list_name, []), view] if is_member else view
        return operands

    def _view(self, name: str) -> Any:
        if name not in self._views:
            op, view = self._subject.user_op, self._plain_view(name)
            if (
                op
                and name in op.signature.inputs
                and op.signature.inputs[name].types[0] in AS_BYTES
            ):
                view = view.view(type_of(op.signature.inputs[name].types[0]))
            elif op and name in op.output_types and view.dtype == type_of("u8"):
                view = view.view(
                    op.output_types[name] if op.output_types[name].itemsize == 1 else view.dtype
                )
            self._views[name] = view
        return self._views[name]

    def _stored(self, name: str, tensor: Any) -> Any:
        """As the runner holds it."""
        import torch

        room = self._view(name)
        if not isinstance(tensor, torch.Tensor):
            raise TypeError(f"{name} must be a tensor, not {tensor!r:.200}")
        if (
            self._subject.user_op
            and tensor.dtype == self._subject.user_op.output_types[name]
            and tensor.itemsize > 1
        ):
            tensor = tensor.to(stored_type(tensor.dtype))
        try:
            require_fit(name, tuple(room.shape), room.dtype, tensor)
        except BadReference as error:
            raise self._misfit(
                str(error).partition(". If")[0] if not self._subject.user_op else str(error)
            ) from None
        return tensor.detach()

    def _misfit(self, message: str) -> Exception:
        """A built-in op's reference is not in doubt."""
        return BadReference(message) if self._subject.user_op else AssertionError(message)

    def _take_names(self, call: Call) -> None:
        def in_order(names: list[str]) -> list[str]:
            order = list(signature_of(call.op).operands)
            return sorted(
                names, key=lambda name: (order.index(name.partition(".")[0]), len(name), name)
            )

        self._names = {"inputs": in_order(call.inputs), "outputs": in_order(call.outputs)}
        self._attrs = call.attrs

    def _load(self) -> None:
        """Sets the names and the attributes, if they are not yet known."""

    def _plain_view(self, name: str) -> Any:
        raise NotImplementedError

    def _judge(self, outputs: dict[str, Any]) -> None:
        raise NotImplementedError


def copy_bits(source: Any, target: Any) -> None:
    """By their bits, since PyTorch cannot copy every type on every device."""
    import torch

    if (source.data_ptr(), source.stride()) != (target.data_ptr(), target.stride()):
        words = getattr(torch, f"int{8 * source.itemsize}")
        target.view(words).copy_(source.resolve_neg().view(words))


class RunnersCase(Case):
    """A case of `kcts run`, which judges it once the test has returned."""

    def __init__(self, subject: Subject, call: Call) -> None:
        super().__init__(subject)
        self._call = call
        self._take_names(call)
        self.text = call.case_text
        self.device = call.device

    def _plain_view(self, name: str) -> Any:
        return self._call.torch(name)

    def _judge(self, outputs: dict[str, Any]) -> None:
        for name, tensor in outputs.items():
            copy_bits(tensor, self._view(name))
