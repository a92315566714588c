#!/usr/bin/env python3
"""Writes each op's signature into its section of docs/ops.md, in place of the first table there."""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
HEADER = "| Name | Type | Meaning |"
TYPE_SETS = {
    "f32, f16, bf16": "float",
    "e4m3fn, e5m2, e4m3fnuz, e5m2fnuz": "FP8",
    "i64, i32": "int",
    "i32, i64": "int",
}


def abridged(types: str) -> str:
    for members, name in TYPE_SETS.items():
        types = types.replace(members, name)
    return types


def operand_row(operand: dict[str, Any], prefix: str) -> str:
    name = operand["name"] + (".i" if operand["list"] else "")
    shapes = operand["shape"].replace(" | ", " or ")
    types = abridged(", ".join(operand["types"])) or f"`{operand['same_type_as']}`"
    marks = ", ".join(mark for mark in ("optional", "inline") if operand[mark])
    meaning = operand["meaning"].replace("*", "\N{MULTIPLICATION SIGN}")
    shapes = shapes.replace("*", "\N{MIDDLE DOT}")
    return f"| {prefix}`{name}` {shapes} | {types} | {meaning}{f' ({marks})' if marks else ''} |"


def attribute_row(attribute: dict[str, Any]) -> str:
    values = ", ".join(attribute["choices"]) or attribute["default"] or "a number"
    required = " (required)" if attribute["default"] is None else ""
    return f"| `{attribute['name']}=` | {values} | {attribute['meaning']}{required} |"


def section_start(op: dict[str, Any]) -> str:
    rows = [
        *(operand_row(operand, "") for operand in op["inputs"]),
        *(operand_row(operand, "\N{RIGHTWARDS ARROW} ") for operand in op["outputs"]),
        *map(attribute_row, op["attributes"]),
    ]
    return "\n".join([f"### {op['name']}\n", f"{op['summary']}\n", HEADER, "|---|---|---|", *rows])


def updated(page: str, program: Path) -> str:
    """A new op gets a section at the end."""

    def kcts(*arguments: str) -> str:
        return subprocess.check_output([program, *arguments], text=True)

    for line in kcts("list", "ops").splitlines():
        op = json.loads(kcts("describe", line.split()[0], "--json"))
        old = re.search(rf"^### {op['name']}\n\n([^|#\n].*\n\n)?\|.*(\n\|.*)*", page, re.M)
        if old:
            page = page[: old.start()] + section_start(op) + page[old.end() :]
        else:
            page += f"\n{section_start(op)}\n"
    return page


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kcts", type=Path, default=ROOT / "build/kcts")
    parser.add_argument("--page", type=Path, default=ROOT / "docs/ops.md")
    options = parser.parse_args()
    options.page.write_text(updated(options.page.read_text(), options.kcts))
    return 0


if __name__ == "__main__":
    sys.exit(main())
