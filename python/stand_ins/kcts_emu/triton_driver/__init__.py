"""Makes the emulated GPU the one that Triton compiles for and launches on."""

import sys
import warnings

import triton

RELEASES = ("3.6", "3.7", "3.8", "3.9")


def install() -> None:
    if ".".join(triton.__version__.split(".")[:2]) in RELEASES:
        _adapt()
        return
    try:
        _adapt()
        outlook = "It may work"
    except (ImportError, AttributeError, KeyError) as error:
        outlook = f"It will find no GPU ({error})"
    warnings.warn(
        f"kcts supports Triton {RELEASES[0]} to {RELEASES[-1]}, and this is "
        f"{triton.__version__}. {outlook}.",
        RuntimeWarning,
        stacklevel=1,
    )


def _adapt() -> None:
    from kcts_emu.triton_driver import cache, drivers, tuning

    if triton.knobs.runtime.interpret:
        print(
            "kcts: TRITON_INTERPRET is set, so Triton's interpreter runs the kernels, and the "
            "emulator checks none of them. Unset it to use the emulated GPU.",
            file=sys.stderr,
        )
    drivers.register()
    cache.key_by_path()
    tuning.take_one_configuration()
    tuning.benchmark_once()
