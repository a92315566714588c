// CDNA's matrix instructions. One may multiply several small blocks at once.
#include "emulator/amdgpu/instructions/matrix_product.hpp"

namespace kcts::emu::amdgpu {
namespace {

/// f8f6f4 takes its operands' types from cbsz and blgp.
Element element_in(Decoder& decoder, std::string_view modifier) {
  constexpr std::array kNames = {"fp8", "bf8", "fp6", "bf6", "fp4"};
  const auto number = static_cast<size_t>(decoder.take_number(modifier));
  const std::optional<Element> element =
      Element::named(number < kNames.size() ? kNames[number] : "", decoder.family);
  if (!element || !decoder.opcode().ends_with("f8f6f4")) Decoder::not_modelled("its types");
  return *element;
}

/// Each group of lanes has one run of k, or two if that would be more than 16 bytes of 8 or 16 bits
/// each.
Factors factors_of(Decoder& decoder, size_t operand, Element element, int depth, int group_lanes) {
  std::vector<int> groups;
  for (int lane = 0; lane < kMostLanes; lane += group_lanes) groups.push_back(lane);
  const int items = depth / static_cast<int>(groups.size());
  return {decoder,
          operand,
          element,
          depth,
          element.bits < 8 ? items : std::min(items, 128 / element.bits),
          groups};
}

/// A lane has four rows in a row of its registers, or one of f64. If a block does not fill the
/// lanes so, the next ones lie beside it.
Sums sums_of(Decoder& decoder, size_t operand, const MatrixForm& form, int blocks) {
  const int words = is_64_bit(form.sum_type) ? 2 : 1;
  const int height = is_64_bit(form.sum_type) ? 1 : 4;
  const int n = form.lines;
  const int groups = kMostLanes / n;
  const int side_by_side = std::max(1, groups * height / n);
  Sums sums(decoder, operand, form.sum_type, blocks * n / groups * words);
  for (int block = 0; block < blocks; ++block) {
    for (int row = 0; row < n; ++row) {
      const int item = block * (n / groups) + row / (height * groups) * height + row % height;
      const int group = block % side_by_side + row / height % groups * side_by_side;
      sums.places.push_back(
          {static_cast<uint8_t>(item * words), static_cast<uint8_t>(group * n), 0});
    }
  }
  return sums;
}

/// Each 2^cbsz blocks take the A of the one among them that abid names. So say the manuals' table
/// of fields and AMD's calculator; the formula in the manuals' text differs, unless they are all
/// the blocks.
void broadcast(Decoder& decoder, Factors& a, int lines, int blocks) {
  const int64_t group = 1 << (decoder.take_number("cbsz") & 7);
  const int64_t chosen = group == 1 ? 0 : decoder.take_number("abid");
  decoder.take("abid");
  if (group > blocks || chosen < 0 || chosen >= group)
    Decoder::not_modelled("it broadcasts a block that it lacks");
  for (uint8_t& lane : a.lane_map) lane += (chosen - lane / lines % group) * lines;
}

void permute(Decoder& decoder, Factors& b) {
  const int64_t pattern = decoder.take_number("blgp") & 7;
  for (uint8_t& lane : b.lane_map) {
    if (pattern == 1 || pattern == 2) lane = lane % 32 + (pattern - 1) * 32;
    if (pattern == 3) lane = (lane + 16) % kMostLanes;
    if (pattern >= 4) lane = lane % 16 + (pattern - 4) * 16;
  }
}

/// On f64, blgp negates the operands. LLVM calls it neg, except on gfx90a, whose manual gives it no
/// meaning.
void negate(Decoder& decoder, MatrixProduct& product) {
  decoder.take("cbsz");
  decoder.take("abid");
  product.a.signs = decoder.take_number("neg", 0, 0) != 0 ? kF32.sign : 0;
  product.b.signs = decoder.take_number("neg", 0, 1) != 0 ? kF32.sign : 0;
  product.sums.is_negated = decoder.take_number("neg", 0, 2) != 0;
}

/// A real constant gives its exponent, and a register the byte that op_sel and op_sel_hi name.
void take_scales(Decoder& decoder, Factors& factors, size_t position) {
  const Operand& operand = decoder.operand(4 + position);
  const int64_t byte = decoder.take_number("op_sel", 0, position) +
                       2 * decoder.take_number("op_sel_hi", 0, position);
  const bool is_real = operand.form == Operand::Form::real;
  factors.scales = is_real ? decoder.source(operand, Type::f32) : Source{Decoder::rows(operand)};
  factors.first_scale_bit = is_real ? 23 : 8 * static_cast<int>(byte & 3);
}

void mfma(Decoder& decoder) {
  const MatrixForm form(decoder);
  const int words = is_64_bit(form.sum_type) ? 2 : 1;
  const int blocks = decoder.operand(0).count * kMostLanes / (form.lines * form.lines * words);
  if (blocks == 0 || kMostLanes % (blocks * form.lines) != 0 || decoder.lanes != kMostLanes)
    Decoder::not_modelled("its shape");
  const auto factors = [&](size_t operand, const std::optional<Element>& named,
                           const char* modifier) {
    return factors_of(decoder, operand, named ? *named : element_in(decoder, modifier), form.depth,
                      form.lines * blocks);
  };
  MatrixProduct product{factors(1, form.a, "cbsz"), factors(2, form.b, "blgp"),
                        sums_of(decoder, 3, form, blocks), form.lines};
  if (decoder.opcode().starts_with("v_mfma_scale_")) {
    take_scales(decoder, product.a, 0);
    take_scales(decoder, product.b, 1);
  } else if (is_64_bit(form.sum_type)) {
    negate(decoder, product);
  } else if (form.a) {
    broadcast(decoder, product.a, form.lines, blocks);
    permute(decoder, product.b);
  }
  decoder.emit(std::move(product));
}

/// The indices' register may hold several sets, of which abid names one unless cbsz is set.
void smfmac(Decoder& decoder) {
  const MatrixForm form(decoder);
  if (!form.a || !form.b || decoder.lanes != kMostLanes) Decoder::not_modelled();
  MatrixProduct product{factors_of(decoder, 1, *form.a, form.depth / 2, form.lines),
                        factors_of(decoder, 2, *form.b, form.depth, form.lines),
                        sums_of(decoder, 0, form, 1), form.lines};
  const int64_t set =
      decoder.take_number("abid") & ((decoder.take_number("cbsz") & 3) == 0 ? 3 : 0);
  product.a.indices = Decoder::rows(decoder.operand(3));
  product.a.first_index_bit = static_cast<int>(set) * 2 * product.a.items % 32;
  decoder.emit(std::move(product));
}

const InstructionFamily kMfma = {{"v_mfma_*", mfma}, {"v_smfmac_*", smfmac}};

}  // namespace
}  // namespace kcts::emu::amdgpu
