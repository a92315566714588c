#include "emulator/amdgpu/instructions/memory_operands.hpp"

#include <fmt/core.h>

#include "emulator/amdgpu/addresses.hpp"
#include "emulator/amdgpu/instructions/buffer_resource.hpp"
#include "emulator/amdgpu/lane_masks.hpp"
#include "emulator/machine/wide_vectors.hpp"
#include "emulator/waves/host_address.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr const char* kUse = "is an address";
constexpr uint64_t kUpperWord = ~uint64_t{0} << 32;

ScalarOperand first_half_of_resource(const Operand& resource) {
  if (resource.form != Operand::Form::scalar || resource.count != 4 ||
      resource.first + resource.count > kNamedScalars) {
    Decoder::not_modelled("its buffer resource");
  }
  return {resource.first, true};
}

/// With no lane active, it may be anything.
uint64_t read_term(Wavefront& wave, ScalarOperand term) {
  return wave.active != 0 ? wave.read_defined(term, kUse) : wave.read(term).bits;
}

std::array<uint32_t, 4> read_resource(Wavefront& wave, ScalarOperand first_half) {
  return std::bit_cast<std::array<uint32_t, 4>>(
      std::array{read_term(wave, first_half), read_term(wave, {first_half.first + 2, true})});
}

void report_stray(const Wavefront& wave, uint64_t base, uint32_t offset, size_t bytes, int lane) {
  if (wave.machine.findings.has(Kind::out_of_bounds)) return;
  const std::byte* pointer = host_address(base);
  const Region* region = Region::at(pointer);
  wave.report(
      Kind::out_of_bounds,
      fmt::format("{}-byte buffer access at offset {} from {}: the offset is negative or has "
                  "overflowed 32 bits, so the chip reads 0 or drops the write",
                  bytes, static_cast<int32_t>(offset),
                  region == nullptr
                      ? "a pointer outside device memory"
                      : fmt::format("byte {} of {}", pointer - region->first, region->name)),
      lane);
}

void set_lanes(Places& places, Mask in_global, Mask in_lds, Mask in_private) {
  places.in_global = in_global;
  places.in_lds = in_lds;
  places.in_private = in_private;
}

/// The offsets' sums wrap in 32 bits.
void add_offsets(uint64_t* __restrict at, uint64_t start, const uint32_t* __restrict offsets,
                 uint32_t addend) {
  for (int lane = 0; lane < kMostLanes; ++lane) at[lane] = start + (offsets[lane] + addend);
}

/// The lanes whose `bytes` end within `limit`.
Mask lanes_within(const uint32_t* offsets, uint32_t addend, size_t bytes, uint64_t limit) {
  if (limit < bytes) return 0;
  const auto last = static_cast<uint32_t>(std::min<uint64_t>(limit - bytes, ~0U));
  Row fits;  // NOLINT(*-member-init): filled below
  for (int lane = 0; lane < kMostLanes; ++lane)
    fits.lanes[lane] = offsets[lane] + addend <= last ? 1 : 0;
  return gather_mask(fits.lanes.data());
}

uint32_t largest_offset(const uint32_t* offsets, uint32_t addend) {
  uint32_t largest = 0;
  for (int lane = 0; lane < kMostLanes; ++lane) largest = std::max(largest, offsets[lane] + addend);
  return largest;
}

/// All lanes at once. Fails if one may be a stray, or has only its first words in range.
bool place_plainly(Places& places, Mask lanes, const BufferResource& buffer,
                   const uint32_t* offsets, uint32_t addend, size_t bytes) {
  const uint32_t largest = in_wide_vectors<largest_offset>(offsets, addend);
  if (buffer.is_stray(largest)) return false;
  const auto within = [&](size_t count) {
    return lanes & in_wide_vectors<lanes_within>(offsets, addend, count, buffer.plain_bytes());
  };
  const Mask inside = largest + bytes <= buffer.plain_bytes() ? lanes : within(bytes);
  if (inside != lanes && bytes > 4 && within(4) != inside) return false;
  set_lanes(places, inside, 0, 0);
  in_wide_vectors<add_offsets>(places.at.data(), buffer.address(0, 0, 0), offsets, addend);
  return true;
}

}  // namespace

void place_in_lds(Places& places, Mask lanes, uint32_t first, uint32_t stride) {
  set_lanes(places, 0, lanes, 0);
  for (uint32_t lane = 0; lane < kMostLanes; ++lane) places.at[lane] = first + lane * stride;
}

Slot data_rows(Decoder& d, const Operand& data, int words) {
  if (data.form != Operand::Form::scalar) return Decoder::rows(data, words);
  const Slot first = d.source(data).slot;
  for (int word = 1; word < words; ++word) d.source(data, Type::u32, word);
  return first;
}

