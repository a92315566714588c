"""Every page of the manual: its examples work, and its links lead somewhere."""

import ast
import re
import subprocess
from functools import cache
from itertools import pairwise

import pytest

from docs.pages import NEEDS, PAGES, blocks, name_of, run_examples, tokens
from harness import ROOT, kcts

each_page = pytest.mark.parametrize("page", PAGES, ids=name_of)

COMMAND = re.compile(r"^\s*(?:\w+=\S*\s+)*(?:\S*/)?kcts +([a-z]+)\b(.*?)(?= [|#&>]|;|$)", re.M)
CASE = re.compile(r"\w+:v1:\S*[^,\s]")
SCRIPT = re.compile(r"(?<![\w/.])(?:ci|tests|benchmarks)/[\w./-]+")


@cache
def options_of(command):
    overview = kcts("--help")
    assert re.search(rf"^ +{command} ", overview, re.M), f"kcts has no command '{command}'"
    return set(re.findall(r"--[a-z-]+", overview + kcts(command, "--help")))


def assert_commands_exist(text):
    for command, rest in COMMAND.findall(text.replace("\\\n", " ")):
        own = rest.split(" -- ")[0]  # the rest is the command that `exec` runs
        unknown = set(re.findall(r"--[a-z-]+", own)) - options_of(command)
        assert not unknown, f"kcts {command} has no option {unknown}"


def assert_tested(block, all_blocks):
    """A block that does not run must say why, and is checked as far as it can be."""
    where = f"line {block.line}"
    if block.needs and block.output:
        assert all_blocks[all_blocks.index(block) - 1].needs == block.needs, where
    elif block.needs:
        files = (other.text for other in all_blocks if other.file and other.file in block.text)
        mention = re.search(NEEDS[block.needs], f"{block.file} {block.text} {[*files]}", re.I)
        assert mention, f"{where}: nothing in this block needs '{block.needs}'"
        if block.language == "python":
            ast.parse(block.text)
        if block.language == "sh":
            subprocess.run(["bash", "-n"], input=block.text, text=True, check=True)
            for path in SCRIPT.findall(block.text):
                assert (ROOT / path).exists(), f"{where}: there is no {path}"
    elif block.file:
        name = "cmake" if block.file.endswith("CMakeLists.txt") else block.file.split("/")[-1]
        users = (other for other in all_blocks if other is not block and other.language != "text")
        assert any(name in user.text for user in users), f"{where}: no block uses {block.file}"
    else:
        assert block.language in ("sh", "text"), f"{where}: save this block with a 'file' mark"
    if block.language == "text":
        assert not re.search(r"^\$ ", block.text, re.M), f"{where}: commands go in an sh block"


@each_page
def test_examples(page, tmp_path):
    found = blocks(page)
    for block in found:
        assert_tested(block, found)
    for token in tokens(page):
        if token.type in ("fence", "code_inline"):
            assert_commands_exist(token.content)
    run_examples(page, tmp_path)


def test_cases_in_prose_are_valid(tmp_path):
    quoted = (t.content for page in PAGES for t in tokens(page) if t.type == "code_inline")
    cases = [text for text in quoted if CASE.fullmatch(text)]
    assert cases
    kcts("save", *cases, "--corpus", tmp_path / "cases.txt")


def anchors(page):
    """As GitHub derives them from the headings."""
    titles = (b.content for a, b in pairwise(tokens(page)) if a.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@each_page
def test_links(page):
    def leads_somewhere(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = (token.attrs.get("href") or token.attrs.get("src") for token in tokens(page))
    assert [
        link for link in links if link and "://" not in link and not leads_somewhere(link)
    ] == []
