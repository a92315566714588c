"""Expectations, the user's corpus, and reports."""

import json
import math
import re
import resource
import shlex
from collections import defaultdict
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
import tomllib
from markdown_it import MarkdownIt

from harness import expectations, kcts, python_cast, records, verdicts

WRONG = "y[-1] = np.where(np.isnan(y[-1]), 0, np.nan)"
MARKUP = "</pre></td>]]><b>bold</b> <img src=x> & **strong** [a](b) `c` | d\n```\n# e \x01 é"
FAULTY = ["--target", "emu:gfx942", "--op", "quantize_blockwise", "--impl", "faulty:fnuz-max-448"]


@pytest.fixture
def gate(tmp_path):
    def run(bug, *arguments, status):
        after = f'if to == "e5m2" and y.size: {bug}'
        subject = [*python_cast(tmp_path / "casts.py", after=after), "--jobs", 1]
        return kcts("run", *subject, "--out", tmp_path / "run", *arguments, status=status)

    return run


def test_a_drafted_entry_excuses_its_bug_and_no_other_until_it_is_stale(gate, tmp_path):
    known = tmp_path / "known.toml"
    gate(WRONG, status=1)
    kcts("draft", tmp_path / "run", "--out", known)
    (entry,) = tomllib.loads(known.read_text())["waive"]
    assert (entry["where"], entry["kind"]) == ("to=e5m2", "wrong-value")
    assert "xfail" in gate(WRONG, "--expect", known, "--seed", 5, status=0)
    assert "ValueError" in gate("raise ValueError", "--expect", known, status=1)
    assert re.search(
        r"known.toml:\d+ is stale", gate("pass", "--expect", known, "--seed", 6, status=1)
    )
    assert "stale" in (tmp_path / "run/junit.xml").read_text()


def test_draft_keeps_what_a_file_has_and_adds_nothing_twice(tmp_path):
    known = tmp_path / "known.toml"
    before = '\ufeffversion = 1\r\n# café\r\n[[waive]]\r\nop = "cast"\r\nreason = "old"'.encode()
    known.write_bytes(before)
    kcts("run", *FAULTY, "--cases", 100, "--out", tmp_path, status=1)
    kcts("draft", tmp_path, "--out", known, "--reason", MARKUP)
    once = known.read_bytes()
    kcts("draft", tmp_path, "--out", known)
    assert known.read_bytes() == once
    assert once.startswith(before)
    assert tomllib.loads(once.decode("utf-8-sig"))["waive"][1]["reason"] == MARKUP
    kcts("run", *FAULTY, "--cases", 100, "--expect", known)


@pytest.mark.parametrize(
    ("entry", "status", "message"),
    [
        ('op = "cast"\nwhere = "rows=77777"', 1, "known.toml:2 matches no case"),
        ('case = "cast:v1:rows=3,cols=77,to=f16"', 1, "known.toml:2 is stale"),
        ('op = "cast"\nwhere = "to=e5m2"', 1, "known.toml:2 is stale"),
        ('op = "cast"\nimpl = "torch"', 0, "PASS"),
        ('op = "cast"\ntarget = "cuda:*"', 0, "PASS"),
        ('op = "cast"\ntier = "gate"', 0, "PASS"),
        ('op = "index_add"', 0, "PASS"),
        ('op = "cast"\nwhere = "to=e5m3"', 2, "did you mean 'e5m2'"),
        ('op = "cast"\nknid = "race"', 2, "known.toml:4: unknown key 'knid'; did you mean 'kind'"),
    ],
)
def test_an_entry_is_stale_only_in_a_run_that_it_is_for(entry, status, message, tmp_path):
    known = expectations(tmp_path, f'[[expect]]\n{entry}\nreason = "why"')
    assert message in kcts("run", "--target", "emu:sm_90", "--op", "cast", *known, status=status)


def test_files_as_editors_save_them_read_as_clean_ones(tmp_path):
    profile = 'version = 1\n# déjà vu\n[arch.small]\nlike = "gfx942"\nshared_kib = 8\n'
    known = 'version = 1\n[[waive]]\nkind = "shared-limit"\nreason = "mémoire partagée"\n'
    for name, saved in {
        "clean": lambda t: t,
        "windows": lambda t: "\ufeff" + t.replace("\n", "\r\n"),
    }.items():
        (tmp_path / "p.toml").write_bytes(saved(profile).encode())
        (tmp_path / "k.toml").write_bytes(saved(known).encode())
        files = ["--profile", tmp_path / "p.toml", "--expect", tmp_path / "k.toml"]
        kcts(
            "run",
            "--target",
            "emu:small",
            "--op",
            "quantize_blockwise",
            *files,
            "--out",
            tmp_path / name,
        )
    assert verdicts(tmp_path / "clean") == verdicts(tmp_path / "windows")
    assert "mémoire partagée" in {
        record.get("reason") for record in records(tmp_path / "windows")[1]
    }


