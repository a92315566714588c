"""Pieces of kernels for the tests of memory instructions.

They are written with CDNA's names. LLVM takes those on RDNA too, and disassembles them as RDNA's.
"""

import numpy as np

from amdgpu.driver import CDNA, assemble, lanes_of

CELL = 32  # the bytes that a lane owns
SPACES = ["global", "buffer", "lds", "scratch", "flat", "flat_lds", "flat_scratch"]
# Either shows that Triton made a code object.
TRITONS_MARKS = {
    "linker": '.ident "Linker: LLD 23.0.0 (https://github.com/triton-lang/llvm-project 5f07f81)"',
    "producer": '.pushsection .debug_str,"MS",@progbits,1\n.asciz "triton"\n.popsection',
}
LDS_NAMES = {
    "byte": "b8",
    "ubyte": "u8",
    "sbyte": "i8",
    "short": "b16",
    "ushort": "u16",
    "sshort": "i16",
    "dword": "b32",
    "dwordx2": "b64",
    "dwordx3": "b96",
    "dwordx4": "b128",
}


def wait(chip):
    if chip == "gfx1201":
        return "s_wait_loadcnt_dscnt 0\ns_wait_kmcnt 0"
    return "s_waitcnt vmcnt(0) lgkmcnt(0)"


def set_exec(chip, mask):
    high = f"\ns_mov_b32 exec_hi, {mask >> 32}" if chip in CDNA else ""
    return f"s_mov_b32 exec_lo, {mask & 0xFFFFFFFF}{high}"


def registers(first, count):
    return f"v[{first}:{first + count - 1}]"


def random_bytes(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


def resource(chip, records, word1=0, word3=None):
    """Describes the first argument in s[16:19]. By default it is a raw buffer, as Triton makes."""
    if word3 is None:
        word3 = 0x27000 if chip in CDNA else 0x31027000
    return f"""s_mov_b32 s16, s8
        s_or_b32 s17, s9, {word1}
        s_mov_b32 s18, {records}
        s_mov_b32 s19, {word3}
        s_mov_b32 s20, 0"""


def each_lane(chip, bodies, **options):
    """Kernels of (memory, given, results). A lane's v1 is 32 times its number.

    The lane's 8 given words are in v8 to v15, and its results are taken from v16 to v23, which
    start as 0.
    """
    clear = "\n".join(f"v_mov_b32 v{i}, 0" for i in range(16, 24))
    start = f"""v_lshlrev_b32 v1, 5, v0
        global_load_dwordx4 v[8:11], v1, s[10:11]
        global_load_dwordx4 v[12:15], v1, s[10:11] offset:16
        {clear}
        {wait(chip)}"""
    end = f"""{wait(chip)}
        {set_exec(chip, 2**64 - 1)}
        global_store_dwordx4 v1, v[16:19], s[12:13]
        global_store_dwordx4 v1, v[20:23], s[12:13] offset:16"""
    bodies = bodies if isinstance(bodies, dict) else {"k": bodies}
    whole = {name: f"{start}\n{body}\n{end}" for name, body in bodies.items()}
    return assemble(whole, chip, pointers=3, **options)


def launch(code, chip, memory, given=None, **settings):
    """Runs one wave of `each_lane`, and gives its results as rows of 8 words."""
    lanes = lanes_of(chip)
    words = np.zeros((lanes, 8), np.uint32)
    if given is not None:
        given = np.ascontiguousarray(given).view(np.uint32).reshape(lanes, -1)
        words[:, : given.shape[1]] = given
    results = np.zeros((lanes, 8), np.uint32)
    code.launch(memory, words, results, block=lanes, **settings)
    return results


class Space:
    """Gives each lane a cell of memory, which starts and ends as its row of the first argument."""

    def __init__(self, name, chip):
        self.name, self.chip = name, chip

    def prefix(self):
        return "flat" if self.name.startswith("flat") else self.name

    def address(self):
        return {"global": "v1", "buffer": "v1", "lds": "v1", "scratch": "v4"}.get(
            self.name, "v[2:3]"
        )

    def suffix(self):
        rest = {"global": ", s[8:9]", "buffer": ", s[16:19], s20 offen", "scratch": ", off"}
        return rest.get(self.name, "")

    def load(self, form, to, offset=0):
        opcode = f"{self.prefix()}_load_{form}"
        if self.name == "lds":
            size, d16, rest = form.replace("short_d16", "ushort_d16").partition("_d16")
            opcode = f"ds_read_{LDS_NAMES[size]}{d16}{rest}"
        return f"{opcode} {to}, {self.address()}{self.suffix()} offset:{offset}"

    def store(self, form, data, offset=0):
        opcode = f"{self.prefix()}_store_{form}"
        if self.name == "lds":
            size, d16, rest = form.partition("_d16")
            opcode = f"ds_write_{LDS_NAMES[size]}{d16}{rest}"
        operands = (data, self.address()) if self.name == "buffer" else (self.address(), data)
        return f"{opcode} {', '.join(operands)}{self.suffix()} offset:{offset}"

    def atomic(self, form, data, words):
        """Its result goes to v16."""
        returns = {"gfx90a": "glc", "gfx1100": "glc", "gfx1201": "th:TH_ATOMIC_RETURN"}
        end = f"{self.suffix()} {returns.get(self.chip, 'sc0')}"
        if self.name != "buffer":
            operands = f"{registers(16, words)}, {self.address()}, {registers(8, data)}"
            return f"{self.prefix()}_atomic_{form} {operands}{end}"
        moves = "".join(f"\nv_mov_b32 v{16 + i}, v{8 + i}" for i in range(words))
        return f"buffer_atomic_{form} {registers(8, data)}, v1{end}\n{wait(self.chip)}{moves}"

    def set_up(self):
        if self.name == "flat":
            carry = "vcc" if self.chip in CDNA else "vcc_lo"
            return f"v_mad_u64_u32 v[2:3], {carry}, v1, 1, s[8:9]"
        if self.name.startswith("flat"):
            aperture, offset = ("shared", "v1") if self.name == "flat_lds" else ("private", "4")
            return f"""s_mov_b64 s[20:21], src_{aperture}_base
                v_mov_b32 v2, {offset}
                v_mov_b32 v3, s21"""
        return f"{resource(self.chip, 64 * CELL)}\nv_mov_b32 v4, 4"

    def around(self, body):
        chip = self.chip
        if self.name in ("global", "buffer", "flat"):
            return f"{self.set_up()}\n{body}"
        return f"""{self.set_up()}
            global_load_dwordx4 v[24:27], v1, s[8:9]
            global_load_dwordx4 v[28:31], v1, s[8:9] offset:16
            {wait(chip)}
            {self.store("dwordx4", "v[24:27]")}
            {self.store("dwordx4", "v[28:31]", 16)}
            {body}
            {self.load("dwordx4", "v[24:27]")}
            {self.load("dwordx4", "v[28:31]", 16)}
            {wait(chip)}
            global_store_dwordx4 v1, v[24:27], s[8:9]
            global_store_dwordx4 v1, v[28:31], s[8:9] offset:16"""

    def kernels(self, bodies, **options):
        whole = {name: self.around(body) for name, body in bodies.items()}
        return each_lane(self.chip, whole, lds=64 * CELL, scratch=CELL + 4, **options)
