"""A finding fails the test that caused it, and what is not modelled skips it."""

import itertools
import os
from collections.abc import Generator, Iterable
from typing import Any

import pytest

from kcts_emu import gpu
from kcts_emu.journal import Entry, Event, Journal

# Its value marks the journal's entries: a run's number, and during a test, that test's own.
TEST_VARIABLE = "KCTS_EXEC_TEST"
NOT_MODELLED = "not-modelled"
WARNING = "widened-atomic"


def _describe(findings: Iterable[Entry]) -> str:
    heading = f"on {os.environ.get('KCTS_EXEC_TARGET')} (emulated)"
    texts = (f"kcts: {entry.kind} {heading}\n{entry.evidence}" for entry in findings)
    return "\n".join(dict.fromkeys(texts))


def _is_failure(entry: Entry) -> bool:
    return entry.event is Event.FINDING and entry.kind not in (NOT_MODELLED, WARNING)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


class Verdicts:
    """In each process that runs tests."""

    def __init__(self, run: str) -> None:
        self._run = run
        # A child that outlives its test, as a fixture's pool does, keeps that test's number.
        self._own = f"{run}/{os.getpid()}."
        self._numbers = itertools.count()
        self._journal = Journal()

    # A file may build or call an extension as it is imported, and an error would end the whole run.
    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        report = (yield).get_result()
        entries = [entry for entry in self._read_and_recover() if entry.test == self._run]
        if report.failed and not any(map(_is_failure, entries)) and (gap := _gap(entries)):
            _skip(report, collector.path, 1, gap)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self) -> Generator[None, Any, None]:
        self._read_and_recover()
        os.environ[TEST_VARIABLE] = f"{self._own}{next(self._numbers)}"
        yield
        os.environ[TEST_VARIABLE] = self._run

    # It is the outermost, so that no xfail mark hides a finding.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: "pytest.CallInfo[None]"
    ) -> Generator[None, Any, None]:
        report = (yield).get_result()
        entries = [entry for entry in self._read_and_recover() if entry.test.startswith(self._own)]
        if failures := [entry for entry in entries if _is_failure(entry)]:
            _fail(report, _describe(failures))
        elif (gap := _gap(entries, call)) and (call.when != "teardown" or report.failed):
            path, line, _ = item.reportinfo()
            _skip(report, path, (line or 0) + 1, gap)

    def _read_and_recover(self) -> list[Entry]:
        entries = self._journal.read()
        if any(entry.event in (Event.FINDING, Event.WAIVED_FINDING) for entry in entries):
            gpu.recover()
        return entries


def _gap(entries: list[Entry], call: "pytest.CallInfo[None] | None" = None) -> str:
    """What the emulator lacked, if anything."""
    error = call.excinfo.value if call and call.excinfo else None
    # A fixture that several tests share raises the same exception for each.
    notes = {} if error is None else vars(error)
    if gaps := [entry.evidence for entry in entries if entry.kind == NOT_MODELLED]:
        notes["_kcts_gap"] = gaps[0]
    # A child that serves many tests journals a gap once, and raises it for each.
    raised = str(error) if isinstance(error, gpu.NotModelled) else ""
    return str(notes.get("_kcts_gap", raised)).replace("\n", ", ")


def _skip(report: Any, path: os.PathLike[str] | str, line: int, gap: str) -> None:
    vars(report).pop("wasxfail", None)
    report.outcome = "skipped"
    report.longrepr = (os.fspath(path), line, f"Skipped: {NOT_MODELLED}: {gap}")


def _fail(report: pytest.TestReport, findings: str) -> None:
    """The findings come first, since the short summary shows one line. A traceback is kept."""
    if report.failed:
        report.sections.insert(0, ("What the test raised", report.longreprtext))
    vars(report).pop("wasxfail", None)
    report.outcome = "failed"
    report.longrepr = findings


class Summary:
    """In the process that has the terminal. The journal has the entries of xdist's workers too."""

    def __init__(self, run: str) -> None:
        self._run = run
        self._journal = Journal()

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        # An entry has no mark if the environment was cleared before the GPU's first use.
        marked = (entry._replace(test=entry.test or self._run) for entry in self._journal.read())
        entries = [entry for entry in marked if entry.test.split("/")[0] == self._run]
        terminalreporter.section(f"kcts on {os.environ.get('KCTS_EXEC_TARGET')} (emulated)")
        for line in self._lines(entries):
            terminalreporter.line(line)

    def _lines(self, entries: list[Entry]) -> Iterable[str]:
        def subjects(event: Event) -> int:
            return len({entry.subject for entry in entries if entry.event is event})

        tests = {entry.test for entry in entries if entry.event is Event.LAUNCH} - {self._run}
        kernels = _counted(subjects(Event.LAUNCH), "kernel")
        yield f"{kernels} ran, in {_counted(len(tests), 'test')}."
        if count := subjects(Event.APPROXIMATION):
            yield f"{count} of them may differ from a real GPU in the last bits of a result."
        if count := subjects(Event.HOST_OPERATOR):
            yield f"{count} of PyTorch's own operators ran on the host, not on the emulator."
        findings = [entry for entry in entries if entry.event is Event.FINDING]
        # pytest has captured these, and no failure shows them.
        for title, chosen in {
            "Outside any test:": [entry for entry in findings if entry.test == self._run],
            "Warnings:": [entry for entry in findings if entry.kind == WARNING],
            "Waived:": [entry for entry in entries if entry.event is Event.WAIVED_FINDING],
        }.items():
            if chosen:
                yield f"{title}\n{_describe(chosen)}"


def pytest_configure(config: pytest.Config) -> None:
    outer = os.environ.get(TEST_VARIABLE)
    if hasattr(config, "workerinput") and outer:
        run = outer
    else:
        os.environ[TEST_VARIABLE] = run = os.urandom(8).hex()
        config.pluginmanager.register(Summary(run), "kcts-summary")
        config.add_cleanup(lambda: os.environ.update({TEST_VARIABLE: outer or ""}))
    config.pluginmanager.register(Verdicts(run), "kcts-verdicts")
