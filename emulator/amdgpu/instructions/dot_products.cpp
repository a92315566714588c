// v_dot*: the products of the elements of two words, added to a third operand. The forms that end
// in `c` or `acc` add to their result.
#include "emulator/amdgpu/floats.hpp"
#include "emulator/amdgpu/instructions/small_floats.hpp"
#include "emulator/amdgpu/lanewise.hpp"
#include "emulator/machine/matrix_unit.hpp"

namespace kcts::emu::amdgpu {
namespace {

using minifloat::bits_of;
using minifloat::float_of;

bool accumulates(const Decoder& decoder) { return words_of(decoder.opcode())[1].ends_with('c'); }

/// A source's two halves, after op_sel and op_sel_hi, and for floats neg_lo and neg_hi.
Value pair_source(Decoder& decoder, VectorOperands& operands, size_t position, Type type) {
  const Operand& operand = decoder.operand(1 + position);
  if (operand.is_negated || operand.is_absolute) Decoder::not_modelled("neg or abs on a pair");
  const bool is_real = operand.form == Operand::Form::real;
  const Value word =
      is_real ? Value{decoder.source(operand, type)} : operands.source(position, Type::u32);
  const bool is_inline = is_real || operand.form == Operand::Form::integer;
  const bool is_repeated = is_inline && is_rdna(decoder.family) &&
                           (accumulates(decoder) || (is_real && type == Type::bf16));
  const int low = decoder.take_number("op_sel", 0, position) != 0 && !is_repeated ? 16 : 0;
  const int high = decoder.take_number("op_sel_hi", 1, position) != 0 && !is_repeated ? 16 : 0;
  const auto signs =
      static_cast<uint32_t>(!is_float(type) ? 0
                                            : decoder.take_number("neg_lo", 0, position) << 15 |
                                                  decoder.take_number("neg_hi", 0, position) << 31);
  if (low == 0 && high == 16 && signs == 0) return word;
  const Slot to = decoder.temporary();
  emit_loop(decoder, each_lane([=](uint32_t pair) {
              return ((pair >> low & 0xFFFF) | pair >> high << 16) ^ signs;
            }),
            Flow::moved, to, {&word, 1});
  return {{to}};
}

template <int kBits>
void integer_dot(Decoder& decoder) {
  const std::string_view type = words_of(decoder.opcode()).back();
  const auto sign_of = [&](size_t position) {
    const bool is_signed = type.starts_with("iu") ? decoder.take_number("neg_lo", 0, position) != 0
                                                  : type.starts_with('i');
    return is_signed ? 1 << (kBits - 1) : 0;
  };
  const int a_sign = sign_of(0);
  const int b_sign = sign_of(1);
  const uint32_t sum_sign = type.starts_with('i') ? 1U << 31 : 0;
  const bool clamps = decoder.take("clamp") != nullptr;
  const LaneLoop loop = all_lanes([=](uint32_t a, uint32_t b, uint32_t c) {
    using Dot = std::conditional_t<kBits == 16, int64_t, int32_t>;
    Dot dot = 0;
#pragma GCC unroll 8
    for (int shift = 0; shift < 32; shift += kBits) {
      const auto element = [&](uint32_t word, int sign) {
        return (static_cast<Dot>(word >> shift & ((1 << kBits) - 1)) ^ sign) - sign;
      };
      dot += element(a, a_sign) * element(b, b_sign);
    }
    // With its sign bit flipped, a signed sum has the range of an unsigned one.
    const int64_t sum = int64_t{c ^ sum_sign} + dot;
    return static_cast<uint32_t>(clamps ? std::clamp<int64_t>(sum, 0, UINT32_MAX) : sum) ^ sum_sign;
  });
  VectorOperands operands(decoder);
  const auto source = [&](size_t position) {
    return kBits == 16 ? pair_source(decoder, operands, position, Type::u16)
                       : operands.source(position, Type::u32);
  };
  const std::array sources = {
      source(0), source(1),
      accumulates(decoder) ? operands.accumulator(Type::u32) : operands.source(2, Type::u32)};
  emit_loop(decoder, loop, Flow::computed, operands.result(Type::u32), sources);
  operands.finish();
}

/// Works out the active lanes' sums. Waits and undefined values are left to the step after it.
struct FloatDot {
  Spec a_spec;
  Spec b_spec;
  Type sum_type;
  bool adds_sum_last;  // as the pseudocode of v_dot2_f32_bf16 does on CDNA
  std::array<Value, 3> sources;
  Slot sums;

  /// CDNA adds in f32, and flushes subnormals whatever MODE says.
  [[nodiscard]] float in_order(std::span<const Product> products, float sum) const {
    const auto first = static_cast<float>(products[0].value);
    const auto second = static_cast<float>(products[1].value);
    return flushed(adds_sum_last ? first + second + flushed(sum) : flushed(sum) + first + second);
  }

