#include "emulator/amdgpu/wave_memory.hpp"

#include <fmt/core.h>

#include <cstring>

#include "emulator/amdgpu/footprint_loops.hpp"
#include "emulator/amdgpu/wavefront.hpp"
#include "emulator/amdgpu/widened_loads.hpp"
#include "emulator/machine/wide_vectors.hpp"
#include "emulator/waves/host_address.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr size_t kMostScalarBytes = 64;

const char* verb_of(AccessKind kind) { return kind == AccessKind::read ? "read" : "write"; }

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
    in_wide_vectors<place_all>(footprint.places.data(), places.at.data(), ~uint64_t{0}, nullptr);
  if (places.in_lds == 0) return;
  std::byte* lds = wave_.block.shared.address_of(0);
  uint32_t bits = 0;
  const auto place = [&](int lane) {
    const auto offset = static_cast<uint32_t>(places.at[lane]);
    footprint.places[lane] = lds + offset;
    bits |= offset;
  };
  if (places.in_lds == ~Mask{0}) {
    bits =
        in_wide_vectors<place_all>(footprint.places.data(), places.at.data(), uint64_t{~0U}, lds);
  } else {
    for_each_lane(places.in_lds, place);
  }
  for_each_lane(bits < SharedMemory::kWindowBytes ? 0 : places.in_lds, [&](int lane) {
    const auto offset = static_cast<uint32_t>(places.at[lane]);
    if (offset < SharedMemory::kWindowBytes) return;
    wave_.fail(Kind::out_of_bounds,
               fmt::format("{}-byte access to shared memory at byte {}", bytes,
                           static_cast<int32_t>(offset)),
               lane);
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
  Footprint footprint;
  locate(places, bytes, footprint);
  if (footprint.lanes != 0) {
    footprint.bytes = bytes_before_widening(wave_, footprint);
    require_landed(places, footprint.bytes, AccessKind::read);
    wave_.model->load(traffic, footprint);
  }
  for (size_t word = 0; word < words_in(bytes); ++word) {
    uint32_t* row = wave_.row(to + word);
    for_each_lane(wave_.active & ~places.lanes(), [&](int lane) { row[lane] = 0; });
    with_word_type(bytes, [&]<class Word>(Word value) {
      for_lanes(footprint.lanes, [&](int lane) {
        std::memcpy(&value, footprint.places[lane] + word * kWordBytes, sizeof value);
        row[lane] = value;
      });
    });
  }
  Shadows shadows;
  if (places.in_lds != 0) note_lds_taints(places, bytes, shadows);
  for (size_t word = words_in(footprint.bytes); word < words_in(bytes); ++word) {
    const std::byte* first = footprint.places[std::countr_zero(footprint.lanes)];
    shadows[word] = {footprint.lanes, origin_past_end(wave_, first, bytes)};
  }
  if (places.in_private != 0) load_private(places, bytes, to, shadows);
  for (size_t word = 0; word < words_in(bytes); ++word)
    wave_.define(to + word, shadows[word].undefined, shadows[word].taint);
}

void WaveMemory::note_lds_taints(const Places& places, size_t bytes, Shadows& shadows) const {
  SharedMemory& lds = wave_.block.shared;
  const Taint* taints = lds.taints_at(0);
  for (size_t word = 0; word < words_in(bytes); ++word) {
    const auto offset_of = [&](int lane) -> uint32_t {
      return places.at[lane] + word * kWordBytes;
    };
    Taint any = 0;
    for_lanes(places.in_lds, [&](int lane) { any |= taints[offset_of(lane)]; });
    for_each_lane(any == 0 ? 0 : places.in_lds, [&](int lane) {
      const uint32_t offset = offset_of(lane);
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
      const Taint taint = private_.read(lane, offset, count, row[lane]);
      if (taint == kUnwrittenMemory && unwritten == 0) unwritten = accessor(lane).origin_in_local();
      shadows[word].note(lane, taint == kUnwrittenMemory ? unwritten : taint);
    });
  }
}

// LLVM widens scalar loads more freely, and runs those that no lane needs.
void WaveMemory::load_scalars(const Traffic& traffic, uint64_t address, size_t bytes,
                              std::span<ScalarRegister> to) {
  std::byte* first = host_address(address);
  size_t inside = bytes == 0 ? 0 : global_bytes_inside(wave_, first, bytes);
  if (inside == 0 && wave_.active != 0) inside = bytes;
  std::array<uint32_t, kMostScalarBytes / kWordBytes> words{};
  if (inside != 0) {
    Footprint footprint;
    footprint.lanes = Mask{1} << wave_.first_lane();
    footprint.bytes = inside;
    footprint.places[wave_.first_lane()] = first;
    wave_.model->load(traffic, footprint);
    std::memcpy(words.data(), first, inside);
  }
  std::fill_n(reinterpret_cast<std::byte*>(words.data()) + inside, bytes - inside, kPoison);
  for (size_t i = 0; i < to.size(); ++i) to[i] = {words[i], 0, to[i].pending};
  for (size_t i = words_in(inside); i < words_in(bytes); ++i) {
    to[i].undefined = ~0U;
    to[i].taint = origin_past_end(wave_, first, bytes);
  }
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
  undefined &= footprint.lanes;
  if (undefined == 0 && !traffic.is_marked && is_one_store(wave_, footprint, from)) {
    const Mask repeats = inner_lanes(footprint.lanes);
    footprint.lanes ^= repeats;
    footprint.in_lds &= footprint.lanes;
    wave_.machine.steps += std::popcount(repeats);
  }
  Taint* lds_taints = wave_.block.shared.taints_at(0);
  with_word_type(bytes, [&]<class Word>(Word /*type*/) {
    wave_.model->store(traffic, footprint, [&](Mask lanes) {
      if ((undefined & lanes) == 0)
        return put_defined<Word>(footprint, places, lanes, wave_.row(from), words, lds_taints);
      for_each_lane(lanes, [&](int lane) {
        const bool is_in_lds = (places.in_lds >> lane & 1) != 0;
        for (size_t word = 0; word < words; ++word) {
          const uint32_t offset = places.at[lane] + word * kWordBytes;
          const auto value = static_cast<Word>(wave_.row(from + word)[lane]);
          accessor(lane).put({footprint.places[lane] + word * kWordBytes,
                              is_in_lds ? lds_taints + offset : nullptr},
                             &value, sizeof value, wave_.taint_of(from + word, lane));
        }
      });
    });
  });
}

void WaveMemory::store_private(const Places& places, size_t bytes, Slot from) {
  require_private(places, bytes, AccessKind::write);
  const size_t count = std::min(bytes, kWordBytes);
  for (size_t word = 0; word < words_in(bytes); ++word) {
    for_each_lane(places.in_private, [&](int lane) {
      const uint32_t offset = places.at[lane] + word * kWordBytes;
      private_.write(lane, offset, count, wave_.row(from + word)[lane],
                     wave_.taint_of(from + word, lane));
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
