"""The commands of the CI templates, in a project that has only just added kcts."""

import os
import re
import subprocess
import sys

import pytest
import yaml

from harness import KCTS, ROOT, kcts, records

TEMPLATES = ROOT / "ci/templates"
SAVED = "cast:v1:rows=7,cols=77,to=f16,saturation=none"


def github():
    workflow = yaml.safe_load((TEMPLATES / "github-actions.yml").read_text())
    steps = {step.get("name"): step for step in workflow["jobs"]["gate"]["steps"]}
    return workflow["env"], steps["Run the gate"]["run"], "kcts-results"


def gitlab():
    pipeline = yaml.safe_load((TEMPLATES / "gitlab-ci.yml").read_text())
    variables = pipeline[".kcts"]["variables"] | {"CI_NODE_INDEX": "1", "CI_NODE_TOTAL": "1"}
    return variables, "\n".join(pipeline["kcts-shard"]["script"]), "kcts-shards/1"


@pytest.mark.parametrize("template", [github, gitlab])
def test_a_gate_runs_as_copied_and_takes_up_files_that_are_added(template, tmp_path):
    variables, script, out = template()
    (tmp_path / "third_party").mkdir()
    (tmp_path / variables["KCTS_SOURCE"]).symlink_to(ROOT)
    installed = tmp_path / ".venv/bin/kcts"
    installed.parent.mkdir(parents=True)
    installed.write_text(f'#!/bin/sh\nexec "{KCTS}" --python "{sys.executable}" "$@" --cases 20\n')
    installed.chmod(0o755)

    def gate():
        command = ["bash", "-ec", script.replace("--tier gate", "--tier smoke")]
        return subprocess.run(command, cwd=tmp_path, env=os.environ | variables).returncode

    assert gate() == 0
    (tmp_path / "kcts-cases.txt").write_text(SAVED)
    assert gate() == 0
    assert any("rows=7,cols=77" in record["case"] for record in records(tmp_path / out)[1])
    (tmp_path / "kcts-known.toml").write_text("damaged")
    assert gate() == 2


def submit(folder, tasks):
    """What each task of a job array prints. They run side by side."""
    array = {"SLURM_ARRAY_TASK_MIN": str(min(tasks)), "SLURM_ARRAY_TASK_COUNT": str(len(tasks))}
    running = [
        subprocess.Popen(
            ["bash", TEMPLATES / "slurm.sh", folder, "--target", "cpu", "--op", "cast"],
            env=os.environ | array | {"SLURM_ARRAY_TASK_ID": str(task), "KCTS": str(KCTS)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        for task in tasks
    ]
    return [process.communicate()[0] for process in running]


@pytest.mark.parametrize("tasks", [[1, 2, 3], [0, 3, 6], [2, 3, 11]])
def test_any_job_array_covers_the_run_and_a_task_can_be_submitted_again(tasks, tmp_path):
    folder = tmp_path / "my results"
    first = submit(folder, tasks)
    kcts("merge", *folder.glob("shard-*"), "--out", folder)
    (again,) = submit(folder, tasks[-1:])
    assert "Resuming" in again
    assert re.search(r"shard \d/3", first[-1])[0] in again
    assert "use a new folder" in submit(folder, [99])[0]