def test_save_adds_each_cause_once(tmp_path):
    corpus = tmp_path / "cases.txt"
    corpus.write_text("cast:v1:to=f16 # no line end")
    kcts("run", *FAULTY, "--out", tmp_path, status=1)
    shrunk = {record["shrunk"] for record in records(tmp_path)[1] if record["status"] == "fail"}
    assert "Added 1 cases" in kcts("save", tmp_path, "--corpus", corpus, "--reason", "two\nlines")
    saved = corpus.read_text().splitlines()[-1]
    assert saved in shrunk
    assert "Added 0" in kcts("save", saved, "--corpus", corpus)
    kcts("run", *FAULTY, "--cases", 1, "--corpus", corpus, "--out", tmp_path, status=1)
    assert saved in {case for _, case, status, _ in verdicts(tmp_path) if status == "fail"}
    kcts("save", "cast:v1:to=f32", "--corpus", corpus, status=2)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags |= {tag, *(name for name, _ in attrs)}

    def handle_data(self, data):
        self.text += data


def test_markup_stays_text_in_every_report(gate, tmp_path):
    known = expectations(
        tmp_path, f'[[waive]]\nwhere = "saturation=all"\nreason = {json.dumps(MARKUP)}'
    )
    gate(f"raise ValueError({MARKUP!r})", "--cases", 100, *known, status=1)
    kcts("report", tmp_path / "run", status=1)
    markdown = MarkdownIt().enable("table").render((tmp_path / "run/summary.md").read_text())
    for html in [(tmp_path / "run/report.html").read_text(), markdown]:
        page = Page(html)
        assert page.text.count("<img src=x> & **strong** [a](b) `c` | d") >= 2
        assert not page.tags & {"img", "src", "script", "link"}
        assert "<b>bold" not in html
    failure = ElementTree.parse(tmp_path / "run/junit.xml").find(
        "testsuite/testcase[@name='cast']/failure"
    )
    assert "]]><b>bold</b>" in failure.text


def test_the_report_maps_a_failure_and_gives_a_line_that_replays_it(gate, tmp_path):
    (tmp_path / "one.txt").write_text("cast:v1:rows=3,cols=96,to=e5m2")
    gate(WRONG, "--corpus", tmp_path / "one.txt", "--cases", 1, status=1)
    failure = next(record for record in records(tmp_path / "run")[1] if record["status"] == "fail")
    assert failure["map"] == {"output": "y", "shape": [3, 96], "cells": ["." * 48] * 2 + ["9" * 48]}
    kcts("report", tmp_path / "run", "--out", tmp_path / "page.html", status=1)
    html = (tmp_path / "page.html").read_text()
    assert html.count("<rect") == 48
    kcts(*shlex.split(Page(re.search('class="replay">kcts (.*?)</pre>', html)[1]).text), status=1)


def test_the_share_of_the_bound_leaves_out_failures(tmp_path):
    fault = ["--impl", "faulty:mfma-lanes-misplaced", "--target", "emu:gfx942"]
    cases = ["--cases", 800, "--seed", 3]  # in which a failure has the largest share
    table = kcts("run", *fault, *cases, "--out", tmp_path, "--verbose", status=1)
    shares = defaultdict(int)
    for record in records(tmp_path)[1]:
        shares[record["status"]] = max(shares[record["status"]], record.get("bound_share", 0))
    shown = int(re.search(r"\d+/\d+ +(\d+)%", table)[1])
    assert shown == math.ceil(100 * shares["pass"]) < 100 * shares["fail"]


def test_diff_shows_what_changed(tmp_path):
    kcts("run", *FAULTY, "--out", tmp_path / "bad", status=1)
    kcts("run", *FAULTY[:4], "--out", tmp_path / "good")
    kcts("run", "--target", "emu:sm_90", *FAULTY[2:4], "--out", tmp_path / "other")
    failures = sum(status == "fail" for _, _, status, _ in verdicts(tmp_path / "bad"))
    assert f"pass -> fail (wrong-value), {failures} cases" in kcts(
        "diff", tmp_path / "good", tmp_path / "bad", status=1
    )
    assert "fail (wrong-value) -> pass" in kcts("diff", tmp_path / "bad", tmp_path / "good")
    vendors = kcts("diff", tmp_path / "good", tmp_path / "other")
    assert re.search(
        r"emu:gfx942 .* -> emu:sm_90 .*\d\d cases are in both, with the same verdicts",
        vendors,
        re.S,
    )


def test_results_from_before_the_first_release_are_refused(tmp_path):
    kcts("run", "--target", "cpu", "--op", "cast", "--cases", 1, "--out", tmp_path)
    header, _ = records(tmp_path)
    for key in ["plan", "planned", "replay_options"]:
        del header[key]
    (tmp_path / "results.jsonl").write_text(json.dumps(header) + "\n")
    assert "from before release 0.1.0" in kcts("report", tmp_path, status=2)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run --expect /dev/zero", "limit of 64 MiB"),
        ("run --profile /dev/zero", "limit of 64 MiB"),
        ("replay /dev/zero", "limit of 64 MiB"),
        ("report /dev/zero", "limit of 64 MiB"),
        ("replay grouped_mm:v1:groups=1x99999999999", "2^20 entries"),
        ("replay cast:v1:rows=99999999,cols=99999999,to=f16", "limit of 2^40"),
        ("eval cast to=f16 --in header --out out", "limit of 100 MB"),
    ],
)
def test_sizes_past_a_limit_are_refused_in_a_second_and_a_gibibyte(command, message, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (1, 1))

    with open(tmp_path / "header", "wb") as file:
        file.write((1 << 32).to_bytes(8, "little") + b"{")
        file.truncate(1 << 33)
    assert message in kcts(*command.split(), status=2, preexec_fn=limit, cwd=tmp_path)
