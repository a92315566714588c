// RDNA's matrix instructions, on tiles of 16 by 16 in waves of 32. Lane l has row l % 16 of A, and
// column l % 16 of B and of the sums.
#include "emulator/amdgpu/instructions/matrix_product.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr int kLines = 16;
constexpr std::array kHalves = {0, kLines};

/// On RDNA3 a lane has a whole line. On RDNA4, the halves of the wave take turns at `half_run`
/// elements of 16 bits, and share out narrower ones in one turn.
Factors factors_of(Decoder& decoder, size_t position, Element element, int depth, int half_run) {
  const auto sign = [&](const char* name) {
    return static_cast<uint32_t>(decoder.take_number(name, 0, position) != 0);
  };
  if (element.kind == Element::Kind::integer) element.is_signed = sign("neg_lo") != 0;
  const bool is_rdna3 = decoder.family == Family::rdna3;
  const int run = is_rdna3 ? depth : element.bits == 16 ? half_run : depth / 2;
  Factors factors(decoder, 1 + position, element, depth, run,
                  std::span(kHalves).first(is_rdna3 ? 1 : 2));
  if (element.bits == 16) factors.signs = sign("neg_lo") << 15 | sign("neg_hi") << 31;
  if (element.kind == Element::Kind::narrow_float && element.bits == 8 &&
      (sign("neg_lo") | sign("neg_hi")) != 0)
    Decoder::not_modelled("it negates FP8");
  return factors;
}

/// RDNA3 deals out the rows in turn, and keeps 16-bit sums in the half that op_sel names. RDNA4
/// gives each half of the wave a run of rows, and packs them.
Sums sums_of(Decoder& decoder, size_t operand, Type type) {
  constexpr int kItems = kLines / 2;
  const bool is_rdna3 = decoder.family == Family::rdna3;
  const int per_word = is_16_bit(type) && !is_rdna3 ? 2 : 1;
  Sums sums(decoder, operand, type, kItems / per_word);
  sums.keeps_other_half = is_16_bit(type) && is_rdna3;
  const int64_t half = sums.keeps_other_half ? decoder.take_number("op_sel", 0, 2) & 1 : 0;
  for (int row = 0; row < kLines; ++row) {
    const int item = is_rdna3 ? row / 2 : row % kItems;
    const int lane = kHalves[is_rdna3 ? row % 2 : row / kItems];
    sums.places.push_back({static_cast<uint8_t>(item / per_word), static_cast<uint8_t>(lane),
                           static_cast<uint8_t>(16 * (half + item % per_word))});
  }
  if (operand != 0 && is_float(type)) {
    sums.is_absolute = decoder.take_number("neg_hi", 0, 2) != 0;
    sums.is_negated = decoder.take_number("neg_lo", 0, 2) != 0;
  }
  return sums;
}

void wmma(Decoder& decoder) {
  const MatrixForm form(decoder);
  if (!form.a || !form.b || form.lines != kLines || decoder.lanes != 2 * kLines)
    Decoder::not_modelled();
  const bool is_sparse = decoder.opcode().starts_with("v_swmmac_");
  MatrixProduct product{factors_of(decoder, 0, *form.a, is_sparse ? form.depth / 2 : form.depth, 4),
                        factors_of(decoder, 1, *form.b, form.depth, is_sparse ? 8 : 4),
                        sums_of(decoder, is_sparse ? 0 : 3, form.sum_type),
                        kLines,
                        decoder.family == Family::rdna3,
                        form.sum_type == Type::i32 && decoder.take("clamp") != nullptr};
  if (product.a.element.bits == 8 && (product.sums.is_absolute || product.sums.is_negated))
    Decoder::not_modelled("neg or abs on a sum of FP8");
  if (is_sparse) {
    product.a.indices = Decoder::rows(decoder.operand(3));
    product.a.first_index_bit =
        static_cast<int>(decoder.take_number("index_key") & 1) * 2 * product.a.items % 32;
  }
  decoder.emit(std::move(product));
}

const InstructionFamily kWmma = {{"v_wmma_* v_swmmac_*", wmma}};

}  // namespace
}  // namespace kcts::emu::amdgpu
