"""Random operators draw from a CPU generator, whose seed comes from the state of CUDA's."""

import contextlib
import hashlib
from collections.abc import Iterator

import torch

_PHILOX_STEP = 4  # an offset must be a multiple of this


def next_seed(generator: torch.Generator | None) -> int:
    if generator is None:
        torch.cuda.init()
        generator = torch.cuda.default_generators[0]
    if generator.device.type != "cuda":
        found = generator.device.type
        raise RuntimeError(f"Expected a 'cuda' device type for generator but found '{found}'")
    offset = generator.get_offset()
    generator.set_offset(offset + _PHILOX_STEP)
    state = f"{generator.initial_seed()} {offset}".encode()
    return int.from_bytes(hashlib.blake2b(state, digest_size=7).digest(), "little")


def host_generator(generator: torch.Generator | None) -> torch.Generator:
    return torch.Generator().manual_seed(next_seed(generator))


@contextlib.contextmanager
def cpu_seeded_from_cuda() -> Iterator[None]:
    """For operators that take no generator. The program's own CPU numbers stay as they were."""
    state = torch.default_generator.get_state()
    torch.default_generator.manual_seed(next_seed(None))
    try:
        yield
    finally:
        torch.default_generator.set_state(state)
