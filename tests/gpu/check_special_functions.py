#!/usr/bin/env python3
"""Holds the emulator's special function unit to this GPU's, on all 2^32 inputs of each function."""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The instruction, and the emulator's result for x, or for the f64 whose high word is x's bits.
FUNCTIONS = {
    "rcp.approx.ftz.f32": "reciprocal(x)",
    "rsqrt.approx.ftz.f32": "reciprocal_root(x)",
    "sqrt.approx.ftz.f32": "root(x)",
    "ex2.approx.ftz.f32": "power_of_two(x)",
    "lg2.approx.ftz.f32": "logarithm(x)",
    "sin.approx.ftz.f32": "sine(x)",
    "cos.approx.ftz.f32": "cosine(x)",
    "rcp.approx.ftz.f64": "coarse_reciprocal(x)",
    "rsqrt.approx.ftz.f64": "coarse_reciprocal_root(x)",
}

CHECK = """
__global__ void measure{index}(uint32_t first, uint32_t* results) {{
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  {word} value = {word}(first + i) << {shift};
  asm("{instruction} %0, %0;" : "+{constraint}"(value));
  results[i] = value >> {shift};
}}
long wrong{index}() {{ return check("{instruction}", measure{index}, [](uint32_t bits) {{
  const auto x = std::bit_cast<{real}>({word}(bits) << {shift});
  return uint32_t(std::bit_cast<{word}>({model}) >> {shift});
}}); }}
"""

HEAD = r"""
#include <bit>
#include <cstdio>
#include <cstdlib>
#include "emulator/isa/nvidia_functions.hpp"
using namespace kcts::emu::nvidia;

long check(const char* name, void (*measure)(uint32_t, uint32_t*), uint32_t (*model)(uint32_t)) {
  constexpr uint32_t kChunk = 1 << 26;
  uint32_t* results;
  if (cudaMallocHost(&results, kChunk * sizeof(uint32_t)) != cudaSuccess) exit(2);
  long wrong = 0;
  for (uint64_t first = 0; first >> 32 == 0; first += kChunk) {
    measure<<<kChunk / 256, 256>>>(first, results);
    if (cudaDeviceSynchronize() != cudaSuccess) exit(2);
#pragma omp parallel for reduction(+ : wrong)
    for (uint32_t i = 0; i < kChunk; ++i) wrong += results[i] != model(first + i);
  }
  cudaFreeHost(results);
  printf("%s: %ld differ\n", name, wrong);
  return wrong;
}
"""


def program():
    single = {"real": "float", "word": "uint32_t", "shift": 0, "constraint": "r"}
    double = {"real": "double", "word": "uint64_t", "shift": 32, "constraint": "l"}
    checks = [
        CHECK.format(index=i, instruction=name, model=model, **double if "64" in name else single)
        for i, (name, model) in enumerate(FUNCTIONS.items())
    ]
    total = " + ".join(f"wrong{i}()" for i in range(len(checks)))
    return HEAD + "".join(checks) + f"int main() {{ return {total} != 0; }}"


with tempfile.TemporaryDirectory() as folder:
    Path(folder, "check.cu").write_text(program())
    model = ROOT / "emulator/isa/nvidia_functions.cpp"
    flags = ["-std=c++20", "-O2", "-arch=native", "-Xcompiler=-fopenmp", f"-I{ROOT}"]
    subprocess.run(["nvcc", *flags, "check.cu", model], cwd=folder, check=True)
    sys.exit(subprocess.run([f"{folder}/a.out"]).returncode)
