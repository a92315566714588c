"""Runs the libraries' kernels, and prints a digest of each result.

`--bugs` adds calls that race and overrun. recorded.txt has an H200's digests, for the code that the
releases in ci/requirements-peers.txt make. To record them again:

    PTXAS_OPTIONS=--fmad=false python3 tests/peers/exec_libraries > recorded.txt
"""

import contextlib
import hashlib
import sys

import torch
import triton


def take_first_configuration(autotune):
    """The order of a sum depends on the configuration, which a GPU would choose by its speed."""
    return lambda configs, *arguments, **options: autotune(configs[:1], *arguments, **options)


def main():
    triton.autotune = take_first_configuration(triton.autotune)
    import of_liger
    import of_torchao

    for call in of_torchao.SOUND + of_liger.SOUND:
        for name, tensor in call().items():
            data = tensor.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy()
            print(f"{call.__name__}.{name}", hashlib.sha256(data).hexdigest()[:16])
    for call in of_torchao.BUGGY if "--bugs" in sys.argv else []:
        with contextlib.suppress(RuntimeError):
            call()


main()
