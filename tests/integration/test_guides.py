"""The commands of each guide, as written."""

import os
import re
import subprocess

import pytest

from harness import BUILD, ROOT


@pytest.mark.parametrize("guide", ["bring-up", "maintainer", "reproducing"])
def test_each_command_exits_as_the_guide_says(guide, tmp_path):
    text = (ROOT / f"docs/guides/{guide}.md").read_text()
    lines = "".join(re.findall(r"```sh\n(.*?)```", text, re.S)).splitlines()
    assert len(lines) > 5
    script = "".join(
        f"{line}\n[ $? = {int(line.endswith('# exits 1'))} ] || exit 9\n" for line in lines
    )
    environment = os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    subprocess.run(["bash", "-xc", script], cwd=tmp_path, env=environment, check=True)