Address::Address(Decoder& d, Mnemonic& name, Segment of, size_t vector, size_t bytes)
    : segment(of),
      offset(d.take_number("offset")),
      adds_lane(name.take("addtid")),
      bytes_(bytes),
      is_narrowed_(d.statement.flaw == Flaw::narrow_address),
      zeros_(d.constant_row(0).constant) {
  const size_t last = d.operand_count() - 1;
  switch (segment) {
    case Segment::scalar:
    case Segment::scalar_buffer:
      base_ = segment == Segment::scalar ? d.scalar_source(d.operand(1), Type::u64)
                                         : first_half_of_resource(d.operand(1));
      if (d.operand(2).form == Operand::Form::scalar) {
        displacement_ = d.scalar_source(d.operand(2), Type::u32);
      } else {
        offset += d.operand(2).value;
      }
      return;
    case Segment::lds:
      take_lds_offsets(d, name);
      vector_words_ = adds_lane ? 0 : 1;
      break;
    case Segment::global:
      base_ = d.scalar_source(d.operand(last), Type::u64);
      vector_words_ = adds_lane ? 0 : base_.first < 0 ? 2 : 1;
      break;
    case Segment::flat:
      vector_words_ = 2;
      break;
    case Segment::scratch:
      displacement_ = d.scalar_source(d.operand(last), Type::u32);
      vector_words_ = d.operand(vector).form == Operand::Form::none ? 0 : 1;
      break;
    case Segment::buffer:
      base_ = first_half_of_resource(d.operand(last - 1));
      displacement_ = d.scalar_source(d.operand(last), Type::u32);
      is_indexed_ = d.take("idxen") != nullptr;
      has_lane_offset_ = d.take("offen") != nullptr;
      vector_words_ = static_cast<int>(is_indexed_) + static_cast<int>(has_lane_offset_);
      break;
  }
  if (vector_words_ != 0) vector_ = Decoder::rows(d.operand(vector), vector_words_);
}

void Address::take_lds_offsets(Decoder& d, Mnemonic& name) {
  if (!name.take("2addr")) return;
  const auto unit = static_cast<int64_t>(name.take("stride64") ? 64 * bytes_ : bytes_);
  addresses = 2;
  offset = unit * d.take_number("offset0");
  second_offset_ = unit * d.take_number("offset1");
}

void Address::resolve(Wavefront& wave, Parts& parts, bool is_atomic) const {
  for (int word = 0; word < vector_words_; ++word) wave.require_defined(vector_ + word, kUse);
  parts.count = addresses;
  parts.bytes = bytes_;
  Places& places = parts.places[0];
  switch (segment) {
    case Segment::scalar:
    case Segment::scalar_buffer: {
      const auto [address, in_range] = resolve_scalar(wave);
      if (!is_atomic && in_range != 0) parts.bytes = in_range;
      set_lanes(places, in_range == parts.bytes ? Mask{1} << wave.first_lane() : 0, 0, 0);
      return places.at.fill(address);
    }
    case Segment::lds:
      return resolve_lds(wave, parts);
    case Segment::global:
      return resolve_global(wave, places);
    case Segment::flat:
      return resolve_flat(wave, places);
    case Segment::scratch:
      set_lanes(places, 0, 0, wave.active);
      return add_words(wave, places, read_term(wave, displacement_) + offset);
    case Segment::buffer:
      return resolve_buffer(wave, parts, is_atomic);
  }
}

std::pair<uint64_t, size_t> Address::resolve_scalar(Wavefront& wave) const {
  // The low bits of each term are ignored.
  const uint64_t kept = ~(std::min<uint64_t>(bytes_, 4) - 1);
  const uint64_t displacement = read_term(wave, displacement_);
  const uint64_t distance = (displacement & kept) + (offset & kept);
  if (segment == Segment::scalar) {
    const uint64_t base = read_term(wave, base_);
    if (((base + displacement + offset) & ~kept) != 0 && wave.active != 0) {
      wave.report(Kind::misaligned,
                  fmt::format("a scalar access needs {}-byte alignment; the chip drops the "
                              "address's low bits, and so reaches other bytes",
                              ~kept + 1),
                  wave.first_lane());
    }
    return {(base & kept) + distance, bytes_};
  }
  const BufferResource buffer(wave.family, read_resource(wave, base_), 0, false);
  const uint64_t size = buffer.scalar_bytes & kept;
  return {(buffer.base & kept) + distance, std::min(bytes_, size - std::min(size, distance))};
}

/// The sum wraps in 32 bits.
void Address::add_words(const Wavefront& wave, Places& places, uint32_t addend) const {
  const uint32_t* words = vector_words_ == 0 ? zeros_ : wave.row(vector_);
  in_wide_vectors<add_offsets>(places.at.data(), uint64_t{0}, words, addend);
}

void Address::resolve_lds(Wavefront& wave, Parts& parts) const {
  if (adds_lane) {
    const uint32_t first = read_term(wave, {kM0}) & 0xFFFF;
    return place_in_lds(parts.places[0], wave.active, first + offset, 4);
  }
  for (size_t part = 0; part < addresses; ++part) {
    set_lanes(parts.places[part], 0, wave.active, 0);
    add_words(wave, parts.places[part], part == 0 ? offset : second_offset_);
  }
}

