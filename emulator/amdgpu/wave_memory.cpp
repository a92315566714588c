#include "emulator/amdgpu/wave_memory.hpp"

#include <fmt/core.h>

#include <cstring>

#include "emulator/amdgpu/lane_masks.hpp"
#include "emulator/amdgpu/wavefront.hpp"
#include "emulator/machine/wording.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr size_t kWordBytes = 4;
constexpr size_t kMostScalarBytes = 64;

size_t words_in(size_t bytes) { return (bytes + kWordBytes - 1) / kWordBytes; }

std::byte* host_address(uint64_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

const char* verb_of(AccessKind kind) { return kind == AccessKind::read ? "read" : "write"; }

/// Calls `visit` with a value of an unsigned type of this size.
template <class Visit>
void with_word_type(size_t bytes, Visit visit) {
  bytes == 1 ? visit(uint8_t{}) : bytes == 2 ? visit(uint16_t{}) : visit(uint32_t{});
}

/// How many of these bytes come before the end of the allocation that has the first.
size_t bytes_inside(const WaveExecutor& executor, const std::byte* first, size_t bytes) {
  if (executor.observers.is_input(first, bytes)) return bytes;
  const Region* region = Region::at(first);
  if (region == nullptr || !region->holds(first, 1)) return 0;
  return std::min<size_t>(bytes, region->end - first);
}

}  // namespace

void WaveMemory::begin() {
  private_.forget();
  transfers_.clear();
}

Accessor WaveMemory::accessor(int lane) const {
  return {wave_.executor, wave_.thread(lane), wave_.pc};
}

void WaveMemory::locate(const Places& places, size_t bytes, Footprint& footprint) const {
  footprint.lanes = places.in_global | places.in_lds;
  footprint.in_lds = places.in_lds;
  footprint.bytes = bytes;
  if (places.in_global != 0)
    std::memcpy(footprint.places.data(), places.at.data(), wave_.lanes * sizeof(uint64_t));
  if (places.in_lds == 0) return;
  std::byte* lds = wave_.block.shared.address_of(0);
  for_each_lane(places.in_lds, [&](int lane) {
    const auto offset = static_cast<uint32_t>(places.at[lane]);
    if (offset >= SharedMemory::kWindowBytes) [[unlikely]] {
      wave_.fail(Kind::out_of_bounds,
                 fmt::format("{}-byte access to shared memory at byte {}", bytes,
                             static_cast<int32_t>(offset)),
                 lane);
    }
    footprint.places[lane] = lds + offset;
  });
}

void WaveMemory::require_landed(const Places& places, size_t bytes, AccessKind kind,
                                bool is_asynchronous) const {
  const SharedMemory& lds = wave_.block.shared;
  for_each_lane(lds.has_transfers() ? places.in_lds : 0, [&](int lane) {
    accessor(lane).require_landed(lds, places.at[lane], bytes, kind, is_asynchronous);
  });
}

void WaveMemory::require_private(const Places& places, size_t bytes, AccessKind kind) const {
  for_each_lane(places.in_private, [&](int lane) {
    const auto offset = static_cast<uint32_t>(places.at[lane]);
    if (offset + bytes <= wave_.private_bytes) return;
    wave_.fail(Kind::out_of_bounds,
               fmt::format("{}-byte {} of local memory at byte {}, which has {} bytes", bytes,
                           verb_of(kind), static_cast<int32_t>(offset), wave_.private_bytes),
               lane);
  });
}

void WaveMemory::require_aligned(const Places& places, size_t alignment) const {
  for_each_lane(places.lanes(), [&](int lane) {
    const uint64_t at = places.at[lane];
    if ((at & (alignment - 1)) == 0) return;
    if ((places.in_global >> lane & 1) == 0) {
      accessor(lane).fail_misaligned(
          (places.in_lds >> lane & 1) != 0 ? "shared memory" : "local memory", at, alignment);
    }
    wave_.machine.thread = wave_.thread(lane);
    BoundsCheck::fail_misaligned(wave_.machine, host_address(at), alignment, wave_.pc);
  });
}

