"""A mistake about the number of members shrinks to a case that shows nothing else."""

from contracts.test_contracts import IMPLEMENTATION
from harness import kcts


def test_a_gather_of_33_members_at_most_fails_on_34_alike(monkeypatch):
    monkeypatch.setenv("KCTS_MISTAKE", "group_index_select.writes_the_first_33_members")
    cases = ["--tier", "gate", "--max-bytes", "16MiB", "--jobs", 1, "--fail-fast"]
    report = kcts("run", "--target", "cpu", "--impl", IMPLEMENTATION, *cases, status=1)
    assert "kcts replay group_index_select:v1:count=1x34,rows=1x34,cols=1x34 " in report
