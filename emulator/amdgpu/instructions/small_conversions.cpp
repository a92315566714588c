// Conversions to and from FP8, and gfx950's scaled ones, which also have FP6 and FP4. An opcode is
// v_cvt[_scalef32][_sr][_pk|_pk32|_2xpk16]_TO_FROM. Each element takes a step of its own.
#include "emulator/amdgpu/instructions/small_floats.hpp"
#include "emulator/amdgpu/lanewise.hpp"

namespace kcts::emu::amdgpu {
namespace {

using minifloat::bits_of;
using minifloat::float_of;

struct Form {
  explicit Form(const Decoder& decoder) {
    const std::vector<std::string_view> words = words_of(decoder.opcode());
    const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
    is_scaled = has("scalef32");
    is_stochastic = has("sr");
    is_interleaved = has("2xpk16");
    count = has("pk32") || is_interleaved ? 32 : has("pk") ? 2 : 1;
    const std::string_view to = words[words.size() - 2];
    narrows = small_float(to, decoder.family).has_value();
    const std::optional<Spec> known = small_float(narrows ? to : words.back(), decoder.family);
    const std::string_view other = narrows ? words.back() : to;
    if (!known || (other != "f32" && other != "f16" && other != "bf16")) Decoder::not_modelled();
    small = *known;
    bits = width_of(small);
    wide = other == "f32" ? Type::f32 : other == "f16" ? Type::f16 : Type::bf16;
  }

  [[nodiscard]] Spec half() const {
    return wide == Type::f16 ? minifloat::f16() : minifloat::bf16();
  }

  Spec small{};
  int bits;
  Type wide;
  int count;
  bool narrows;
  bool is_scaled;
  bool is_stochastic;
  bool is_interleaved;
};

/// A scale is an f32's exponent field, as E8M0: 0 stands for 2^-127, and 255 for NaN.
[[gnu::always_inline]] inline float factor_of(uint32_t scale) {
  const uint32_t field = scale & kF32.infinity;
  return float_of(field | (uint32_t{field == 0} | uint32_t{field == kF32.infinity}) << 22);
}

/// FP4 and FP6 always saturate, and take their largest number for a NaN.
[[gnu::always_inline]] inline uint32_t narrowed(Mode mode, float value, const Spec& format) {
  const uint32_t code = encode_nearest(value, format, mode.saturates() || format.sign < 0x80);
  const uint32_t negative_zero = format.nan == format.sign ? 0 : format.sign;
  return code == format.sign && std::abs(value) < 1 ? negative_zero : code;
}

/// Every FP8 quantizer runs this, and shifts by a constant are quicker.
template <int kMantissaBits>
LaneLoop to_eight_bits(const Spec& format) {
  return all_lanes([format](Mode mode, float value) {
    Spec known = format;
    known.mantissa_bits = kMantissaBits;
    known.sign = 0x80;
    return narrowed(mode, value, known);
  });
}

/// Adds the random number below the result's last place, and truncates. The manuals' pseudocode
/// loses the carry and then rounds to nearest, which would be biased; this follows their prose.
float rounded_by_chance(float value, uint32_t random, const Spec& format) {
  if (!std::isfinite(value) || value == 0) return value;
  const double ulp =
      std::ldexp(1.0, std::max(std::ilogb(value), 1 - format.bias) - format.mantissa_bits);
  return static_cast<float>(
      std::copysign(std::floor(std::abs(value) / ulp + random * 0x1p-32) * ulp, value));
}

void emit(Decoder& decoder, const LaneLoop& loop, Flow flow, Slot to,
          std::initializer_list<Value> from) {
  emit_loop(decoder, loop, flow, to, from);
}

/// Packs `count` rows of `bits` each into the first of them, and returns how many those are.
int pack(Decoder& decoder, Slot elements, int count, int bits) {
  const int words = (count * bits + 31) / 32;
  for (int word = 0; word < words; ++word) {
    const int first = 32 * word / bits;
    Value packed = {{elements + first}};
    for (int i = first + 1; i < count && i * bits < 32 * (word + 1); ++i) {
      const int down = i == first + 1 ? 32 * word % bits : 0;
      const int up = i * bits - 32 * word;
      emit(decoder,
           all_lanes([=](uint32_t low, uint32_t next) { return low >> down | next << up; }),
           Flow::packed, elements + word, {packed, {{elements + i}}});
      packed = {{elements + word}};
    }
  }
  return words;
}

void move_to_result(Decoder& decoder, Slot from, int count) {
  decoder.emit([from, count, to = Decoder::rows(decoder.operand(0), count)](Wavefront& wave) {
    for (int i = 0; i < count; ++i) wave.move(to + i, {from + i});
  });
}

/// Writes a byte or a half of the result, which the last entries of op_sel choose.
void insert_in_result(Decoder& decoder, Slot from, int bits) {
  const Modifier* select = decoder.take("op_sel");
  int64_t place =
      decoder.operand(0).half == Operand::Half::high ? 1 : decoder.take_number("byte_sel");
  if (select != nullptr && select->values.size() >= 3)
    place = bits == 16 ? select->values.back()
                       : select->values[2] + 2 * decoder.take_number("op_sel", 0, 3);
  if (place < 0 || place * bits >= 32) Decoder::not_modelled("its op_sel");
  insert(decoder, Decoder::rows(decoder.operand(0)), {from}, static_cast<int>(place) * bits, bits);
}

/// The wide elements of a narrowing conversion, which lie in one operand or in two.
class WideSources {
 public:
  WideSources(Decoder& decoder, VectorOperands& operands, const Form& form)
      : decoder_(decoder), operands_(operands), form_(form), widened_(decoder.temporary()) {}

