#include "emulator/amdgpu/dpp.hpp"

#include "emulator/machine/wide_vectors.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr int kRowLanes = 16;

/// The lane that `lane` reads, or kNoLane. Nothing if this modifier is no pattern.
std::optional<int> source_of(const Modifier& pattern, int lane) {
  const std::string& name = pattern.name;
  const auto number = [&](size_t i) {
    return i < pattern.values.size() ? static_cast<int>(pattern.values[i] & 63) : 0;
  };
  const int place = lane % kRowLanes;
  const int row = lane - place;
  const int by = number(0);
  if (name == "quad_perm") return lane / 4 * 4 + number(lane % 4) % 4;
  if (name == "dpp8") return lane / 8 * 8 + number(lane % 8) % 8;
  if (name == "row_shl") return place + by < kRowLanes ? lane + by : kNoLane;
  if (name == "row_shr") return place >= by ? lane - by : kNoLane;
  if (name == "row_ror") return row + ((place - by) & (kRowLanes - 1));
  if (name == "wave_shl") return lane + 1 < kMostLanes ? lane + 1 : kNoLane;
  if (name == "wave_shr") return lane - 1;
  if (name == "wave_rol") return (lane + 1) % kMostLanes;
  if (name == "wave_ror") return (lane + kMostLanes - 1) % kMostLanes;
  if (name == "row_mirror") return lane ^ 15;
  if (name == "row_half_mirror") return lane ^ 7;
  if (name == "row_bcast") return lane <= by ? lane : by == 15 ? row - 1 : 31;
  if (name == "row_share" || name == "row_newbcast") return row + by % kRowLanes;
  if (name == "row_xmask") return lane ^ by % kRowLanes;
  return std::nullopt;
}

/// A permutation of DPP, prepared for a wave whose lanes are all active and defined.
struct WholeWave {
  WholeWave(const Permutation& permutation, int lanes) {
    for (int lane = 0; lane < lanes; ++lane) {
      const auto source = static_cast<uint8_t>(permutation.sources[lane]);
      const bool is_fed = source < lanes;  // which kNoLane is not
      sources[lane] = is_fed ? source : 0;
      kept[lane] = is_fed ? ~0U : 0;
      unfed |= Mask{!is_fed} << lane;
    }
  }

  static void apply(const WholeWave* __restrict self, uint32_t* __restrict to,
                    const uint32_t* __restrict from) {
    for (int lane = 0; lane < kMostLanes; ++lane)
      to[lane] = from[self->sources[lane]] & self->kept[lane];
  }

  std::array<int32_t, kMostLanes> sources = {};
  std::array<uint32_t, kMostLanes> kept = {};
  Mask unfed = 0;
};

}  // namespace

Mask Permutation::apply(Wavefront& wave, Slot to, Source from) const {
  wave.require_landed(from.slot);
  const Mask readable = reads_inactive ? wave.all_lanes : wave.active;
  const uint32_t* values = wave.lanes_of(from);
  uint32_t* made = wave.row(to);
  Mask fed = 0;
  for (int lane = 0, count = wave.lanes; lane < count; ++lane) {
    const bool is_fed = sources[lane] != kNoLane && (readable >> sources[lane] & 1) != 0;
    made[lane] = is_fed ? values[sources[lane]] : 0;
    fed |= Mask{is_fed} << lane;
  }
  const Shadow& shadow = wave.shadows[from.slot];
  Mask undefined = 0;
  for_each_lane((shadow.undefined & readable) == 0 ? 0 : fed,
                [&](int lane) { undefined |= (shadow.undefined >> sources[lane] & 1) << lane; });
  wave.shadows[to] = {undefined, 0, shadow.taint};
  return reads_zero ? wave.active : wave.active & fed;
}

Value permute_lanes(Decoder& decoder, Value value, bool is_wide) {
  const auto& modifiers = decoder.statement.modifiers;
  const auto pattern =
      std::ranges::find_if(modifiers, [](auto& each) { return source_of(each, 0).has_value(); });
  if (pattern == modifiers.end()) Decoder::not_modelled("its DPP pattern");
  decoder.take(pattern->name);
  Permutation permutation = {
      .reads_zero = decoder.take("bound_ctrl") != nullptr || pattern->name == "dpp8",
      .reads_inactive = decoder.take_number("fi") != 0};
  const int64_t rows = decoder.take_number("row_mask", 15);
  const int64_t banks = decoder.take_number("bank_mask", 15);
  Mask written = 0;
  for (int lane = 0; lane < kMostLanes; ++lane) {
    permutation.sources[lane] = static_cast<int8_t>(source_of(*pattern, lane).value_or(kNoLane));
    written |= static_cast<Mask>(rows >> lane / kRowLanes & banks >> lane % kRowLanes / 4 & 1)
               << lane;
  }
  const Slot to = decoder.temporary(is_wide ? 2 : 1);
  decoder.emit([=, whole = WholeWave(permutation, decoder.lanes)](Wavefront& wave) {
    const Shadow& shadow = wave.shadows[value.low.slot];
    if (!is_wide && wave.active == wave.all_lanes && (shadow.undefined | shadow.pending) == 0) {
      in_wide_vectors<WholeWave::apply>(&whole, wave.row(to), wave.lanes_of(value.low));
      wave.shadows[to] = {};
      wave.active &= permutation.reads_zero ? written : written & ~whole.unfed;
      return;
    }
    if (is_wide) permutation.apply(wave, to + 1, value.high);
    wave.active = permutation.apply(wave, to, value.low) & written;
  });
  return {{to}, is_wide ? Source{to + 1} : Source{}};
}

}  // namespace kcts::emu::amdgpu
