#include "runners/engine/target.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace kcts {

Traits traits_of(const Architecture& arch) {
  return {.wave = arch.wave,
          .fp8 = arch.fp8,
          .name = arch.name,
          .vendor = arch.vendor,
          .shared_bytes = arch.shared_bytes,
          .max_block_threads = arch.max_block_threads,
          .max_block = arch.max_block,
          .max_grid = arch.max_grid,
          .fp8_saturates = arch.fp8_saturates,
          .fp8_mfma = arch.fp8_mfma,
          .packed_atomic_f16 = arch.packed_atomic_f16,
          .packed_atomic_bf16 = arch.packed_atomic_bf16,
          .wmma = arch.wmma};
}

Architectures load_architectures(const std::vector<std::string>& files) {
  Architectures architectures;
  for (const std::string& file : files) architectures.add_file(file);
  return architectures;
}

std::vector<std::string> emulated_targets(const Architectures& architectures) {
  std::vector<std::string> names;
  for (const auto& [name, arch] : architectures.all()) {
    if (arch.vendor != "cpu") names.push_back("emu:" + name);
  }
  return names;
}

Target Target::parse(const std::string& text, const Architectures& architectures) {
  if (text == "cpu") return {"cpu", 0, "cpu"};
  const std::vector<std::string> parts = split(text, ':');
  if (parts.size() == 2 && (parts[0] == "cuda" || parts[0] == "hip")) {
    const int64_t index = parse_integer(parts[1], "the GPU's number in " + parts[0] + ":N");
    require(index >= 0 && index < 1024, "the GPU's number must be from 0 to 1023, not {}", index);
    return {parts[0], static_cast<int>(index), ""};
  }
  std::vector<std::string> known = emulated_targets(architectures);
  const bool emulated = text.starts_with("emu:");
  const std::string arch = architectures.canonical(text.substr(emulated ? 4 : 0));
  if (std::count(known.begin(), known.end(), "emu:" + arch) != 0) {
    if (emulated) return {"emu", 0, arch};
    refuse("unknown target '{}'; did you mean 'emu:{}'? A real GPU is cuda:N or hip:N",
           excerpt(text), arch);
  }
  known.insert(known.end(), {"cpu", "cuda:0", "hip:0"});
  refuse_unknown("target", text, known);
}

Target Target::named(const std::string& text) {
  return text.starts_with("emu:") ? Target{"emu", 0, text.substr(4)} : parse(text, Architectures());
}

std::string Target::text() const {
  if (kind == "cpu") return kind;
  return kind + ":" + (is_emulated() ? arch : std::to_string(index));
}

std::string Target::label() const { return text() + (is_emulated() ? " (emulated)" : ""); }

Capacity Target::capacity() const {
  if (kind == "cpu") return Capacity::cpu;
  return is_emulated() ? Capacity::emulator : Capacity::gpu;
}

}  // namespace kcts
