// cvt to and from tf32 and the packed formats, and with .relu or .satfinite.
#include "emulator/ptx/instructions/scalar.hpp"

namespace kcts::emu::ptx {
namespace {

bool is_tiny_pair(Type type) { return type >= Type::e4m3x2 && type <= Type::e3m2x2; }

void require_target_of(const Decoder& decoder, Type type) {
  if (type >= Type::e4m3x2) decoder.require_target(type <= Type::e5m2x2 ? 89 : 100);
}

/// The two sources, or the two halves of the only one, as f32. The first goes to the high bits.
std::array<Slot, 2> two_floats(Decoder& decoder, Type from) {
  require_operands(decoder, from == Type::f32 ? 3 : 2);
  const Slot first = decoder.source(decoder.operand(1));
  if (from == Type::f32) return {first, decoder.source(decoder.operand(2))};
  const Slot high = decoder.scratch(false);
  compute_into(decoder, Flow::moved, high, [](uint32_t pair) { return pair >> 16; }, first);
  return {widened(decoder, high, from), widened(decoder, first, from)};
}

/// With .relu, a negative number becomes 0 before it is rounded.
struct Rectifier {
  explicit Rectifier(Decoder& decoder)
      : least(decoder.take("relu") ? 0 : std::numeric_limits<float>::quiet_NaN()) {}
  float operator()(float x) const { return x <= least ? 0 : x; }

  float least;
};

bool narrow(Decoder& decoder, Type to, Type from) {
  const std::optional<Rounding> rounding = take_rounding(decoder);
  const bool saturates = decoder.take("satfinite");
  if (!rounding || (is_tiny_pair(to) && !saturates)) return false;
  const Rectifier rectify(decoder);
  const Spec spec = spec_of(to);
  const bool is_single = to == Type::f16 || to == Type::bf16 || to == Type::tf32;
  if (is_single) require_operands(decoder, 2);
  // tf32 is the high part of a pair.
  const int shift = to == Type::tf32 ? 13 : is_single ? 0 : bits_of(to) / 2;
  const auto [high, low] =
      is_single ? std::array{decoder.source(decoder.operand(1)), decoder.constant(0, false)}
                : two_floats(decoder, from);
  const Slot result = decoder.destination(decoder.operand(0));
  if (rounding == Rounding::nearest) {
    compute_into(
        decoder, Flow::packed, result,
        [=](float a, float b) {
          return encode_nearest(rectify(a), spec, saturates) << shift |
                 encode_nearest(rectify(b), spec, saturates);
        },
        high, low);
  } else {
    compute_each_into(
        decoder, Flow::packed, result,
        [=, mode = *rounding](float a, float b) {
          return encode(rectify(a), spec, mode, saturates) << shift |
                 encode(rectify(b), spec, mode, saturates);
        },
        high, low);
  }
  return true;
}

/// The GPU does this on the bits, so that a NaN may come out as a number.
bool round_away_to_tf32(Decoder& decoder) {
  constexpr uint32_t kLastPlace = 1U << 13;
  return compute(decoder, [back = decoder.take("satfinite") ? kLastPlace : 0](uint32_t a) {
    const auto is_finite = [](uint32_t bits) { return (bits & ~kF32.sign) < kF32.infinity; };
    const uint32_t rounded = (is_finite(a) ? a + kLastPlace / 2 : a) & -kLastPlace;
    return is_finite(rounded) ? rounded : rounded - back;
  });
}

bool widen_pair(Decoder& decoder, Type to, Type from) {
  return decoder.take("rn") &&
         compute(decoder,
                 [in = spec_of(from), out = spec_of(to), shift = bits_of(from) / 2,
                  rectify = Rectifier(decoder)](uint32_t pair) __attribute__((always_inline)) {
                   const auto one = [&](uint32_t code) __attribute__((always_inline)) {
                     return encode_nearest(rectify(decode(code, in)), out, false);
                   };
                   return one(pair >> shift) << 16 | one(pair);
                 });
}

/// ue8m0 is 2^(code - 127), and 255 is its NaN. The source's sign is ignored.
bool to_scales(Decoder& decoder, Type from) {
  const int direction = decoder.take_one_of({"rz", "rp"});
  if (direction < 0) return false;
  const auto code = [rounds_up = direction == 1,
                     most = decoder.take("satfinite") ? 254U : 255U](float x) {
    if (std::isnan(x)) return 255U;
    if (std::abs(x) <= 0x1p-127F) return 0U;
    return std::min(most, (to_lane(std::abs(x)) + (rounds_up ? 0x7FFFFF : 0)) >> 23);
  };
  const auto [high, low] = two_floats(decoder, from);
  compute_each_into(
      decoder, Flow::packed, decoder.destination(decoder.operand(0)),
      [=](float a, float b) { return code(a) << 8 | code(b); }, high, low);
  return true;
}

bool from_scales(Decoder& decoder) {
  return decoder.take("rn") && compute_each(decoder, [](uint32_t pair) {
           const auto one = [](uint32_t code) {
             return code == 255 ? 0x7FFF : code == 0 ? 0x40 : code << 7;
           };
           return one(pair >> 8 & 0xFF) << 16 | one(pair & 0xFF);
         });
}

bool convert(Decoder& decoder) {
  if (decoder.has("pack")) return false;
  const Type to = decoder.take_type();
  const Type from = decoder.take_type();
  const bool takes_two = from == Type::f32 || is_half_pair(from);
  for (const Type type : {to, from}) {
    if (is_tiny_pair(type) || type == Type::ue8m0x2) require_target_of(decoder, type);
  }
  if (to == Type::ue8m0x2) return takes_two && to_scales(decoder, from);
  if (from == Type::ue8m0x2) return to == Type::bf16x2 && from_scales(decoder);
  if (is_tiny_pair(to)) return takes_two && narrow(decoder, to, from);
  if (is_tiny_pair(from)) return is_half_pair(to) && widen_pair(decoder, to, from);
  if (from != Type::f32) return false;
  if (to == Type::tf32 && decoder.take("rna")) return round_away_to_tf32(decoder);
  const bool is_limited = decoder.has("relu") || decoder.has("satfinite");
  return (to == Type::tf32 || is_half_pair(to) || (is_half(to) && is_limited)) &&
         narrow(decoder, to, from);
}

const InstructionFamily kNarrowConversions = {{"cvt", convert}};

}  // namespace
}  // namespace kcts::emu::ptx
