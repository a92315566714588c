#include "emulator/amdgpu/dpp.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr int kRowLanes = 16;
constexpr int kNoLane = -1;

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
  if (name == "row_bcast") return by == 15 ? row - 1 : lane > 31 ? 31 : kNoLane;
  if (name == "row_share" || name == "row_newbcast") return row + by % kRowLanes;
  if (name == "row_xmask") return lane ^ by % kRowLanes;
  return std::nullopt;
}

struct Permutation {
  std::array<int8_t, kMostLanes> sources;
  Mask written;         // by the masks of rows and banks
  bool reads_zero;      // a lane with no source does; otherwise it is not written
  bool reads_inactive;  // RDNA's `fi`
  std::array<Source, 2> from;
  Slot to;
  int words;

  void operator()(Wavefront& wave) const {
    const Mask readable = reads_inactive ? wave.all_lanes : wave.active;
    Mask fed = 0;
    for (int lane = 0; lane < wave.lanes; ++lane)
      fed |= (sources[lane] == kNoLane ? 0 : readable >> sources[lane] & 1) << lane;
    for (int word = 0; word < words; ++word) {
      wave.require_landed(from[word].slot);
      const uint32_t* values = wave.lanes_of(from[word]);
      const Shadow& shadow = wave.shadows[from[word].slot];
      uint32_t* made = wave.row(to + word);
      for (int lane = 0; lane < wave.lanes; ++lane)
        made[lane] = (fed >> lane & 1) != 0 ? values[sources[lane]] : 0;
      Mask undefined = 0;
      for_each_lane(shadow.undefined == 0 ? 0 : fed, [&](int lane) {
        undefined |= (shadow.undefined >> sources[lane] & 1) << lane;
      });
      wave.shadows[to + word] = {undefined, 0, shadow.taint};
    }
    wave.active &= reads_zero ? written : written & fed;
  }
};

}  // namespace

Value permute_lanes(Decoder& decoder, Value value, bool is_wide) {
  const auto& modifiers = decoder.statement.modifiers;
  const auto pattern =
      std::ranges::find_if(modifiers, [](auto& each) { return source_of(each, 0).has_value(); });
  if (pattern == modifiers.end()) Decoder::not_modelled("its DPP pattern");
  decoder.take(pattern->name);
  const int words = is_wide ? 2 : 1;
  Permutation step{{},
                   0,
                   decoder.take("bound_ctrl") != nullptr || pattern->name == "dpp8",
                   decoder.take_number("fi") != 0,
                   {value.low, value.high},
                   decoder.temporary(words),
                   words};
  const int64_t rows = decoder.take_number("row_mask", 15);
  const int64_t banks = decoder.take_number("bank_mask", 15);
  for (int lane = 0; lane < kMostLanes; ++lane) {
    step.sources[lane] = static_cast<int8_t>(source_of(*pattern, lane).value_or(kNoLane));
    step.written |= static_cast<Mask>(rows >> lane / kRowLanes & banks >> lane % kRowLanes / 4 & 1)
                    << lane;
  }
  decoder.emit(step);
  return {{step.to}, is_wide ? Source{step.to + 1} : Source{}};
}

}  // namespace kcts::emu::amdgpu
