#include <fmt/core.h>

#include <algorithm>

#include "device/probe/load.hpp"
#include "reference/numbers/rounding.hpp"
#include "runners/engine/probe/experiment.hpp"
#include "support/error.hpp"

namespace kcts::probe {
namespace {

void read_fp8(const Facts& facts, Findings& findings) {
  Architecture& arch = findings.arch;
  arch.fp8_mfma = facts.has_fp8_mfma != 0;
  if (facts.converts_fp8 == 0) return;
  const DType dtype =
      facts.converted[0] == encode(DType::e4m3fnuz, 1) ? DType::e4m3fnuz : DType::e4m3fn;
  if (facts.converted[0] != encode(dtype, 1)) {
    throw RunError(
        fmt::format("the hardware converts 1 to {:#x}, which is no e4m3", facts.converted[0]));
  }
  arch.fp8 = is_fnuz(dtype) ? "fnuz" : "ocp";
  arch.fp8_saturates = facts.converted[1] == format_of(dtype).largest_finite();
  findings.notes.push_back(fmt::format("converting {} to {} gives {} ({:#04x})",
                                       facts.to_convert[1], name_of(dtype),
                                       decode(dtype, facts.converted[1]), facts.converted[1]));
}

bool adds_pairs(uint32_t sums, DType dtype, Findings& findings) {
  const bool right =
      sums == (encode(dtype, kFactsThreads) | encode(dtype, 2 * kFactsThreads) << 16);
  if (!right && sums != 0) {
    findings.notes.push_back(
        fmt::format("packed atomic adds of {} are WRONG: {} of (1, 2) gave {:#010x}",
                    name_of(dtype), kFactsThreads, sums));
  }
  return right;
}

bool table_has_model(const std::string& name, Accumulator Architecture::* unit) {
  const Architectures built_in;
  if (!built_in.all().contains(name)) return false;
  const Accumulator& listed = built_in.find(name).*unit;
  return listed.known && !listed.adds_in_f32();
}

void measure_units(Device& device, const Facts& facts, Findings& findings) {
  Architecture& arch = findings.arch;
  const Experiment f16{.kernel = Kernel::f16_dot, .block = {arch.wave, 1, 1}};
  Experiment fp8{.kernel = Kernel::fp8_dot, .block = f16.block};
  // From sm_90 on, mma.sync widens FP8 to f16, save on sm_120; the unit has other instructions.
  const bool on_nvidia_gpu = facts.built_for != 0;
  const bool on_wgmma = on_nvidia_gpu && arch.name == "sm_90" && has_wgmma_kernel();
  if (on_wgmma) fp8 = {.kernel = Kernel::wgmma_dot, .block = {kWgmmaThreads, 1, 1}};
  const bool reaches_fp8 =
      facts.has_unit[0] != 0 &&
      (!on_nvidia_gpu || on_wgmma || arch.name == "sm_89" || arch.name.starts_with("sm_12"));

  const auto measure = [&](const char* key, bool reached, const Experiment& dots, DType dtype,
                           Accumulator Architecture::* unit) {
    if (!reached) {
      findings.notes.push_back(fmt::format("{}: the probe has no instruction for this unit", key));
      return;
    }
    arch.*unit = measure_unit(device, dots, dtype, findings);
    if (!(arch.*unit).known && table_has_model(arch.name, unit)) {
      findings.departures.push_back(
          fmt::format("{}'s {} does not give the bits of the built-in table's", arch.name, key));
    }
  };
  if (arch.fp8 != "none") {
    measure("accumulator.fp8", reaches_fp8, fp8, arch.fp8 == "fnuz" ? DType::e5m2fnuz : DType::e5m2,
            &Architecture::fp8_accumulator);
  }
  measure("accumulator.b16", facts.has_unit[1] != 0, f16, DType::f16,
          &Architecture::b16_accumulator);
}

}  // namespace

Findings measure(Device& device) {
  Findings findings;
  Architecture& arch = findings.arch;
  arch.name = device.arch.name;
  arch.vendor = device.arch.vendor;

  Facts facts{};
  facts.to_convert[0] = 1;
  facts.to_convert[1] = 1e6;
  facts.subnormal = 0x1p-140F;
  Experiment{.kernel = Kernel::facts, .block = {kFactsThreads, 1, 1}}.require_run(
      device, std::as_writable_bytes(std::span(&facts, 1)));
  // The probe's newest instructions came with sm_89 and sm_90.
  const int sm = facts.built_for == 0 ? 0 : std::stoi(arch.name.substr(3));
  if (sm >= 89 && static_cast<int>(facts.built_for) < std::min(sm, 90)) {
    throw RunError(
        fmt::format("the kernels were built for sm_{}, and lack the instructions of {}; add it to "
                    "CMAKE_CUDA_ARCHITECTURES",
                    facts.built_for, arch.name));
  }
  arch.wave = facts.lanes;
  if (facts.wmma != 0) arch.wmma = fmt::format("rdna{}", facts.wmma);
  read_fp8(facts, findings);
  arch.packed_atomic_f16 = adds_pairs(facts.pair_sums[0], DType::f16, findings);
  arch.packed_atomic_bf16 = adds_pairs(facts.pair_sums[1], DType::bf16, findings);
  arch.atomics_flush_subnormals = facts.atomic_sum == 0;
  findings.notes.push_back(
      fmt::format("f32 multiplication {} subnormals", facts.doubled == 0 ? "FLUSHES" : "keeps"));
  measure_units(device, facts, findings);
  measure_limits(device, findings);
  std::ranges::move(departures_of(arch), std::back_inserter(findings.departures));
  return findings;
}

}  // namespace kcts::probe
