// Sums and products. f32 has enough bits that rounding one again to f16 is right.
#include "emulator/amdgpu/instructions/shortcuts.hpp"
#include "emulator/amdgpu/instructions/vector_names.hpp"

namespace kcts::emu::amdgpu {
namespace {

void add(Decoder& decoder) {
  LaneLoop loop = by_float_type(decoder, [&]<class Float>(Float) {
    return all_lanes(
        [sign = Float(mentions(decoder, "sub") ? -1 : 1)](Mode mode, Float a, Float b) {
          return with_nan(mode, a + sign * b, a, b);
        });
  });
  loop.is_reversed = mentions(decoder, "rev");
  apply(decoder, loop);
}

template <class Float>
[[gnu::always_inline]] inline Float product(Mode mode, Float a, Float b) {
  return with_nan(mode, unless_tiny(mode, a * b, (a + a) * b), a, b);
}

void multiply(Decoder& decoder) {
  apply(decoder,
        ends_with(decoder, "f64")
            ? all_lanes([](Mode mode, double a, double b) { return product(mode, a, b); })
            : with_shortcut([](float a, float b) { return a * b; },
                            [](Mode mode, float a, float b) { return product(mode, a, b); }));
}

/// v_fmac and v_mac add to their result. The other forms only differ in where a literal stands.
void apply_to_three(Decoder& decoder, const LaneLoop& loop) {
  if (mentions(decoder, "mac_")) return accumulate(decoder, sized(decoder, loop));
  apply(decoder, loop);
}

void fuse(Decoder& decoder) {
  apply_to_three(decoder, fused_loop(ends_with(decoder, "f64") ? Type::f64 : Type::f32));
}

void fuse_halves(Decoder& decoder) {
  apply_to_three(
      decoder, all_lanes([](Mode mode, float a, float b, float c) __attribute__((always_inline)) {
        const float rounded = fused(mode, a, b, c);
        // Two roundings in one direction are as good as one, but two to the nearest are
        // not.
        const float odd = fused_to_odd(a, b, c);
        const float bound = mode.rounding(false) == 0 ? std::numeric_limits<float>::infinity() : 0;
        return pick(std::abs(rounded) < bound, odd, rounded);
      }));
}

void accumulate_pairs(Decoder& decoder) {
  if (std::ranges::any_of(decoder.statement.operands,
                          [](auto& each) { return each.is_negated || each.is_absolute; }))
    Decoder::not_modelled("its neg or abs");
  Statement part = decoder.statement;
  part.opcode = "v_pk_fma_f16";
  part.operands.push_back(decoder.operand(0));
  // From RDNA3 on, an inline constant fills both halves.
  if (is_rdna(decoder.family) && decoder.operand(1).form == Operand::Form::real)
    part.modifiers.push_back({"op_sel_hi", "", {0, 1, 1}});
  decoder.take_all();
  decoder.decode_part(part);
}

/// op_sel_hi says which sources are f16. An f16 result is rounded to f32 first, as the manuals and
/// LLVM have it.
void fuse_mixed(Decoder& decoder) {
  LaneLoop loop = fused_loop(Type::f32);
  loop.is_widened = true;
  if (ends_with(decoder, "f16")) loop.result = Type::f16;
  decoder.take("op_sel");  // an f32 source ignores it
  VectorOperands operands(decoder);
  std::array<Value, 3> sources;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (decoder.take_number("op_sel_hi", 0, i) != 0) loop.sources[i] = Type::f16;
    sources[i] = operands.source(i, loop.sources[i]);
  }
  emit_loop(decoder, loop, Flow::computed, operands.result(loop.result), sources);
  operands.finish();
}

/// It rounds the product, and flushes subnormals in every mode.
[[gnu::always_inline]] inline float unfused(Mode mode, float a, float b, float c) {
  mode.bits &= ~Mode::kIeeeArithmetic;
  const float rounded = flushed(product(mode, flushed(a), flushed(b)));
  return with_nan(mode, flushed(rounded + flushed(c)), rounded, c);
}

void multiply_then_add(Decoder& decoder) {
  apply_to_three(decoder, all_lanes([](Mode mode, float a, float b, float c) __attribute__((
                                        always_inline)) { return unfused(mode, a, b, c); }));
}

void multiply_then_add_halves(Decoder& decoder) {
  apply_to_three(decoder, each_lane([](Mode mode, float a, float b, float c) {
                   mode.bits &= ~Mode::kIeeeArithmetic;
                   const auto half = [&](float value) {
                     return widen_f16(narrow_to_f16(mode, value, rounding_of(mode, false)));
                   };
                   return half(unfused(mode, half(product(mode, half(a), half(b))), 1, half(c)));
                 }));
}

// In DX9's forms, zero times anything is +0.

void multiply_as_dx9(Decoder& decoder) {
  compute(decoder, each_lane([](Mode mode, float a, float b) {
            return a == 0 || b == 0 ? 0 : product(mode, a, b);
          }));
}

void multiply_add_as_dx9(Decoder& decoder) {
  apply_to_three(
      decoder, each_lane([fuses = mentions(decoder, "fma")](Mode mode, float a, float b, float c) {
        mode.bits &= ~Mode::kIeeeArithmetic;
        if (flushed(a) == 0 || flushed(b) == 0) a = b = 0;
        return fuses ? flushed(fused(mode, a, b, flushed(c))) : unfused(mode, a, b, c);
      }));
}

const InstructionFamily kFamily = {
    {"v_add_f* v_sub_f* v_subrev_f* v_pk_add_f*", add},
    {"v_mul_f* v_pk_mul_f*", multiply},
    {"v_fma_f32 v_fmac_f32 v_fmamk_f32 v_fmaak_f32 v_pk_fma_f32 v_fma_f64 v_fmac_f64", fuse},
    {"v_fma_f16 v_fmac_f16 v_fmamk_f16 v_fmaak_f16 v_pk_fma_f16 v_fma_legacy_f16", fuse_halves},
    {"v_pk_fmac_f16", accumulate_pairs},
    {"v_fma_mix_f32 v_fma_mixlo_f16 v_fma_mixhi_f16", fuse_mixed},
    {"v_mad_f32 v_mac_f32 v_madmk_f32 v_madak_f32", multiply_then_add},
    {"v_mad_f16 v_mac_f16 v_madmk_f16 v_madak_f16 v_mad_legacy_f16", multiply_then_add_halves},
    {"v_mul_legacy_f32 v_mul_dx9_zero_f32", multiply_as_dx9},
    {"v_mad_legacy_f32 v_fma_dx9_zero_f32 v_fmac_dx9_zero_f32", multiply_add_as_dx9},
};

}  // namespace

LaneLoop fused_loop(Type type) {
  if (type == Type::f64)
    return all_lanes([](Mode mode, double a, double b, double c) { return fused(mode, a, b, c); });
  return with_shortcut([](float a, float b, float c) { return std::fma(a, b, c); },
                       [](Mode mode, float a, float b, float c) { return fused(mode, a, b, c); });
}

}  // namespace kcts::emu::amdgpu
