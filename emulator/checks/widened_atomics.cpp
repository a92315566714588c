#include "emulator/checks/widened_atomics.hpp"

#include <fmt/core.h>

#include <utility>

#include "emulator/checks/bounds.hpp"
#include "emulator/machine/wording.hpp"

namespace kcts::emu {

std::span<std::byte> WidenedAtomics::part_inside(std::byte* word) {
  const Region* region = Region::at(word);
  if (region == nullptr || region->is_freed) return {word, kWordBytes};
  std::byte* first = std::max(word, region->first);
  std::byte* end = std::min(word + kWordBytes, region->end);
  return first < end ? std::span(first, end) : std::span(word, kWordBytes);
}

void WidenedAtomics::begin(const Access& word, std::span<std::byte> inside) {
  if (std::exchange(last_instruction_, word.pc) != word.pc) instructions_.insert(word.pc);
  if (word.kind == AccessKind::read) return;
  update_ = {word, inside, {}};
  std::copy_n(word.address, kWordBytes, update_->before.begin());
}

void WidenedAtomics::finish(Machine& machine) {
  if (!update_) return;
  const auto [word, inside, before] = *update_;
  update_.reset();
  const auto address = reinterpret_cast<uintptr_t>(word.address);
  ByteSet& changed = changed_[address / kPageBytes];
  for (size_t i = 0; i < kWordBytes; ++i) {
    const std::byte* byte = word.address + i;
    if (*byte == before[i]) continue;
    if (byte < inside.data() || byte >= inside.data() + inside.size()) {
      std::ranges::copy(before, word.address);
      BoundsCheck::locate(machine, word);  // which fails
    }
    changed.insert(address % kPageBytes + i, 1);
  }
  if (inside.size() == kWordBytes || machine.findings.has(Kind::widened_atomic)) return;
  const Region& region = *Region::at(inside.data());
  machine.findings.add(
      Kind::widened_atomic,
      fmt::format("{}, which has {} bytes; it keeps the bytes outside as they were",
                  describe(word.kind, kWordBytes, region, word.address), region.end - region.first),
      machine.place(word.pc));
}

bool WidenedAtomics::has_changed(std::span<const std::byte> bytes) const {
  const auto address = reinterpret_cast<uintptr_t>(bytes.data());
  const auto page = changed_.find(address / kPageBytes);
  for (size_t i = 0; page != changed_.end() && i < bytes.size(); ++i) {
    if (page->second.contains(address % kPageBytes + i, 1)) return true;
  }
  return false;
}

}  // namespace kcts::emu
