"""python/kcts/_abi.py against the C headers."""

import ctypes
import subprocess
import sys

from harness import ROOT
from kcts import _abi


def test_the_bindings_are_generated_from_todays_headers():
    generated = subprocess.check_output([sys.executable, ROOT / "ci/bindings.py"], text=True)
    committed = (ROOT / "python/kcts/_abi.py").read_text()
    assert committed == generated, "run: ci/bindings.py > python/kcts/_abi.py"


def test_the_compiler_lays_out_each_struct_as_ctypes_does():
    structs = [value for value in vars(_abi).values() if hasattr(value, "_fields_")]
    assert _abi.kcts_call in structs
    facts = [f"sizeof({struct.__name__}) == {ctypes.sizeof(struct)}" for struct in structs]
    facts += [
        f"offsetof({struct.__name__}, {name}) == {getattr(struct, name).offset}"
        for struct in structs
        for name, _ in struct._fields_
    ]
    source = "#include <kcts/library.h>\n"
    source += "".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts)
    compiler = ["cc", "-fsyntax-only", f"-I{ROOT}/include", "-xc", "-"]
    subprocess.run(compiler, input=source, text=True, check=True)