// Loads.

void WaveMemory::load(const Traffic& traffic, const Places& places, size_t bytes, Slot to) {
  if (places.in_global != 0 && load_widened(traffic, places, bytes, to)) return;
  Footprint footprint;
  locate(places, bytes, footprint);
  require_landed(places, bytes, AccessKind::read);
  if (footprint.lanes != 0) wave_.model->load(traffic, footprint);
  for (size_t word = 0; word < words_in(bytes); ++word) {
    uint32_t* row = wave_.row(to + word);
    for_each_lane(wave_.active & ~places.lanes(), [&](int lane) { row[lane] = 0; });
    with_word_type(bytes, [&]<class Word>(Word value) {
      for_each_lane(footprint.lanes, [&](int lane) {
        std::memcpy(&value, footprint.places[lane] + word * kWordBytes, sizeof value);
        row[lane] = value;
      });
    });
  }
  Shadows shadows;
  if (places.in_lds != 0) note_lds_taints(places, bytes, shadows);
  if (places.in_private != 0) load_private(places, bytes, to, shadows);
  for (size_t word = 0; word < words_in(bytes); ++word)
    wave_.define(to + word, shadows[word].undefined, shadows[word].taint);
}

void WaveMemory::note_lds_taints(const Places& places, size_t bytes, Shadows& shadows) const {
  SharedMemory& lds = wave_.block.shared;
  const Taint* taints = lds.taints_at(0);
  for (size_t word = 0; word < words_in(bytes); ++word) {
    for_each_lane(places.in_lds, [&](int lane) {
      const uint32_t offset = places.at[lane] + word * kWordBytes;
      if (taints[offset] == 0) return;
      const Taint taint = taint_of_element(taints + offset, std::min(bytes, kWordBytes));
      shadows[word].note(
          lane, taint == kUnwrittenMemory ? accessor(lane).origin_in_shared(lds, offset) : taint);
    });
  }
}

void WaveMemory::load_private(const Places& places, size_t bytes, Slot to, Shadows& shadows) {
  require_private(places, bytes, AccessKind::read);
  const size_t count = std::min(bytes, kWordBytes);
  for (size_t word = 0; word < words_in(bytes); ++word) {
    uint32_t* row = wave_.row(to + word);
    Taint unwritten = 0;
    for_each_lane(places.in_private, [&](int lane) {
      const uint32_t offset = places.at[lane] + word * kWordBytes;
      std::array<std::byte, kWordBytes> value{};
      std::array<Taint, kWordBytes> taints{};
      if (count == kWordBytes && offset % kWordBytes == 0) {
        const Reached from = private_.at(lane, offset);
        std::memcpy(value.data(), from.bytes, kWordBytes);
        std::memcpy(taints.data(), from.taints, kWordBytes);
      } else {
        for (size_t i = 0; i < count; ++i) {
          const Reached from = private_.at(lane, offset + i);
          value[i] = *from.bytes;
          taints[i] = *from.taints;
        }
      }
      row[lane] = std::bit_cast<uint32_t>(value);
      const Taint taint = taint_of_element(taints.data(), count);
      if (taint == kUnwrittenMemory && unwritten == 0) unwritten = accessor(lane).origin_in_local();
      shadows[word].note(lane, taint == kUnwrittenMemory ? unwritten : taint);
    });
  }
}

