"""What a GPU gave for each probe of how threads move data and work together, as a digest."""

import multiprocessing
from pathlib import Path

from ptx.driver import Driver
from ptx.scalar.recording import digest
from ptx.threads import atomics, barriers, collectives, control, copies, moves, tensors

DIGESTS = Path(__file__).with_name("recorded.txt")
FAMILIES = [moves, atomics, collectives, control, barriers, copies, tensors]


def all_probes():
    return [probe for family in FAMILIES for probe in family.probes()]


def lines_of(probes):
    driver = Driver.real()
    return "".join(f"{digest(probe.run(driver))} {probe.name}\n" for probe in probes)


def record():
    """Several processes share the work, most of which is the driver's compiling."""
    probes = all_probes()
    with multiprocessing.Pool(8) as pool:
        lines = pool.map(lines_of, [probes[i : i + 50] for i in range(0, len(probes), 50)])
    heading = f"# Written by tests/gpu/record_threads.py on an {Driver.real().name()}.\n"
    DIGESTS.write_text(heading + "".join(lines))
