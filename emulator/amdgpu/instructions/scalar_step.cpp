#include "emulator/amdgpu/instructions/scalar_step.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr uint64_t kAllBits = ~uint64_t{0};

Scalar undefined_part(const ScalarStep& step, const Scalar& a, const Scalar& b, const Scalar& scc,
                      uint64_t value) {
  const Taint taint = a.undefined != 0 ? a.taint : b.undefined != 0 ? b.taint : scc.taint;
  if (step.spread == Spread::bitwise) {
    uint64_t undefined = 0;
    for (const uint64_t x : {a.bits & ~a.undefined, a.bits | a.undefined}) {
      for (const uint64_t y : {b.bits & ~b.undefined, b.bits | b.undefined})
        undefined |= step.formula(x, y, false).value ^ value;
    }
    return {value, undefined, taint};
  }
  const auto spreads = [&](const Scalar& source) {
    return step.spread == Spread::from_any ? source.undefined != 0
                                           : static_cast<uint32_t>(source.undefined) == ~0U;
  };
  // An unset upper word spoils only that of the result.
  const bool lacks_upper_word = a.undefined >> 32 == ~0U || b.undefined >> 32 == ~0U;
  const uint64_t at_least = lacks_upper_word ? kAllBits << 32 : 0;
  return {value, spreads(a) || spreads(b) || scc.undefined != 0 ? kAllBits : at_least,
          static_cast<Taint>(taint | kDerived)};
}

}  // namespace

void ScalarStep::operator()(Wavefront& wave) const {
  const Scalar x = wave.read(a);
  const Scalar y = wave.read(b);
  const Scalar carry = scc == Scc::given_and_read ? wave.read(kSccOperand) : Scalar{};
  const ScalarResult outcome = formula(x.bits, y.bits, carry.bits != 0);
  Scalar made = {outcome.value};
  if ((x.undefined | y.undefined | carry.undefined) != 0) [[unlikely]]
    made = undefined_part(*this, x, y, carry, outcome.value);
  wave.write(result, made);
  if (scc == Scc::kept) return;
  const uint64_t width = result.is_wide ? kAllBits : ~0U;
  const bool is_settled = (made.undefined & width) == 0 ||
                          (scc == Scc::if_not_zero && (made.bits & ~made.undefined & width) != 0);
  const bool is_set = scc == Scc::if_not_zero ? (made.bits & width) != 0 : outcome.scc;
  wave.scalars[kScc] = {is_set ? 1U : 0, is_settled ? 0 : 1U, 0, made.taint};
}

Type scalar_type(const Decoder& decoder) {
  const std::string& opcode = decoder.opcode();
  return opcode.ends_with("i64") ? Type::i64 : opcode.ends_with("64") ? Type::u64 : Type::u32;
}

void compute_scalar(Decoder& decoder, Scc scc, ScalarFormula formula, Spread spread) {
  const auto type_of = [&](const Operand& operand) {
    if (operand.form != Operand::Form::scalar) return scalar_type(decoder);
    return operand.count == 2 ? Type::u64 : Type::u32;
  };
  const auto source = [&](size_t index) {
    return decoder.scalar_source(decoder.operand(index), type_of(decoder.operand(index)));
  };
  decoder.emit(ScalarStep{formula, scc, spread,
                          decoder.scalar_result(decoder.operand(0), type_of(decoder.operand(0))),
                          source(1), decoder.operand_count() > 2 ? source(2) : ScalarOperand{}});
}

ScalarOperand short_constant(const Decoder& decoder) {
  const int64_t given = decoder.immediate(1);
  const int32_t value = decoder.opcode().ends_with("u32") ? int32_t{static_cast<uint16_t>(given)}
                                                          : int32_t{static_cast<int16_t>(given)};
  return {-1, false, static_cast<uint32_t>(value)};
}

}  // namespace kcts::emu::amdgpu
