// v_cmp writes a mask, and v_cmpx writes EXEC.
#include "emulator/amdgpu/instructions/vector_names.hpp"
#include "emulator/amdgpu/instructions/words.hpp"

namespace kcts::emu::amdgpu {
namespace {

enum Outcome : uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

/// The outcomes for which the opcode's relation holds. The chip numbers them so too.
U32 outcomes_of(const Decoder& decoder) {
  static constexpr std::array<std::string_view, 16> kRelations = {
      "f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
      "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"};
  std::string_view name = decoder.opcode();
  name = name.substr(0, name.rfind('_'));
  name = name.substr(name.rfind('_') + 1);
  const auto* found = std::ranges::find(kRelations, name == "ne"    ? "lg"
                                                    : name == "tru" ? "t"
                                                                    : name);
  if (found == kRelations.end()) Decoder::not_modelled();
  return found - kRelations.begin();
}

template <class T>
U32 outcome(T a, T b) {
  return a < b ? kLess : a == b ? kEqual : a > b ? kGreater : kUnordered;
}

LaneLoop on_floats(const Decoder& decoder) {
  return by_float_type(decoder, [&]<class Float>(Float) {
    return all_lanes(
        [holds = outcomes_of(decoder)](Float a, Float b) { return (outcome(a, b) & holds) != 0; });
  });
}

LaneLoop on_integers(const Decoder& decoder) {
  const IntegerType type = last_integer_type(decoder);
  const U32 holds = outcomes_of(decoder);
  const U32 bias = type.is_signed ? 0 : 1U << 31;
  if (type.bits < 64)
    return all_lanes(
        [=](U32 a, U32 b) { return (outcome<int32_t>(a ^ bias, b ^ bias) & holds) != 0; });
  LaneLoop loop = all_lanes([=](Words a, Words b) {
    const U32 high = outcome<int32_t>(a.high ^ bias, b.high ^ bias);
    return ((high == kEqual ? outcome(a.low, b.low) : high) & holds) != 0;
  });
  if (type.is_signed) loop.sources[0] = loop.sources[1] = Type::i64;
  return loop;
}

/// The bits of `classes` are for a signalling NaN, a quiet one, and then the kinds of number from
/// -infinity to +infinity.
LaneLoop on_classes(const Decoder& decoder) {
  LaneLoop loop = by_float_type(decoder, [&]<class Float>(Float) {
    using F = FloatBits<Float>;
    const Float least_normal =
        ends_with(decoder, "f16") ? 0x1p-14F : std::numeric_limits<Float>::min();
    return loop_on<Float>([=](Float value, U32 classes) {
      const Float size = std::abs(value);
      const U32 kind = size == 0                            ? 0
                       : size < least_normal                ? 1
                       : F::magnitude(value) < F::kInfinity ? 2
                                                            : 3;
      const U32 of_number = (F::of(value) & F::kSign) != 0 ? 5 - kind : 6 + kind;
      const U32 of_nan = F::of(value) >> (F::kFraction - 1) & 1;
      return (classes >> (std::isnan(value) ? of_nan : of_number) & 1) != 0;
    });
  });
  loop.reads_subnormals = true;
  return loop;
}

void compare(Decoder& decoder) {
  decoder.take("clamp");  // it only makes a quiet NaN raise an exception's flag
  const bool is_on_floats =
      ends_with(decoder, "f16") || ends_with(decoder, "f32") || ends_with(decoder, "f64");
  const LaneLoop loop = sized(decoder, mentions(decoder, "_class_") ? on_classes(decoder)
                                       : is_on_floats               ? on_floats(decoder)
                                                                    : on_integers(decoder));
  if (decoder.opcode().starts_with("v_cmpx")) return compare_into_exec(decoder, loop);
  compute(decoder, loop);
}

const InstructionFamily kFamily = {{"v_cmp_* v_cmpx_*", compare}};

}  // namespace
}  // namespace kcts::emu::amdgpu
