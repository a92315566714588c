#include "emulator/amdgpu/loop_formats.hpp"

#include "emulator/amdgpu/floats.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr uint32_t kRoundingOfF32 = 0x03;
constexpr uint32_t kFlushOfF32Sources = 0x10;
constexpr uint32_t kFlushOfF32Results = 0x20;

/// f16 and f64 have their fields two bits above f32's.
uint32_t field_for(Type type, uint32_t of_f32) {
  return type == Type::f32 ? of_f32 : type == Type::f16 || type == Type::f64 ? of_f32 << 2 : 0;
}

bool is_cleared(Mode mode, uint32_t field) { return (~mode.bits & field) != 0; }

const LaneLoop kFlushF16 =
    all_lanes([](uint32_t bits) { return (bits & 0x7C00) == 0 ? bits & 0x8000 : bits; });
const LaneLoop kFlushF32 = all_lanes([](float value) { return flushed(value); });
const LaneLoop kFlushF64 = each_lane([](double value) { return flushed(value); });

const LaneLoop kLowHalf = all_lanes([](uint32_t bits) { return bits & 0xFFFF; });
const LaneLoop kWidenI16 = all_lanes([](int32_t bits) { return bits << 16 >> 16; });
const LaneLoop kWidenF16 = all_lanes([](uint32_t bits) { return widen_f16(bits); });
const LaneLoop kNearestF16 = all_lanes([](float value) {
  return std::isnan(value) ? f16_nan_of(value) : encode_nearest(value, minifloat::f16(), false);
});

const LaneLoop& flush_of(Type type) {
  return type == Type::f16 ? kFlushF16 : type == Type::f32 ? kFlushF32 : kFlushF64;
}

const LaneLoop& widening_of(Type type) {
  return type == Type::f16 ? kWidenF16 : type == Type::i16 ? kWidenI16 : kLowHalf;
}

void convert(const LaneLoop& loop, std::array<const uint32_t*, 2> from, uint32_t* low,
             uint32_t* high, Mask lanes) {
  loop.run(loop.formula.data(), {{from}, {low, high}, {}}, lanes);
}

void narrow(Type type, uint32_t* row, Mode mode, Rounding rounding, Mask lanes) {
  if (type != Type::f16) return convert(kLowHalf, {row}, row, nullptr, lanes);
  if (rounding == Rounding::nearest && !mode.flushes_results(false) && !mode.saturates())
    return convert(kNearestF16, {row}, row, nullptr, lanes);
  for_each_lane(lanes, [&](int lane) {
    row[lane] = narrow_to_f16(mode, minifloat::float_of(row[lane]), rounding);
  });
}

}  // namespace

uint32_t mode_bits_of(const LaneLoop& loop) {
  uint32_t bits = field_for(loop.result, kRoundingOfF32 | kFlushOfF32Results);
  for (size_t i = 0; i < loop.count; ++i) bits |= field_for(loop.sources[i], kFlushOfF32Sources);
  return bits;
}

void run_in_formats(const LaneLoop& loop, LaneArrays arrays, Mask lanes) {
  const Mode mode = arrays.mode;
  std::array<std::array<Row, 2>, kMostSources>
      converted;  // NOLINT(*-member-init): written before it is read
  for (size_t i = 0; i < loop.count; ++i) {
    const auto apply = [&](const LaneLoop& conversion) {
      auto& [low, high] = converted[i];
      convert(conversion, arrays.from[i], low.lanes.data(), high.lanes.data(), lanes);
      arrays.from[i] = {low.lanes.data(), high.lanes.data()};
    };
    const Type type = loop.sources[i];
    if (!loop.reads_subnormals && is_cleared(mode, field_for(type, kFlushOfF32Sources)))
      apply(flush_of(type));
    if (loop.is_widened && is_16_bit(type)) apply(widening_of(type));
  }

  const bool narrows = loop.is_widened && is_16_bit(loop.result);
  const bool is_rounded =
      loop.result == Type::f32 || loop.result == Type::f64 || (narrows && loop.result == Type::f16);
  const Rounding rounding =
      !is_rounded ? Rounding::nearest
                  : loop.rounding.value_or(rounding_of(mode, loop.result == Type::f32));
  if (rounding == Rounding::nearest) {
    loop.run(loop.formula.data(), arrays, lanes);
  } else {
    const HostRounding host(rounding);
    loop.run(loop.formula.data(), arrays, lanes);
  }

  if (narrows) return narrow(loop.result, arrays.to[0], mode, rounding, lanes);
  if (is_cleared(mode, field_for(loop.result, kFlushOfF32Results)))
    convert(flush_of(loop.result), {arrays.to[0], arrays.to[1]}, arrays.to[0], arrays.to[1], lanes);
}

}  // namespace kcts::emu::amdgpu
