"""Compiles generated kernels for a chip, and runs them on the emulator."""

import hashlib
import re
import subprocess
from dataclasses import dataclass

from amdgpu.driver import CLANG, Code, Runtime
from amdgpu.generated.kernels import PRELUDE, source_of
from amdgpu.generated.values import inputs
from ptx.driver import Driver

FLAGS = ["-std=c++20", "--cuda-device-only", "-nogpuinc", "-nogpulib", "-w"]
FLAGS += ["-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-fno-crash-diagnostics"]


@dataclass(frozen=True)
class Build:
    chip: str
    level: int

    def __str__(self):
        return f"{self.chip} -O{self.level}"

    @property
    def is_amd(self):
        return self.chip.startswith("gfx")

    def command(self):
        language = ["-xcuda", "-S", "--cuda-feature=+ptx80"]
        if self.is_amd:
            language = ["-xhip", "--no-gpu-bundle-output"]
            # The other way to combine a wave's atomics, which enables lanes that a branch left out.
            language += ["-mllvm", "-amdgpu-atomic-optimizer-strategy=DPP"] * (self.level == 3)
        return [CLANG, *language, f"--offload-arch={self.chip}", f"-O{self.level}", *FLAGS]

    def file_of(self, kernels, folder):
        made_from = f"{self.command()}{PRELUDE.read_text()}{source_of(kernels)}"
        key = hashlib.sha256(made_from.encode()).hexdigest()[:8]
        suffix = "co" if self.is_amd else "ptx"
        return folder / f"{kernels[0].name}.{self.chip}.O{self.level}.{key}.{suffix}"

    def errors(self, kernels, folder):
        """Compiles, unless `folder` has the result already. Gives what Clang said if it failed."""
        path = self.file_of(kernels, folder)
        source, log = path.with_suffix(".cu"), path.with_suffix(".log")
        if not log.exists():
            source.write_text(source_of(kernels))
            done = subprocess.run([*self.command(), source, "-o", path], capture_output=True)
            assert not re.search(rb"\.cuh?:\d+:\d+: error", done.stderr), done.stderr.decode()
            log.write_bytes(done.stderr if done.returncode else b"")
        return log.read_text()

    def compile(self, kernels, folder):
        """The code's file, and for each seed left out of it, how Clang's back end failed."""
        failures = {}
        while errors := self.errors(kernels, folder):
            if named := re.search(r"n function \S*?kernel(\d+)", errors):
                seed = int(named[1])
            else:
                seed = next(each.seed for each in kernels if self.errors([each], folder))
            failures[seed] = re.search(r"(?:Running pass(?=.* on function)|error:) (.*)", errors)[1]
            kernels = [each for each in kernels if each.seed != seed]
        return self.file_of(kernels, folder), failures


def emulate(chip, image, kernels):
    """For each kernel's seed, the bytes of its output, or a string that says what went wrong."""
    if chip.startswith("gfx"):
        code = Code(image, chip)
        run, driver = code.run, code.runtime
    else:
        driver = Driver.emulated(f"emu:{chip}")
        code = driver.load(image)

        def run(*arguments, kernel, **sizes):
            return Runtime(chip).observe(lambda: code.launch(kernel, *arguments, **sizes))

    outputs, given = {}, driver.upload(inputs())
    for kernel in kernels:
        arguments, output = kernel.arguments(given)
        outcome = run(*arguments, kernel=kernel.name, grid=kernel.grid, block=kernel.block)
        trouble = f"{' '.join(outcome.kinds)} {outcome.error} {outcome.evidence}".strip()
        outputs[kernel.seed] = trouble or output.tobytes()
    given.free()
    code.unload()
    return outputs
