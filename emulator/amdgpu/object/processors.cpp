#include "emulator/amdgpu/object/processors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "emulator/waves/compiled.hpp"
#include "support/text.hpp"

namespace kcts::emu::amdgpu {
namespace {

// The numbers are LLVM's EF_AMDGPU_MACH.
constexpr auto kProcessors = std::to_array<Processor>({
    {"gfx90a", 0x3F, Family::cdna2},
    {"gfx942", 0x4C, Family::cdna3, "gfx9-4-generic"},
    {"gfx950", 0x4F, Family::cdna4, "gfx9-4-generic"},
    {"gfx1100", 0x41, Family::rdna3, "gfx11-generic"},
    {"gfx1101", 0x46, Family::rdna3, "gfx11-generic"},
    {"gfx1102", 0x47, Family::rdna3, "gfx11-generic"},
    {"gfx1103", 0x44, Family::rdna3, "gfx11-generic"},
    {"gfx1150", 0x43, Family::rdna3, "gfx11-generic"},
    {"gfx1151", 0x4A, Family::rdna3, "gfx11-generic"},
    {"gfx1152", 0x55, Family::rdna3, "gfx11-generic"},
    {"gfx1153", 0x58, Family::rdna3, "gfx11-generic"},
    {"gfx1200", 0x48, Family::rdna4, "gfx12-generic"},
    {"gfx1201", 0x4E, Family::rdna4, "gfx12-generic"},
    {"gfx9-4-generic", 0x5F},
    {"gfx11-generic", 0x54},
    {"gfx12-generic", 0x59},
    // These are here only to be named.
    {"gfx803", 0x2A},
    {"gfx900", 0x2C},
    {"gfx906", 0x2F},
    {"gfx908", 0x30},
    {"gfx940", 0x40},
    {"gfx941", 0x4B},
    {"gfx1010", 0x33},
    {"gfx1030", 0x36},
    {"gfx1250", 0x49},
    {"gfx1251", 0x5A},
    {"gfx9-generic", 0x51},
    {"gfx10-3-generic", 0x53},
});

constexpr const char* kWhatRuns =
    "the emulator runs the machine code of gfx90a, gfx942, gfx950, gfx11 and gfx120x";

/// 0 if the chip cannot run it. Chips have ECC on. XNACK is off unless the user turns it on.
int fitness(std::string_view target, const Processor& chip) {
  const auto has = [&](const char* feature) { return target.find(feature) != std::string::npos; };
  const std::string_view name = target.substr(0, target.find(':'));
  if (name.empty() || (name != chip.name && name != chip.generic) || has(":sramecc-")) return 0;
  return 1 + (name == chip.name ? 1 : 0) + (has(":xnack+") ? 0 : 2);
}

/// Whether some emulated chip runs it.
bool is_emulated(std::string_view target) {
  target = target.substr(0, target.find(':'));
  return std::ranges::any_of(
      kProcessors, [&](const Processor& chip) { return chip.family && fitness(target, chip) > 0; });
}

}  // namespace

const Processor* processor_named(std::string_view name) {
  const auto* found = std::ranges::find(kProcessors, name, &Processor::name);
  return found == kProcessors.end() ? nullptr : found;
}

std::string target_of(uint32_t flags) {
  const auto* found = std::ranges::find(kProcessors, flags & 0xFF, &Processor::number);
  if (found == kProcessors.end()) return fmt::format("AMD's processor {:#x}", flags & 0xFF);
  const auto feature = [](const std::string& name, uint32_t setting) {
    return setting == 2 ? name + '-' : setting == 3 ? name + '+' : "";
  };
  return std::string(found->name) + feature(":sramecc", flags >> 10 & 3) +
         feature(":xnack", flags >> 8 & 3);
}

size_t choose_target(std::span<const std::string> targets, std::string_view chip,
                     const std::string& image) {
  const Processor* processor = processor_named(chip);
  if (processor == nullptr || !processor->family) {
    throw NoCodeForChip(
        fmt::format("{} is compiled code, and only the source emulator runs kernels as {}: {}",
                    image, chip, kWhatRuns));
  }
  const auto fit = [&](const std::string& target) { return fitness(target, *processor); };
  const auto best = std::ranges::max_element(targets, {}, fit);
  if (best != targets.end() && fit(*best) > 0) return best - targets.begin();

  const std::string has = excerpt(join({targets.begin(), targets.end()}, ", "));
  std::string why = fmt::format(
      "{0} has no code for {1}{2}{3}. To add it, give hipcc or Clang "
      "--offload-arch={1}",
      image, chip, has.empty() ? "" : ", only for ", has);
  if (!has.empty() && std::ranges::none_of(targets, is_emulated))
    why += fmt::format(". Only the source emulator runs kernels for {}: {}", has, kWhatRuns);
  throw NoCodeForChip(why);
}

}  // namespace kcts::emu::amdgpu
