#include "emulator/machine/sampler.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "support/mix.hpp"

namespace kcts::emu {
namespace {

constexpr uint64_t kFewBlocks = 32;  // a grid of this many is run whole
constexpr uint64_t kRandomBlocks = 12;
// Costs are in steps. Making a page's contents takes about as long as this many.
constexpr uint64_t kPageCost = 1024;
constexpr uint64_t kLaunchBudget = uint64_t{1} << 22;
constexpr uint64_t kMostBlockSteps = uint64_t{1} << 27;
constexpr uint64_t kMostBlockPages = uint64_t{1} << 16;

/// Adds the regions that `bytes` could point at, and those that tables in them could.
void find_reachable(std::span<const std::byte> bytes, std::vector<Region*>& found) {
  for (size_t at = 0; at + sizeof(void*) <= bytes.size(); at += sizeof(void*)) {
    const std::byte* word = nullptr;
    std::memcpy(static_cast<void*>(&word), &bytes[at], sizeof word);
    const uintptr_t high_half = reinterpret_cast<uintptr_t>(word) >> 32;
    if (high_half == 0 || high_half >> 16 != 0) continue;  // no mapping has such an address
    Region* region = Region::at(word);
    if (region == nullptr || region->space != Region::Space::global) continue;
    if (std::count(found.begin(), found.end(), region) != 0) continue;
    found.push_back(region);
    if (!region->may_hold_pointers) continue;
    std::vector<std::byte> table(std::min<size_t>(region->end - region->first, size_t{1} << 26));
    region->read(region->first - region->start(), table);
    find_reachable(table, found);
  }
}

/// The byte offsets at which 32-bit byte or element offsets overflow, and the last byte.
std::vector<uint64_t> boundaries_of(const Region& region) {
  const auto size = static_cast<uint64_t>(region.end - region.first);
  std::vector<uint64_t> offsets;
  for (uint64_t limit = uint64_t{1} << 31; limit < size && limit <= uint64_t{1} << 35; limit *= 2) {
    offsets.push_back(limit);
  }
  if (!offsets.empty()) offsets.push_back(size - 1);
  return offsets;
}

}  // namespace

void Sampler::on_launch(Machine& machine) {
  const Dim3 grid = machine.launch.grid;
  blocks_ = uint64_t{grid.x} * grid.y * grid.z;
  issued_ = cost_ = lowest_ = 0;
  begun_.clear();
  sampling_ = incomplete_ = machine.may_sample && blocks_ > kFewBlocks;
  reachable_.clear();
  if (machine.stopped) return;

  const uint64_t key = mix(machine.seed, machine.launches);
  offset_ = mix(key, 0) % blocks_;
  stride_ = 1 + mix(key, 1) % blocks_;
  while (std::gcd(stride_, blocks_) != 1) ++stride_;

  if (!machine.may_sample) return;
  find_reachable({static_cast<const std::byte*>(machine.launch.args), machine.launch.args_bytes},
                 reachable_);
  if (!sampling_) return;
  // Blocks that are not run may overwrite whatever earlier launches left there.
  for (Region* region : reachable_) region->forget_writes();
  choose_landmarks(machine);
}

void Sampler::choose_landmarks(const Machine& machine) {
  const Dim3 grid = machine.launch.grid;
  seen_.clear();
  first_touches_.clear();
  queue_ = {0, 1, blocks_ - 1};
  const auto around = [&](__uint128_t block) {
    if (block > 0 && block < blocks_)
      queue_.insert(queue_.end(), {uint64_t(block), uint64_t(block) - 1});
  };
  for (const Region* region : reachable_) {
    for (const uint64_t offset : boundaries_of(*region)) {
      around(static_cast<__uint128_t>(offset) * blocks_ / (region->end - region->first));
    }
  }
  for (const int bits : {31, 32}) around((uint64_t{1} << bits) / machine.threads);
  for (const uint64_t unit : {uint64_t{1}, uint64_t{grid.x}, uint64_t{grid.x} * grid.y}) {
    around(static_cast<__uint128_t>(unit) * 65536);
    around(unit);            // the end of the first row or plane
    around(blocks_ - unit);  // the start of the last
  }
  for (uint64_t i = 0; i < kRandomBlocks; ++i) queue_.push_back(mix(offset_, i) % blocks_);
}

/// In a stride loop, the block that reaches a boundary follows from how far apart blocks start.
void Sampler::aim_at_boundaries() {
  for (const Region* region : reachable_) {
    const auto [first, second] = first_touches_[region];
    if (first == nullptr || second <= first) continue;
    for (const uint64_t offset : boundaries_of(*region)) {
      queue_.insert(queue_.begin() + 3, offset / static_cast<uint64_t>(second - first) % blocks_);
    }
  }
}

uint64_t Sampler::shuffled(uint64_t position) const {
  return static_cast<uint64_t>((static_cast<__uint128_t>(position) * stride_ + offset_) % blocks_);
}

void Sampler::on_pause(Machine& /*machine*/) {
  if (!begun_.empty()) return;
  begun_.resize(blocks_);
  for (uint64_t position = 0; position < issued_; ++position) begun_[shuffled(position)] = true;
}

std::optional<uint64_t> Sampler::next_block(Machine& machine) {
  if (issued_ > 0) cost_ += machine.steps + block_pages_ * kPageCost;
  block_pages_ = 0;
  if (!sampling_) {
    if (issued_ == blocks_) return std::nullopt;
    if (begun_.empty()) return shuffled(issued_++);
    while (begun_[lowest_]) ++lowest_;
    ++issued_;
    return lowest_++;
  }
  if (issued_ == 2) aim_at_boundaries();
  while (issued_ < queue_.size() &&
         (issued_ < 3 || cost_ < kLaunchBudget / (machine.is_brief ? 16 : 1))) {
    const uint64_t block = queue_[issued_++];
    if (seen_.insert(block).second) return block;
  }
  return std::nullopt;
}

void Sampler::on_page(Machine& machine, const Access& access) {
  ++block_pages_;
  Region* region = access.page->region;
  if (!machine.may_sample || region->is_on_chip()) return;
  if (std::count(reachable_.begin(), reachable_.end(), region) == 0) {
    reachable_.push_back(region);  // through a pointer that the scan could not see
    if (sampling_) region->forget_writes();
  }
}

void Sampler::note_first_touch(const Region& region, const std::byte* address) {
  const std::byte*& lowest = first_touches_[&region].at(issued_ - 1);
  if (lowest == nullptr || address < lowest) lowest = address;
}

void Sampler::track(const Machine& machine, Access access) {
  Page& page = *access.page;
  const Region& region = *page.region;
  if (access.kind == AccessKind::write) {
    page.written.insert(access.offset(), access.bytes);
  } else if (access.kind != AccessKind::read) {
    page.written.erase(access.offset(), access.bytes);  // it has several writers
  } else if (region.partial && !page.written.contains(access.offset(), access.bytes)) {
    give_up_block(machine);
  }
}

// The old value must be known, and blocks that were left out could have changed it.
void Sampler::on_result_steers(Machine& machine, const void* address) {
  if (machine.may_sample && Region::at(address)->partial) give_up_block(machine);
}

void Sampler::give_up_block(const Machine& machine) {
  incomplete_ = true;
  for (Region* region : reachable_) region->unjudgeable = !region->read_only;
  machine.abandon_block();
}

void Sampler::on_fence(Machine& /*machine*/, Semantics /*semantics*/) {
  // Blocks that hand data to each other may each overwrite the other's.
  for (Region* region : reachable_) region->unjudgeable |= sampling_ && !region->read_only;
}

void Sampler::on_yield(Machine& machine, const void* /*pc*/) {
  const uint64_t haste = machine.is_brief ? 1024 : 1;
  if (machine.may_sample &&
      (machine.steps > kMostBlockSteps / haste || block_pages_ > kMostBlockPages / haste)) {
    queue_.resize(std::min<size_t>(queue_.size(), 3));
    if (!sampling_) issued_ = blocks_;
    give_up_block(machine);
  }
}

void Sampler::on_launch_end(Machine& machine) {
  if (!incomplete_) return;
  machine.was_sampled = true;
  for (Region* region : reachable_) {
    region->partial |=
        !region->read_only && region->space == Region::Space::global && !region->is_variable;
    if (region->unjudgeable) region->forget_writes();
  }
}

}  // namespace kcts::emu
