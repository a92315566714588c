"""The ops, and the signature that each declares."""

import itertools
import json
from functools import cache
from typing import Any

from kcts import _abi
from kcts._library import answer

Entries = dict[str, dict[str, Any]]


def ops() -> list[str]:
    """The names of the ops, in alphabetical order."""
    names = map(_abi.library.kcts_op_name, itertools.count())
    return [name.decode() for name in itertools.takewhile(bool, names)]


def describe(op: Any) -> dict[str, Any]:
    """An op's name, summary, inputs, outputs and attributes, and the fields of its test cases.

    `op` is a name, or comes from @kcts.op. An unknown op raises ValueError.
    """
    is_users = hasattr(op, "define")
    description: dict[str, Any] = json.loads(
        answer(_abi.library.kcts_describe, op.define() if is_users else str(op))
    )
    return description | {"name": op.name} if is_users else description


class Signature:
    """The entries of an op's description, by name."""

    def __init__(self, op: str) -> None:
        description = describe(op)
        self.inputs: Entries = {entry["name"]: entry for entry in description["inputs"]}
        self.outputs: Entries = {entry["name"]: entry for entry in description["outputs"]}
        self.attributes: Entries = {entry["name"]: entry for entry in description["attributes"]}
        self.operands = self.inputs | self.outputs
        self.lists = {name for name, operand in self.operands.items() if operand["list"]}


signature_of = cache(Signature)
