#include "emulator/waves/shared_memory.hpp"

#include <utility>

namespace kcts::emu {
namespace {

constexpr uint32_t kWidestMember = 16;

}  // namespace

SharedMemory::SharedMemory(const SharedLayout& layout) {
  const auto add = [&](std::string name, uint32_t offset, size_t bytes) {
    if (!parts_.empty()) {
      Part& last = parts_.back();
      last.claim_end = (last.offset + last.region->bytes() + offset + 1) / 2;
    }
    auto region =
        std::make_unique<Region>(std::move(name), Region::Space::shared, bytes, 0, bytes, nullptr);
    region->is_sized_by_launch = true;
    parts_.push_back({offset, ~0U, std::move(region)});
  };
  for (const auto& [name, offset, bytes, is_the_systems] : layout.variables) {
    add("shared " + name, offset, bytes);
    parts_.back().region->may_race = is_the_systems;
  }
  // A variable with no gap after it is one region with the dynamic memory.
  if (parts_.empty() ||
      parts_.back().offset + parts_.back().region->bytes() != layout.dynamic_offset) {
    add("dynamic shared memory", layout.dynamic_offset, kWindowBytes);
    return;
  }
  const Part last = std::move(parts_.back());
  parts_.pop_back();
  add(last.region->name, last.offset, last.region->bytes() + kWindowBytes);
}

void SharedMemory::reset(size_t dynamic_bytes, bool is_in_cluster) {
  Part& dynamic = parts_.back();
  dynamic_bytes += dynamic.region->bytes() - kWindowBytes;
  dynamic.region->end = dynamic.region->first + dynamic_bytes;
  // Without dynamic memory, an overrun is the last variable's.
  if (parts_.size() > 1) {
    Part& last = parts_[parts_.size() - 2];
    last.claim_end =
        dynamic_bytes == 0 ? ~0U : (last.offset + last.region->bytes() + dynamic.offset + 1) / 2;
  }
  for (const Part& part : parts_) {
    std::fill(part.region->first, part.region->end, kPoison);
    part.region->space = is_in_cluster ? Region::Space::cluster : Region::Space::shared;
    if (is_in_cluster) part.region->forget_races();
  }
  taints_.assign(dynamic.offset + dynamic_bytes + kWidestMember, kUnwrittenMemory);
  for (const Part& part : parts_) {
    if (!part.region->may_race) break;
    std::fill(part.region->first, part.region->end, std::byte{0});
    std::fill_n(taints_at(part.offset), part.region->bytes(), 0);
  }
  if (std::exchange(transfers_, 0) != 0) flights_.clear();
}

int64_t SharedMemory::offset_of(const Taint* taint) const {
  const uintptr_t offset =
      reinterpret_cast<uintptr_t>(taint) - reinterpret_cast<uintptr_t>(taints_.data());
  return offset < taints_.size() ? static_cast<int64_t>(offset) : -1;
}

bool SharedMemory::is_beside_written(uint32_t offset) const {
  const auto first = taints_.begin() + offset / kWidestMember * kWidestMember;
  return std::count(first, first + kWidestMember, kUnwrittenMemory) != kWidestMember;
}

void SharedMemory::count(const Transfer& transfer, int change) {
  transfers_ += change;
  const size_t end = std::min<size_t>((transfer.offset + transfer.bytes + 3) / 4, flights_.size());
  for (size_t i = transfer.offset / 4; i < end; ++i) {
    (transfer.writes ? flights_[i].writes : flights_[i].reads) += change;
    if (change > 0) flights_[i].pc = transfer.pc;
  }
}

void SharedMemory::begin(const Transfer& transfer) {
  if (4 * flights_.size() < taints_.size()) flights_.resize(taints_.size() / 4 + 1);
  count(transfer, 1);
}

void SharedMemory::end(const Transfer& transfer) { count(transfer, -1); }

const void* SharedMemory::blocking(uint32_t offset, size_t bytes, bool writes,
                                   bool is_asynchronous) const {
  for (size_t i = offset / 4; 4 * i < offset + bytes; ++i) {
    if ((flights_[i].writes != 0 && !(writes && is_asynchronous)) ||
        (writes && flights_[i].reads != 0)) {
      return flights_[i].pc;
    }
  }
  return nullptr;
}

}  // namespace kcts::emu
