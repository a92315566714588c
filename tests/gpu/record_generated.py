#!/usr/bin/env python3
"""Records a Hopper GPU's results for the generated kernels, which AMD's code is held to.

It takes the folder in which `ci/long generated` left their PTX, so this machine needs no Clang.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from amdgpu.generated import recording

if __name__ == "__main__":
    recording.record(Path(sys.argv[1]))
