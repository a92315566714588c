"""Reads a page of the manual, and runs its examples.

The ```sh blocks of a page run in order, in one shell and one scratch folder. A ```text block is
not run. HTML comments on the lines just before a fence change that:

    <!-- file: NAME -->    saves the block as a file, which another block must use
    <!-- exit: N -->       expects the block to end with that status
    <!-- needs: WHAT -->   is for a block that cannot run here; WHAT is a key of NEEDS
    <!-- output -->        requires that the block before printed each line of this one, in which
                           ... stands for any text
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from harness import BUILD, ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]

# What a block must mention to claim each need.
NEEDS = {
    "gpu": r"cuda|hip|gpu",
    "torch": r"torch|triton|reproduce\.py",
    "slurm": r"sbatch",
    "checkout": r"\b(ci|build|tests|benchmarks|reference|cases|device|tolerances)/|--preset|pip ",
    "wheel": r"\.whl",
}


@dataclass
class Block:
    line: int
    language: str
    text: str
    file: str | None = None
    exit: str = "0"
    needs: str | None = None
    output: bool = False


def name_of(page):
    return str(page.relative_to(ROOT))


def tokens(page):
    """Each token of the page, inline ones included."""
    for token in MarkdownIt().enable("table").parse(page.read_text()):
        yield token
        yield from token.children or []


def blocks(page):
    found, marks = [], {}
    for token in tokens(page):
        assert token.type != "code_block", f"line {token.map[0] + 1}: indented code is not tested"
        if token.type == "html_block" and token.content.lstrip().startswith("<!--"):
            mark = re.fullmatch(
                r"<!-- (?:(file|exit|needs): (\S+)|output) -->", token.content.strip()
            )
            assert mark, f"line {token.map[0] + 1}: {token.content.strip()} is not a known mark"
            marks[mark[1] or "output"] = mark[2] or True
        elif token.type == "fence":
            found.append(Block(token.map[0] + 1, token.info, token.content, **marks))
            marks = {}
        else:
            assert not marks, f"no fence follows {marks}"
    return found


def shell_for(block, printed):
    """Shell commands that carry out one block, and keep what it prints in a file."""
    if block.file:
        return f"mkdir -p $(dirname {block.file}); cat >{block.file} <<'SAVED'\n{block.text}SAVED"
    commands = f"{{\n{block.text}}} >{printed} 2>&1"
    if block.exit == "0":
        return commands
    check = f"[ $? = {block.exit} ] || exit 1"
    return f"set +e; trap '{check}' ERR\n{commands}\n{check}; trap - ERR; set -e"


def shows(said, line):
    return re.search(".*".join(re.escape(part.strip()) for part in line.split("...")), said)


def run_examples(page, folder, having=None):
    """Runs the blocks that need nothing, or nothing but `having`."""
    scratch, prefix = folder / "scratch", folder / "prefix"
    scratch.mkdir()
    for name in ("examples", "expectations"):
        (scratch / name).symlink_to(ROOT / name)

    chosen = [block for block in blocks(page) if block.needs in (None, having)]
    steps = [block for block in chosen if block.file or block.language == "sh"]
    if any("cmake" in block.text for block in steps):
        install = ["cmake", "--install", BUILD, "--prefix", prefix]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)

    def printed(block):
        return folder / f"line-{block.line}"

    script = "\n".join(f"echo {b.line}\n{shell_for(b, printed(b))}" for b in steps)
    environment = os.environ | {
        "PATH": f"{BUILD}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONPATH": str(BUILD / "python"),
        "CMAKE_PREFIX_PATH": str(prefix),
    }
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", f"{script}\necho end"],
        cwd=scratch,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    reached = done.stdout.split()[-1]
    if reached != "end":
        block = next(block for block in steps if block.line == int(reached))
        said = printed(block).read_text() if printed(block).exists() else done.stderr
        raise AssertionError(f"line {block.line} should exit {block.exit}:\n{block.text}\n{said}")

    for before, block in pairwise(chosen):
        if block.output:
            said = printed(before).read_text()
            missing = [line for line in block.text.splitlines() if not shows(said, line)]
            assert not missing, f"line {block.line} shows {missing}, but the output was:\n{said}"