  [[nodiscard]] uint32_t in_lane(const Wavefront& wave, uint32_t a, uint32_t b, uint32_t c) const {
    const int bits = width_of(a_spec);
    const int depth = 32 / bits;
    const auto factor = [&](uint32_t word, int k, const Spec& spec) {
      Factor made = factor_of(word >> k * bits & (2 * spec.sign - 1), spec);
      if (made.is_subnormal && !is_rdna(wave.family)) made.value *= 0;
      return made;
    };
    std::array<Product, 4> products;
    for (int k = 0; k < depth; ++k)
      products[k] = product_of(factor(a, k, a_spec), factor(b, k, b_spec), k);
    const bool takes_bf16 = a_spec.bias == minifloat::bf16().bias;
    if (!is_rdna(wave.family)) return bits_of(in_order(products, float_of(c)));

    // RDNA's matrix instructions are made of these, so they add alike.
    const Architecture& arch = wave.machine.arch;
    const Accumulator unit =
        as_emulated(bits == 8 ? arch.fp8_accumulator : arch.b16_accumulator, takes_bf16);
    const auto terms = std::span(products).first(depth);
    if (sum_type == Type::f32) return bits_of(emu::accumulate(unit, terms, depth, float_of(c)));
    const float before = widen(c & 0xFFFF, a_spec);
    const float sum =
        emu::accumulate(unit, terms, depth, before, takes_bf16 ? SumType::bf16 : SumType::f16);
    const bool saturates = wave.mode.saturates() && !takes_bf16 &&
                           std::isfinite(before + products[0].value + products[1].value);
    return encode_nearest(sum, a_spec, saturates);
  }

  void operator()(Wavefront& wave) const {
    for (Mask lanes = wave.active; lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      const auto word = [&](int i) { return wave.lanes_of(sources[i].low)[lane]; };
      wave.row(sums)[lane] = in_lane(wave, word(0), word(1), word(2));
    }
    wave.shadows[sums] = {};
  }
};

/// neg_hi is the sum's abs. AMD's manuals say so for FP8, and its measurements for RDNA's others.
Value sum_source(Decoder& decoder, VectorOperands& operands, Type type, bool takes_bf16) {
  if (accumulates(decoder)) return operands.accumulator(type);
  const Value sum = operands.source(2, type);
  if (takes_bf16 && decoder.family == Family::cdna4) return sum;  // its manual exempts this one
  const bool is_absolute = decoder.take_number("neg_hi", 0, 2) != 0;
  if (is_absolute && !is_rdna(decoder.family)) Decoder::not_modelled("neg_hi on the sum");
  return with_sign(decoder, sum, type, is_absolute, decoder.take_number("neg_lo", 0, 2) != 0);
}

void float_dot(Decoder& decoder) {
  const std::vector<std::string_view> words = words_of(decoder.opcode());
  const Type sum_type = words[2] == "f32" ? Type::f32 : words[2] == "f16" ? Type::f16 : Type::bf16;
  const bool takes_bf16 = words[3] == "bf16";
  const Spec half = takes_bf16 ? minifloat::bf16() : minifloat::f16();
  const Spec a_spec = small_float(words[3], decoder.family).value_or(half);
  const Spec b_spec = small_float(words.back(), decoder.family).value_or(half);
  VectorOperands operands(decoder);
  const auto source = [&](size_t position) {
    return width_of(a_spec) == 8
               ? operands.source(position, Type::u32)
               : pair_source(decoder, operands, position, takes_bf16 ? Type::bf16 : Type::f16);
  };
  const std::array sources = {source(0), source(1),
                              sum_source(decoder, operands, sum_type, takes_bf16)};
  const Slot sums = decoder.temporary();
  decoder.emit(
      FloatDot{a_spec, b_spec, sum_type, takes_bf16 && !accumulates(decoder), sources, sums});

  LaneLoop keep = each_lane([](uint32_t sum, uint32_t, uint32_t, uint32_t) { return sum; });
  if (is_16_bit(sum_type)) keep.sources[3] = Type::u16;
  const std::array<Value, 4> all = {{{{sums}}, sources[0], sources[1], sources[2]}};
  emit_loop(decoder, keep, Flow::computed, operands.result(sum_type), all);
  operands.finish();
}

const InstructionFamily kDotProducts = {
    {"v_dot2_i32_i16 v_dot2_u32_u16 v_dot2c_i32_i16", integer_dot<16>},
    {"v_dot4_i32_i8 v_dot4_u32_u8 v_dot4c_i32_i8 v_dot4_i32_iu8", integer_dot<8>},
    {"v_dot8_i32_i4 v_dot8_u32_u4 v_dot8c_i32_i4 v_dot8_i32_iu4", integer_dot<4>},
    {"v_dot2_f32_f16 v_dot2_f32_bf16 v_dot2c_f32_f16 v_dot2c_f32_bf16 v_dot2acc_f32_f16 "
     "v_dot2acc_f32_bf16 v_dot2_f16_f16 v_dot2_bf16_bf16 v_dot4_f32_fp8_fp8 v_dot4_f32_fp8_bf8 "
     "v_dot4_f32_bf8_fp8 v_dot4_f32_bf8_bf8",
     float_dot}};

}  // namespace
}  // namespace kcts::emu::amdgpu
