#!/usr/bin/env python3
"""Builds and runs the stand-alone programs of some cases of each op, on a real NVIDIA GPU.

    tests/gpu/check_programs.py KCTS [CASES_AN_OP] [OPTION...]

The suite's kernels are right, so each program must exit 0. The options go to `kcts replay`.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def said_by(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    return done.returncode, done.stdout + done.stderr


def choose_cases(kcts, count, folder):
    said_by(kcts, "run", "--target", "cuda:0", "--out", folder)
    passed = defaultdict(list)
    for line in (folder / "results.jsonl").read_text().splitlines()[1:]:
        record = json.loads(line)
        if record["status"] == "pass":
            passed[record["op"]].append(record["case"])
    chooser = random.Random(0)
    return [
        case for cases in passed.values() for case in chooser.sample(cases, min(count, len(cases)))
    ]


def trouble_with(kcts, case, options, folder):
    status, said = said_by(kcts, "replay", case, "--target", "cuda:0", "--dump", folder, *options)
    command = re.search(r"nvcc .*", said)
    if status != 0 or not command:
        return said
    status, said = said_by(*command[0].split(), cwd=folder)
    if status == 0:
        status, said = said_by("./reproduce", cwd=folder, timeout=60)
    return said if status != 0 else None


def main(kcts, count="2", *options):
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(os.cpu_count()) as pool:
        cases = choose_cases(kcts, int(count), Path(name))
        jobs = [
            pool.submit(trouble_with, kcts, case, options, f"{name}/{i}")
            for i, case in enumerate(cases)
        ]
        troubles = {
            case: job.result() for case, job in zip(cases, jobs, strict=True) if job.result()
        }
    for case, said in troubles.items():
        print(f"{case}\n{said[-600:]}")
    ops = {case.split(":")[0] for case in cases}
    print(
        f"{len(cases) - len(troubles)} of {len(cases)} programs of {len(ops)} ops built and passed"
    )
    return 1 if troubles or not cases else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
