#!/usr/bin/env python3
"""Records a Hopper GPU's results for the matrix instructions, which tests/ptx replays."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from ptx.driver import Driver
from ptx.matrix import recording

if __name__ == "__main__":
    recording.record(Driver.real())
