"""For `--target cpu`: the mistake that KCTS_MISTAKE names, or without one, every op done right."""

import os
import sys
from pathlib import Path

import kcts

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from contracts.attempt import Attempt
from contracts.catalogue import MISTAKES

NAME = os.environ.get("KCTS_MISTAKE")
MISTAKE = MISTAKES[NAME] if NAME else None


def every_value(op):
    """An opt-in value is given only to those who name it."""
    fields = kcts.describe(op)["fields"]
    return ",".join(f"{f['name']}=*" for f in fields if f["opt_in_values"] or f["sets_rank"])


def run(call):
    Attempt(call, kcts.reference).run(MISTAKE and MISTAKE.make)


for op in [MISTAKE.op] if MISTAKE else kcts.ops():
    kcts.implements(op, every_value(op))(run)
