"""The job-array script, on a Slurm of one node that this file starts and stops."""

import os
import socket
import subprocess

import pytest

from harness import KCTS, ROOT, kcts, verdicts, wait_for

RUN = [
    "--target",
    "emu:gfx942",
    "--op",
    "quantize*",
    "--impl",
    "faulty:fnuz-max-448",
    "--jobs",
    "1",
]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def slurm(tmp_path):
    key, munge = tmp_path / "munge.key", tmp_path / "munge.socket"
    key.write_bytes(os.urandom(64))
    key.chmod(0o600)
    host = socket.gethostname().split(".")[0]
    (tmp_path / "slurm.conf").write_text(f"""
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={free_port()}
SlurmdPort={free_port()}
AuthInfo=socket={munge}
StateSaveLocation={tmp_path}/state
SlurmdSpoolDir={tmp_path}/spool
SlurmctldPidFile={tmp_path}/controller.pid
SlurmdPidFile={tmp_path}/node.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES State=UP
""")
    environment = os.environ | {"SLURM_CONF": str(tmp_path / "slurm.conf"), "KCTS": str(KCTS)}
    files = [f"--{name}-file={tmp_path}/munge.{name}" for name in ("key", "pid", "seed")]
    daemons = [subprocess.Popen(["munged", "--foreground", "--force", f"--socket={munge}", *files])]
    try:
        wait_for(munge.exists)
        daemons += [
            subprocess.Popen([name, "-D"], env=environment) for name in ("slurmctld", "slurmd")
        ]
        wait_for(
            lambda: (
                b"idle" in subprocess.run(["sinfo"], env=environment, capture_output=True).stdout
            )
        )
        yield environment
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()


def test_four_shards_merged_are_one_run(slurm, tmp_path):
    script = ROOT / "ci/templates/slurm.sh"
    submit = ["sbatch", "--wait", "--array=0-3", script, "my results", *RUN]
    assert subprocess.run(submit, env=slurm, cwd=tmp_path).returncode == 1
    folder = tmp_path / "my results"
    shards = sorted(folder.glob("shard-*"))
    assert len(shards) == 4
    kcts("merge", *shards, "--out", folder, status=1)
    kcts("run", *RUN, "--out", tmp_path / "whole", status=1)
    assert verdicts(folder) == verdicts(tmp_path / "whole")
    assert {status for _, _, status, _ in verdicts(folder)} == {"pass", "fail"}
