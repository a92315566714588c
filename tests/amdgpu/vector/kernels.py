"""Runs many pieces of assembly in one kernel, each on lanes of its own.

A lane is a row of words. v[2:3], v[4:5] and v[6:7] are for sources, and v[8:9] for results. The
word after them has the lane's bit of VCC, and the next says whether the lane is idle.
"""

import re
import subprocess

import numpy as np

from amdgpu.driver import RDNA, TOOLS, assemble, lanes_of
from amdgpu.vector.exact import Mode

WORDS, RESULT, FLAG, IDLE = 10, 6, 8, 9


def vcc_of(wave):
    return "vcc" if wave == 64 else "vcc_lo"


def llvm_mc(chip, lines, *options):
    features = "-mattr=+real-true16" if chip in RDNA else "-mattr="
    command = [TOOLS / "llvm-mc", "-triple=amdgcn-amd-amdhsa", f"-mcpu={chip}", features, *options]
    return subprocess.run(command, input="\n".join(lines), text=True, capture_output=True).stdout


def opcode_of(line):
    return re.sub(r"(_e32|_e64|_dpp)*$", "", line.split()[0])


def exist(chip, lines):
    """Whether the chip has each instruction, by that name and not as an alias."""
    listing = llvm_mc(chip, [f"line{i}:\n{line}" for i, line in enumerate(lines)])
    printed = dict(re.findall(r"line(\d+):\s+(v_\w+)", listing))
    return [
        opcode_of(printed.get(str(i), "none")) == opcode_of(line) for i, line in enumerate(lines)
    ]


def set_mode(chip, mode):
    fields = sum(field << 2 * i for i, field in enumerate([*mode.roundings, *mode.denormals]))
    settings = {"0, 8": fields, "23, 1": mode.fp16_ovfl}
    if chip != "gfx1201":
        settings["8, 2"] = mode.dx10_clamp | mode.ieee << 1
    return [f"s_setreg_imm32_b32 hwreg(1, {bits}), {value:d}" for bits, value in settings.items()]


def run(chip, pieces, lanes, mode=None):
    """Gives the lanes as each piece left them. `lanes` has shape (pieces, threads, WORDS)."""
    wave = lanes_of(chip)
    vcc, (execute, move) = (
        vcc_of(wave),
        ("exec", "s_mov_b64") if wave == 64 else ("exec_lo", "s_mov_b32"),
    )
    threads = lanes.shape[1]
    body = [
        *set_mode(chip, mode or Mode()),
        f"v_mad_u32_u24 v1, s2, {wave}, v0",
        f"v_mul_u32_u24 v1, {4 * WORDS}, v1",
    ]
    parts = [("dwordx4", "v[2:5]", 0), ("dwordx4", "v[6:9]", 16), ("dwordx2", "v[10:11]", 32)]
    for piece in pieces:
        body += [f"global_load_{size} {rows}, v1, s[8:9] offset:{at}" for size, rows, at in parts]
        body += ["s_wait_loadcnt 0" if chip == "gfx1201" else "s_waitcnt vmcnt(0)"]
        body += [
            f"v_cmp_eq_u32 {vcc}, 0, v11",
            f"{move} {execute}, {vcc}",
            f"v_cmp_ne_u32 {vcc}, 0, v10",
        ]
        body += [piece, f"{move} {execute}, -1", f"v_cndmask_b32 v10, 0, 1, {vcc}"]
        body += [f"global_store_{size} v1, {rows}, s[8:9] offset:{at}" for size, rows, at in parts]
        body += [f"s_add_u32 s8, s8, {4 * WORDS * threads}", "s_addc_u32 s9, s9, 0"]
    after = np.array(lanes, np.uint32)
    code = assemble("\n".join(body), chip)
    code.launch(after, grid=threads // wave, block=wave)
    code.unload()
    return after


def random_lanes(pieces, threads, seed=0):
    """The first 64 lanes are all active, and a quarter of the rest are idle, with 0 in VCC."""
    generator = np.random.default_rng(seed)
    lanes = generator.integers(2**32, size=(pieces, threads, WORDS), dtype=np.uint32)
    lanes[..., IDLE] = (lanes[..., IDLE] % 4 == 0) & (np.arange(threads) >= 64)
    lanes[..., FLAG] &= 1 - lanes[..., IDLE]
    return lanes
