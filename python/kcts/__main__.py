"""The `kcts` command of an installed package."""

import os
import signal
import sys
from pathlib import Path

PREFIX = Path(__file__).parent


def main() -> None:
    if sys.argv[1:] == ["--cmake-dir"]:
        print(PREFIX / "lib/cmake/kcts")
        return
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that
    os.execv(PREFIX / "bin/kcts", ["kcts", "--python", sys.executable, *sys.argv[1:]])


if __name__ == "__main__":
    main()
