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
# An opt-in attribute is given only to those who name it.
CONSTRAINTS = {"quantize_mx": "amax_nan=keep|drop,rank=*"}


def run(call):
    Attempt(call, kcts.reference).run(MISTAKE and MISTAKE.make)


for op in [MISTAKE.op] if MISTAKE else kcts.ops():
    kcts.implements(op, CONSTRAINTS.get(op, ""))(run)