  [[nodiscard]] size_t operand_count() const {
    return form_.is_interleaved ||
                   (form_.count == 2 && form_.wide == Type::f32 && !form_.is_stochastic)
               ? 2
               : 1;
  }

  /// It lasts until the next is asked for.
  Value as_f32(int i) {
    const size_t position = i % operand_count();
    const int place = i / static_cast<int>(operand_count());
    const Operand& operand = decoder_.operand(1 + position);
    if (form_.wide == Type::f32 && operand.count <= 1) return operands_.source(position, Type::f32);
    const int per_word = form_.wide == Type::f32 ? 1 : 2;
    const Value word = {decoder_.source(operand, form_.wide, place / per_word)};
    if (form_.count > 1 && (operand.is_negated || operand.is_absolute))
      Decoder::not_modelled("neg or abs on packed elements");
    if (form_.wide == Type::f32) return word;
    const bool is_high =
        place % 2 != 0 || (form_.count == 1 && decoder_.take_number("op_sel") != 0);
    LaneLoop loop = all_lanes([shift = is_high ? 16 : 0, half = form_.half()](uint32_t pair) {
      return bits_of(decode(pair >> shift, half));
    });
    if (!is_high) loop.sources[0] = Type::u16;  // the other half may be yet to land
    emit(decoder_, loop, Flow::moved, widened_, {word});
    return with_sign(decoder_, {{widened_}}, Type::f32, operand.is_absolute, operand.is_negated);
  }