/// Reads the first `inside` bytes. Returns the taint of the rest.
Taint WaveMemory::load_uniform(const Traffic& traffic, uint64_t address, size_t inside,
                               std::span<std::byte> to) {
  if (inside != 0) {
    Footprint footprint;
    footprint.lanes = Mask{1} << wave_.first_lane();
    footprint.bytes = inside;
    footprint.places[wave_.first_lane()] = host_address(address);
    wave_.model->load(traffic, footprint);
    std::memcpy(to.data(), host_address(address), inside);
  }
  std::ranges::fill(to.subspan(inside), kPoison);
  if (words_in(inside) == words_in(to.size())) return 0;
  return kDerived | wave_.executor.origins.at(wave_.pc, Kind::out_of_bounds, [&] {
    const std::byte* first = host_address(address);
    const Region* region = Region::at(first);
    if (region == nullptr) return std::string("it was read from outside device memory");
    return fmt::format("it comes from the {}, which has {} bytes",
                       describe(AccessKind::read, to.size(), *region, first),
                       region->end - region->first);
  });
}

// LLVM rounds a load up to a size that the chip has, and runs scalar loads that no lane needs. So
// words past the end of an allocation are reported only if they are used.
void WaveMemory::load_scalars(const Traffic& traffic, uint64_t address, size_t bytes,
                              std::span<ScalarRegister> to) {
  size_t inside = bytes == 0 ? 0 : bytes_inside(wave_.executor, host_address(address), bytes);
  if (inside == 0 && wave_.active != 0) inside = bytes;
  std::array<uint32_t, kMostScalarBytes / kWordBytes> words{};
  const Taint taint =
      load_uniform(traffic, address, inside, std::as_writable_bytes(std::span(words)).first(bytes));
  for (size_t i = 0; i < to.size(); ++i) {
    const bool is_past = i >= words_in(inside) && i < words_in(bytes);
    to[i] = {words[i], is_past ? ~0U : 0, to[i].pending, is_past ? taint : Taint{0}};
  }
}

// A uniform load may be a vector instruction too. One that LLVM has widened is aligned, and has
// less than doubled unless it is one word.
bool WaveMemory::load_widened(const Traffic& traffic, const Places& places, size_t bytes, Slot to) {
  const uint64_t address = places.at[std::countr_zero(places.in_global)];
  if (address != places.at[std::bit_width(places.in_global) - 1] || bytes < kWordBytes ||
      !std::has_single_bit(bytes) || address % std::min<size_t>(bytes, 8) != 0 ||
      places.in_global != wave_.active) {
    return false;
  }
  const size_t inside = bytes_inside(wave_.executor, host_address(address), bytes);
  if (inside == bytes || inside <= (bytes == kWordBytes ? 0 : bytes / 2)) return false;
  bool is_uniform = true;
  for_each_lane(places.in_global, [&](int lane) { is_uniform &= places.at[lane] == address; });
  if (!is_uniform) return false;
  std::array<uint32_t, 4> words{};
  const Taint taint =
      load_uniform(traffic, address, inside, std::as_writable_bytes(std::span(words)).first(bytes));
  for (size_t i = 0; i < words_in(bytes); ++i) {
    for_each_lane(wave_.active, [&](int lane) { wave_.row(to + i)[lane] = words[i]; });
    wave_.define(to + i, i < words_in(inside) ? 0 : wave_.active, taint);
  }
  return true;
}

// Stores and atomics.

void WaveMemory::store(const Traffic& traffic, const Places& places, size_t bytes, Slot from) {
  require_landed(places, bytes, AccessKind::write);
  store_landed(traffic, places, bytes, from);
  if (places.in_private != 0) store_private(places, bytes, from);
}

void WaveMemory::store_landed(const Traffic& traffic, const Places& places, size_t bytes,
                              Slot from) {
  Footprint footprint;
  locate(places, bytes, footprint);
  if (footprint.lanes == 0) return;
  const size_t words = words_in(bytes);
  Mask undefined = 0;
  for (size_t word = 0; word < words; ++word) undefined |= wave_.shadows[from + word].undefined;
  Taint* lds_taints = wave_.block.shared.taints_at(0);
  with_word_type(bytes, [&]<class Word>(Word /*type*/) {
    wave_.model->store(traffic, footprint, [&](int lane) {
      const bool is_in_lds = (places.in_lds >> lane & 1) != 0;
      for (size_t word = 0; word < words; ++word) {
        const uint32_t offset = places.at[lane] + word * kWordBytes;
        const Reached to{footprint.places[lane] + word * kWordBytes,
                         is_in_lds ? lds_taints + offset : nullptr};
        const auto value = static_cast<Word>(wave_.row(from + word)[lane]);
        if ((undefined >> lane & 1) != 0) [[unlikely]] {
          accessor(lane).put(to, &value, sizeof value, wave_.taint_of(from + word, lane));
          continue;
        }
        std::memcpy(to.bytes, &value, sizeof value);
        if (is_in_lds) std::memset(to.taints, 0, sizeof value);
      }
    });
  });
}

