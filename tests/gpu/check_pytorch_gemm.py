"""Has `kcts check` judge PyTorch's _scaled_grouped_mm. Needs a Hopper GPU, PyTorch and safetensors.

    python tests/gpu/check_pytorch_gemm.py build/kcts

Each output must pass in its own mode. The fast output for positive operands must fail as precise.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from safetensors.torch import save_file

GROUPS, M, N, K = 16, 128, 2048, 5120


def save(path, tensors):
    save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, path)


def main(kcts, folder):
    torch.manual_seed(0)
    torch.set_default_device("cuda")
    for fill, draw in [("normal", torch.randn), ("positive", torch.rand)]:
        inputs = {
            "a": draw(GROUPS * M, K).to(torch.float8_e4m3fn),
            "b": draw(GROUPS, N, K).to(torch.float8_e4m3fn).transpose(1, 2),
            "scale_a": torch.rand(GROUPS * M) + 0.5,
            "scale_b": torch.rand(GROUPS, N) + 0.5,
            "offsets": torch.arange(1, GROUPS + 1, dtype=torch.int32) * M,
        }
        save(folder / "in", inputs)
        trials = [("precise", "precise", 0), ("fast", "fast", 0)]
        if fill == "positive":
            trials.append(("fast", "precise", 1))
        for computed, judged, status in trials:
            out = torch._scaled_grouped_mm(
                *inputs.values(), out_dtype=torch.bfloat16, use_fast_accum=computed == "fast"
            )
            save(folder / "got", {"out": out})
            print(f"{fill} operands, computed {computed}, judged {judged}:", flush=True)
            files = ["--in", folder / "in", "--got", folder / "got", "--arch", "sm_90"]
            command = [kcts, "check", "scaled_grouped_mm", f"accumulate={judged}", *files]
            assert subprocess.run(command).returncode == status


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