 private:
  Decoder& decoder_;
  VectorOperands& operands_;
  const Form& form_;
  Slot widened_;
};

void narrow(Decoder& decoder, const Form& form) {
  VectorOperands operands(decoder);
  WideSources sources(decoder, operands, form);
  const size_t after = sources.operand_count();
  Value random = form.is_stochastic ? operands.source(after, Type::u32) : Value{};
  const Value scale = form.is_scaled
                          ? operands.source(after + (form.is_stochastic ? 1 : 0), Type::f32)
                          : Value{decoder.constant_row(bits_of(1))};
  const Slot codes = decoder.temporary(form.count);
  const Slot next_random = decoder.temporary();
  const Spec small = form.small;
  for (int i = 0; i < form.count; ++i) {
    if (!form.is_stochastic && !form.is_scaled && form.bits == 8) {
      const LaneLoop loop =
          small.mantissa_bits == 3 ? to_eight_bits<3>(small) : to_eight_bits<2>(small);
      emit(decoder, loop, Flow::computed, codes + i, {sources.as_f32(i)});
      continue;
    }
    if (!form.is_stochastic) {
      emit(decoder, all_lanes([small](Mode mode, float value, uint32_t by) {
             return narrowed(mode, value / factor_of(by), small);
           }),
           Flow::computed, codes + i, {sources.as_f32(i), scale});
      continue;
    }
    emit(decoder, each_lane([small](Mode mode, float value, uint32_t seed, uint32_t by) {
           return narrowed(mode, rounded_by_chance(value / factor_of(by), seed, small), small);
         }),
         Flow::computed, codes + i, {sources.as_f32(i), random, scale});
    if (i + 1 == form.count) break;
    // As v_prng_b32.
    emit(decoder, each_lane([](uint32_t seed) { return seed << 1 ^ (seed >> 31) * 197; }),
         Flow::computed, next_random, {random});
    random = {{next_random}};
  }
  const int words = pack(decoder, codes, form.count, form.bits);
  if (form.count == 32) {
    move_to_result(decoder, codes, words);
  } else {
    insert_in_result(decoder, codes, form.count * form.bits);
  }
  operands.finish();
}

/// The byte or half that holds the one or two elements.
Value selected_part(Decoder& decoder, VectorOperands& operands, const Form& form) {
  if (form.count * form.bits == 16) return operands.source(0, Type::u16);
  const Value word = operands.source(0, Type::u32);
  const int64_t byte = form.is_scaled
                           ? decoder.take_number("op_sel") + 2 * decoder.take_number("op_sel", 0, 1)
                           : decoder.take_number("byte_sel");
  return {extract(decoder, word.low, 8 * static_cast<int>(byte & 3), 8)};
}

void widen(Decoder& decoder, const Form& form) {
  VectorOperands operands(decoder);
  const Value part = form.count == 32 ? Value{} : selected_part(decoder, operands, form);
  const Value scale =
      form.is_scaled ? operands.source(1, Type::f32) : Value{decoder.constant_row(bits_of(1))};
  const Slot values = decoder.temporary(form.count);
  for (int i = 0; i < form.count; ++i) {
    const int shift = i * form.bits % 32;
    const auto word_at = [&](int bit) {
      return form.count == 32 ? Value{decoder.source(decoder.operand(1), Type::u32, bit / 32)}
                              : part;
    };
    LaneLoop loop =
        all_lanes([shift, small = form.small](uint32_t low, uint32_t high, uint32_t by) {
          const uint32_t code = (low >> shift | high << 1 << (31 - shift)) & (2 * small.sign - 1);
          const bool is_nan = small.nan == small.sign && code == small.nan;
          return is_nan ? float_of(kF32.nan) : decode(code, small) * factor_of(by);
        });
    loop.result = Type::u32;  // MODE does not flush it
    if (form.count < 32) loop.sources[0] = loop.sources[1] = Type::u16;
    emit(decoder, loop, Flow::computed, values + i,
         {word_at(i * form.bits), word_at((i + 1) * form.bits - 1), scale});
    if (form.wide == Type::f32) continue;
    emit(decoder, all_lanes([half = form.half()](Mode mode, uint32_t bits) {
           return encode_nearest(float_of(bits), half,
                                 mode.saturates() && (bits & ~kF32.sign) != kF32.infinity);
         }),
         Flow::computed, values + i, {{{values + i}}});
  }
  if (form.wide == Type::f32) {
    move_to_result(decoder, values, form.count);
  } else if (form.count == 1) {
    insert_in_result(decoder, values, 16);
  } else {
    move_to_result(decoder, values, pack(decoder, values, form.count, 16));
  }
  operands.finish();
}

void convert(Decoder& decoder) {
  const Form form(decoder);
  form.narrows ? narrow(decoder, form) : widen(decoder, form);
}

const InstructionFamily kSmallConversions = {
    {"v_cvt_f32_fp8 v_cvt_f32_bf8 v_cvt_pk_f32_fp8 v_cvt_pk_f32_bf8 v_cvt_pk_fp8_f32 "
     "v_cvt_pk_bf8_f32 v_cvt_sr_fp8_f32 v_cvt_sr_bf8_f32 v_cvt_scalef32_*",
     convert}};

}  // namespace
}  // namespace kcts::emu::amdgpu
