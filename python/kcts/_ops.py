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


def describe(op: str) -> dict[str, Any]:
    """An op's name, summary, inputs, outputs and attributes, and the fields of its test cases.

    An unknown op raises ValueError.
    """
    description: dict[str, Any] = json.loads(answer(_abi.library.kcts_describe, str(op)))
    return description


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
