"""A form of an instruction, and the kernel that runs it on operands from memory."""

from dataclasses import dataclass

import numpy as np

from ptx.driver import Driver
from ptx.scalar.operands import width

SOURCES = "abce"
BLOCK = 256


@dataclass(frozen=True)
class Form:
    """`text` computes d from a, b, c and e. It may use the predicates p and q, and t, like d."""

    text: str
    result: str
    sources: tuple

    @property
    def name(self):
        return self.text.removesuffix(" " + ", ".join("d" + SOURCES[: len(self.sources)]))


def form(mnemonic, result, *sources):
    """A mnemonic alone takes its operands in order."""
    operands = "" if " " in mnemonic else " " + ", ".join("d" + SOURCES[: len(sources)])
    return Form(mnemonic + operands, result, sources)


def register_type(kind):
    return "pred" if kind == "pred" else f"b{width(kind)}"


def load(name, kind):
    if kind == "pred":
        return f"ld.global.b64 word, [from]; setp.ne.b64 {name}, word, 0;"
    return f"ld.global.{register_type(kind)} {name}, [from];"


def kernel(name, form):
    loads = "\n".join(
        f".reg .{register_type(kind)} {source}; {load(source, kind)} add.u64 from, from, row;"
        for source, kind in zip(SOURCES, form.sources, strict=False)
    )
    store = f"st.global.{register_type(form.result)} [to], d;"
    if form.result == "pred":
        store = "selp.b32 i, 1, 0, d; st.global.b32 [to], i;"
    return f"""
.visible .entry {name}(.param .u64 sources, .param .u64 results, .param .u64 row_bytes) {{
.reg .b64 from, to, row, word; .reg .b32 i, j; .reg .pred p, q;
.reg .{register_type(form.result)} d, t;
ld.param.u64 from, [sources]; ld.param.u64 to, [results]; ld.param.u64 row, [row_bytes];
mov.u32 i, %ctaid.x; mov.u32 j, %tid.x; mad.lo.u32 i, i, {BLOCK}, j; mul.wide.u32 word, i, 8;
add.u64 from, from, word; add.u64 to, to, word;
{loads}
{form.text};
{store}
ret;
}}"""


def module_text(forms, target="sm_90a"):
    kernels = "".join(kernel(f"form{i}", form) for i, form in enumerate(forms))
    return f".version 8.7\n.target {target}\n.address_size 64\n{kernels}\n"


def run(module, index, rows):
    """The results of a module's form, as bits in uint64."""
    count = rows.shape[1]
    results = np.zeros(count, np.uint64)
    row_bytes = np.uint64(results.nbytes)
    module.launch(f"form{index}", rows, results, row_bytes, grid=count // BLOCK, block=BLOCK)
    return results


def emulate(form, rows, architecture):
    module = Driver.emulated(f"emu:{architecture}").load(module_text([form], f"{architecture}a"))
    return run(module, 0, rows)
