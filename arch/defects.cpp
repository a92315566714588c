#include "arch/defects.hpp"

namespace kcts {
namespace {

struct Entry {
  const char* name;
  const char* needs = "";
  bool (*has_it)(const Architecture&) = nullptr;
};

constexpr auto kDefects = std::to_array<Entry>({
    {"shuffle-wrong-past-lane-31", "a wave of 64",
     [](const Architecture& arch) { return arch.wave == 64; }},
    {"conversion-rounds-ties-away", "FP8",
     [](const Architecture& arch) { return arch.fp8 != "none"; }},
    {"packed-atomic-loses-high-half", "a packed atomic",
     [](const Architecture& arch) { return arch.packed_atomic_f16 || arch.packed_atomic_bf16; }},
    {"matrix-unit-swaps-two-lanes", "an FP8 MFMA or WMMA",
     [](const Architecture& arch) {
       return arch.fp8_mfma || (arch.wmma == "rdna4" && arch.fp8 != "none");
     }},
    {"barrier-lets-a-wave-through"},
    {"load-sometimes-flips-a-bit"},
    {"ballot-drops-the-last-lane"},
    {"shared-bit-stuck-past-32-kib", "more than 32 KiB of shared memory",
     [](const Architecture& arch) { return arch.shared_bytes > 32 << 10; }},
    {"atomic-add-drops-the-last-bit"},
    {"widening-flushes-subnormals", "FP8",
     [](const Architecture& arch) { return arch.fp8 != "none"; }},
    {"wide-store-loses-its-last-word"},
});

}  // namespace

std::vector<std::string> defect_names() {
  std::vector<std::string> names;
  names.reserve(kDefects.size());
  for (const Entry& entry : kDefects) names.emplace_back(entry.name);
  return names;
}

std::string lacking_for_defect(const Architecture& arch) {
  for (const Entry& entry : kDefects) {
    if (entry.name == arch.defect && entry.has_it != nullptr && !entry.has_it(arch))
      return entry.needs;
  }
  return "";
}

}  // namespace kcts
