#!/usr/bin/env python3
"""Records a Hopper GPU's results for the probes of tests/ptx/threads, which CI replays."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from ptx.threads import recording

if __name__ == "__main__":
    recording.record()
