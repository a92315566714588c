"""Reads what the processes of `kcts exec` have written in emulator/runtimes/journal.cpp."""

import os
from enum import Enum
from typing import NamedTuple

FIELDS = 6


class Event(Enum):
    LAUNCH = "L"
    APPROXIMATION = "A"
    FINDING = "F"
    WAIVED_FINDING = "W"
    HOST_OPERATOR = "H"


class Entry(NamedTuple):
    event: Event
    subject: str
    kind: str
    evidence: str
    test: str


class Journal:
    """Starts at the present end of the file."""

    def __init__(self) -> None:
        self._path = os.environ["KCTS_EXEC_JOURNAL"]
        self._offset = 0
        self.read()

    def read(self) -> list[Entry]:
        """The entries since the last call. One that is being written is left for the next."""
        with open(self._path, "rb") as file:
            file.seek(self._offset)
            fields = file.read().split(b"\0")[:-1]
        del fields[len(fields) // FIELDS * FIELDS :]
        self._offset += sum(len(field) + 1 for field in fields)
        texts = [field.decode(errors="replace") for field in fields]
        rows = (texts[i : i + FIELDS] for i in range(0, len(texts), FIELDS))
        return [
            Entry(Event(event), subject, kind, evidence, test)
            for event, subject, kind, evidence, _symptoms, test in rows
        ]