void Address::resolve_global(Wavefront& wave, Places& places) const {
  set_lanes(places, wave.active, 0, 0);
  const uint64_t base = offset + read_term(wave, base_);
  if (adds_lane) {
    for (int lane = 0; lane < kMostLanes; ++lane) places.at[lane] = base + 4 * lane;
    return;
  }
  const uint32_t* low = wave.row(vector_);
  const uint32_t* high = vector_words_ == 2 ? wave.row(vector_ + 1) : zeros_;
  for (int lane = 0; lane < kMostLanes; ++lane)
    places.at[lane] = base + (uint64_t{high[lane]} << 32 | low[lane]);
  for_each_lane(is_narrowed_ ? wave.active : 0,
                [&](int lane) { places.at[lane] = narrowed_address(places.at[lane]); });
}

// The aperture is chosen before the offset is added.
void Address::resolve_flat(Wavefront& wave, Places& places) const {
  resolve_global(wave, places);
  const uint32_t* high = wave.row(vector_ + 1);
  for_each_lane(wave.active, [&](int lane) {
    places.in_lds |= Mask{high[lane] == kSharedAperture >> 32} << lane;
    places.in_private |= Mask{high[lane] == kPrivateAperture >> 32} << lane;
  });
  places.in_global &= ~(places.in_lds | places.in_private);
}

void Address::resolve_buffer(Wavefront& wave, Parts& parts, bool is_atomic) const {
  const uint32_t scalar_offset = read_term(wave, displacement_);
  const BufferResource buffer(wave.family, read_resource(wave, base_), scalar_offset, is_indexed_);
  if ((buffer.base & kUpperWord) == kPrivateBufferBase) {
    // Scalar offsets count the bytes of the whole wave.
    if (is_indexed_) wave.not_modelled("an indexed access to the private buffer");
    set_lanes(parts.places[0], 0, 0, wave.active);
    const auto start = static_cast<int32_t>(buffer.base + scalar_offset);
    return add_words(wave, parts.places[0], start / wave.lanes + offset);
  }
  const uint32_t* indices = is_indexed_ ? wave.row(vector_) : zeros_;
  const uint32_t* offsets = has_lane_offset_ ? wave.row(vector_ + vector_words_ - 1) : zeros_;
  if (!is_indexed_ && buffer.is_plain() &&
      place_plainly(parts.places[0], wave.active, buffer, offsets, static_cast<uint32_t>(offset),
                    bytes_)) {
    return;
  }
  bool is_clipped = false;  // some lane has only its first words in range
  const auto place = [&](Places& places, uint32_t skipped) {
    set_lanes(places, 0, 0, 0);
    for_each_lane(wave.active, [&](int lane) {
      const uint64_t at = static_cast<uint32_t>(offsets[lane] + offset) + uint64_t{skipped};
      if (buffer.holds(lane, indices[lane], at + parts.bytes)) {
        places.in_global |= Mask{1} << lane;
        places.at[lane] = buffer.address(lane, indices[lane], at);
      } else {
        is_clipped |= buffer.holds(lane, indices[lane], at + 4);
        if (buffer.is_stray(at)) report_stray(wave, buffer.base, at, parts.bytes, lane);
      }
    });
  };
  place(parts.places[0], 0);
  if (is_atomic || bytes_ <= 4 || !(is_clipped || buffer.is_swizzled())) return;
  parts.count = bytes_ / 4;
  parts.bytes = 4;
  for (size_t word = 0; word < parts.count; ++word) place(parts.places[word], 4 * word);
}

void Address::move_block(Wavefront& wave, Landing landing,
                         const std::function<void(const Places& places, int word)>& visit) const {
  const uint64_t chosen = wave.read_defined({kM0}, "chooses registers");
  Parts parts;
  resolve(wave, parts);
  for (int word = 0; word < kBlockWords; ++word) {
    if ((chosen >> word & 1) != 0) visit(parts.places[0], word);
    for (uint64_t& at : parts.places[0].at) at += 4;
  }
  issue(wave, parts, landing);
}

void Address::issue(Wavefront& wave, const Parts& parts, Landing landing) const {
  if (is_scalar()) return wave.waits.issue(Queue::scalar, landing);
  if (segment == Segment::lds) return wave.waits.issue(Queue::lds, landing);
  const Queue queue = landing.count == 0 ? Queue::stores : Queue::loads;
  if (segment != Segment::flat) return wave.waits.issue(queue, landing);
  // It is in both counts, but a compiler that knows where it goes waits for only one.
  const Places& places = parts.places[0];
  wave.waits.issue(queue, places.lanes() == places.in_lds ? Landing{} : landing);
  wave.waits.issue(Queue::lds, places.in_lds == 0 ? Landing{} : landing);
}

}  // namespace kcts::emu::amdgpu