void WaveMemory::store_private(const Places& places, size_t bytes, Slot from) {
  require_private(places, bytes, AccessKind::write);
  const size_t count = std::min(bytes, kWordBytes);
  for (size_t word = 0; word < words_in(bytes); ++word) {
    for_each_lane(places.in_private, [&](int lane) {
      const uint32_t offset = places.at[lane] + word * kWordBytes;
      const uint32_t value = wave_.row(from + word)[lane];
      const Taint taint = wave_.taint_of(from + word, lane);
      if (count == kWordBytes && offset % kWordBytes == 0) {
        const Reached to = private_.at(lane, offset);
        std::memcpy(to.bytes, &value, kWordBytes);
        std::memset(to.taints, taint, kWordBytes);
        return;
      }
      for (size_t i = 0; i < count; ++i) {
        const Reached to = private_.at(lane, offset + i);
        *to.bytes = static_cast<std::byte>(value >> 8 * i);
        *to.taints = taint;
      }
    });
  }
}

void WaveMemory::begin_transfer(const Places& places, size_t bytes, Slot from) {
  require_landed(places, bytes, AccessKind::write, true);
  store_landed({AccessKind::write}, places, bytes, from);
  SharedMemory& lds = wave_.block.shared;
  std::vector<LaneTransfer>& begun = transfers_.emplace_back();
  for_each_lane(places.in_lds, [&](int lane) {
    const auto offset = static_cast<uint32_t>(places.at[lane]);
    begun.push_back({{&lds, offset, static_cast<uint32_t>(bytes), true, wave_.pc}, lane});
    lds.begin(begun.back().transfer);
  });
}

void WaveMemory::land_transfer() {
  for (const auto& [transfer, lane] : transfers_.front()) accessor(lane).complete(transfer);
  transfers_.erase(transfers_.begin());
}

void WaveMemory::update(const Traffic& traffic, const Places& places, size_t bytes,
                        const std::function<void(int lane, Reached target)>& apply) {
  require_aligned(places, bytes);
  Footprint footprint;
  locate(places, bytes, footprint);
  require_landed(places, bytes, traffic.kind);
  if (footprint.lanes != 0) {
    wave_.model->update(traffic, footprint, [&](int lane) {
      const bool is_in_lds = (places.in_lds >> lane & 1) != 0;
      apply(lane, {footprint.places[lane],
                   is_in_lds ? wave_.block.shared.taints_at(places.at[lane]) : nullptr});
    });
  }
  if (places.in_private != 0 && bytes > kWordBytes)
    wave_.not_modelled("a 64-bit atomic on local memory");
  require_private(places, bytes, traffic.kind);
  for_each_lane(places.in_private,
                [&](int lane) { apply(lane, private_.at(lane, places.at[lane])); });
}

Taint WaveMemory::taint_at(const Places& places, int lane, Reached target, size_t bytes) const {
  const Taint taint = target.taints == nullptr ? 0 : taint_of_element(target.taints, bytes);
  if (taint != kUnwrittenMemory) return taint;
  if ((places.in_lds >> lane & 1) == 0) return accessor(lane).origin_in_local();
  return accessor(lane).origin_in_shared(wave_.block.shared, places.at[lane]);
}

}  // namespace kcts::emu::amdgpu
