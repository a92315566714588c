"""The `kcts` command of an installed package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).with_name("kcts")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that
    os.execv(program, ["kcts", "--python", sys.executable, *sys.argv[1:]])


if __name__ == "__main__":
    main()
