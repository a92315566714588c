#!/usr/bin/env python3
"""Prints ctypes declarations for libkcts.so. Run it after changing one of its headers:

    ci/bindings.py > python/kcts/_abi.py

The result is committed, so that building kcts needs no Python. It is ctypes and not cffi, so that
running kcts needs no package but NumPy and ml_dtypes.
"""

import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from pycparser import CParser, c_ast

ROOT = Path(__file__).resolve().parents[1]
INTEGERS = {f"{u}int{n}_t": f"c.c_{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)}
INTEGERS["size_t"] = "c.c_size_t"
SCALARS = INTEGERS | {
    "void": "None",
    "char": "c.c_char",
    "int": "c.c_int32",
    "double": "c.c_double",
}
# DLPack's releases have more or fewer constants. All of them have these.
CONSTANTS = re.compile("ABI_VERSION|KCTS_.*|kDL(CPU|Int|UInt|Float|Bfloat)")

HEADERS = ("library.h", "tracing.h")

PREAMBLE = '''"""The C interface of libkcts.so, for ctypes. ci/bindings.py generates this file."""

import ctypes as c
from pathlib import Path

library = c.CDLL(str(Path(__file__).with_name("lib") / "libkcts.so"))
'''


def preprocessed_header() -> str:
    """With empty standard headers, since pycparser cannot read glibc's."""
    with tempfile.TemporaryDirectory() as folder:
        for header in ("stdbool.h", "stddef.h", "stdint.h", "stdio.h", "stdlib.h", "string.h"):
            Path(folder, header).touch()
        command = ["cc", "-E", "-D__attribute__(x)=", f"-I{folder}", f"-I{ROOT}/include", "-"]
        source = "".join(f"typedef int {name};" for name in INTEGERS)
        source += "\n#include <kcts/tracing.h>\nenum { ABI_VERSION = KCTS_ABI_VERSION };"
        return subprocess.check_output(command, input=source, text=True)


class Bindings:
    """Declares the library's functions, and the structs that those reach."""

    def __init__(self) -> None:
        self.typedefs: dict[str, Any] = {}
        self.members: dict[str, list[Any]] = {}
        self.constants: list[str] = []
        self.structs: list[str] = []
        self.statements: list[str] = []

    def visit(self, node: Any) -> None:
        match node:
            case c_ast.FuncDef():
                return  # an inline helper is not in the library
            case c_ast.Typedef():
                self.typedefs[node.name] = node.type
                if isinstance(node.type.type, c_ast.Struct):
                    node.type.type.name = node.name  # DLPack's structs have no tags
            case c_ast.Struct() if node.decls:
                self.members[node.name] = node.decls
            case c_ast.Enumerator() if CONSTANTS.fullmatch(node.name):
                self.constants.append(f"{node.name} = {node.value.value.rstrip('U')}")
            case c_ast.Decl(type=c_ast.FuncDecl()) if node.coord.file.endswith(HEADERS):
                self.function(node.type, node.name)
        for child in node:
            self.visit(child)

    def function(self, node: Any, name: str) -> None:
        result, arguments = self.spell(node.type, name), self.parameters(node, name)
        self.statements.append(f"library.{name}.restype = {result}")
        self.statements.append(f"library.{name}.argtypes = [{', '.join(arguments)}]")

    def spell(self, node: Any, place: str) -> str:
        """A type in ctypes. That of a callback is named after its `place`."""
        match node:
            case c_ast.ArrayDecl():
                return f"{self.spell(node.type, place)} * {node.dim.value}"
            case c_ast.PtrDecl(type=c_ast.FuncDecl()):
                return self.callback(node.type, place)
            case c_ast.PtrDecl():
                target = self.spell(node.type, place)
                untyped = {"None": "c.c_void_p", "c.c_char": "c.c_char_p"}
                return untyped.get(target, f"c.POINTER({target})")
            case c_ast.TypeDecl(type=c_ast.Enum()):
                return SCALARS["int"]
        (name,) = node.type.names
        if name in self.members:
            return self.struct(name)
        return SCALARS.get(name) or self.spell(self.typedefs[name], name)

    def parameters(self, function: Any, place: str) -> list[str]:
        types = [self.spell(one.type, f"{place}_{one.name}") for one in function.args.params]
        return [] if types == ["None"] else types

    def callback(self, function: Any, name: str) -> str:
        # ctypes would leak a string that a callback returns, so Python must give its address.
        result = self.spell(function.type, name).replace("c_char_p", "c_void_p")
        types = ", ".join([result, *self.parameters(function, name)])
        self.statements.append(f"{name} = c.CFUNCTYPE({types})")
        return name

    def struct(self, name: str) -> str:
        if name not in self.structs:
            self.structs.append(name)
            fields = [
                f'("{member.name}", {self.spell(member.type, f"{name}_{member.name}")})'
                for member in self.members[name]
            ]
            self.statements.append(f"{name}._fields_ = [{', '.join(fields)}]")
        return name


def main() -> None:
    bindings = Bindings()
    bindings.visit(CParser().parse(preprocessed_header()))
    classes = [f"class {name}(c.Structure): ..." for name in bindings.structs]
    parts = [bindings.constants, classes, bindings.statements]
    text = "\n\n".join([PREAMBLE, *map("\n".join, parts)])
    subprocess.run(["ruff", "format", "-"], input=text, text=True, cwd=ROOT, check=True)


if __name__ == "__main__":
    main()
