// v_wmma_f32_16x16x16 in a wave of 32. Lane l holds row l % 16 of A and column l % 16 of B, and
// gets column l % 16 of the result. The two halves of the wave share out the rest:
//
//   RDNA3: both hold every k. Half h gets rows h, h + 2 and so on.
//   RDNA4: they take turns at 8 bytes along k. Half h gets the 8 rows from 8 h.
#include <algorithm>
#include <cmath>
#include <kcts/emu/amd.hpp>

#include "emulator/machine/matrix_unit.hpp"
#include "emulator/source/executor.hpp"

namespace kcts::emu {
namespace {

constexpr int kWmmaLanes = 32;
constexpr int kWmmaLines = 16;
constexpr int kWmmaDepth = 16;

struct Operand {
  std::array<uint64_t, 4> words;
  std::array<Factor, kWmmaDepth> factors;  // those that the lane holds, in its order
};

Operand operand_of(const uint64_t (&words)[4], minifloat::Spec spec, int count) {
  Operand operand{std::to_array(words), {}};
  const int bits = spec.sign == 0x80 ? 8 : 16;
  for (int i = 0; i < count; ++i)
    operand.factors[i] =
        factor_of(words[i * bits / 64] >> i * bits % 64 & (2 * spec.sign - 1), spec);
  return operand;
}

std::array<Operand, kMostThreads> a_operands;
std::array<Operand, kMostThreads> b_operands;

}  // namespace

[[gnu::visibility("default")]] void wmma_16x16x16(Site site, AmdWmma generation,
                                                  minifloat::Spec a_spec, minifloat::Spec b_spec,
                                                  WmmaLane& lane) {
  Machine& machine = running_executor("a WMMA").machine;
  if (kcts_amd_features.wmma != generation) trap("a WMMA that this architecture lacks", site);
  machine.used_matrix_unit = true;
  ++machine.block.lanes_in_matrix_unit;  // no other block may run while the operands are in use
  const bool is_rdna3 = generation == AmdWmma::rdna3;
  const bool is_fp8 = a_spec.sign == 0x80;
  const int thread = machine.thread;
  const int number = thread % kWmmaLanes;
  const int first = thread - number;
  int port = number;
  if (machine.defect != nullptr && is_fp8)
    machine.defect->on_matrix_operands(machine, port, lane.a[0], lane.b[0]);
  a_operands[first + port] = operand_of(lane.a, a_spec, is_rdna3 ? kWmmaDepth : kWmmaDepth / 2);
  b_operands[first + port] = operand_of(lane.b, b_spec, is_rdna3 ? kWmmaDepth : kWmmaDepth / 2);
  if (active_mask(site) != ~uint32_t{0})
    not_modelled("a WMMA that only some lanes of the wave reach", site);
  if (is_rdna3 && (a_operands[thread].words != a_operands[thread ^ kWmmaLines].words ||
                   b_operands[thread].words != b_operands[thread ^ kWmmaLines].words)) {
    not_modelled("a WMMA of RDNA3 whose operands differ between the halves of the wave", site);
  }

  const Accumulator unit =
      as_emulated(is_fp8 ? machine.arch.fp8_accumulator : machine.arch.b16_accumulator,
                  a_spec.bias == minifloat::bf16().bias);
  const int run = is_rdna3 ? kWmmaDepth : is_fp8 ? 8 : 4;
  const int half = number / kWmmaLines;
  const int column = number % kWmmaLines;
  for (int i = 0; i < 8; ++i) {
    const int row = is_rdna3 ? 2 * i + half : 8 * half + i;
    std::array<Product, kWmmaDepth> products;
    size_t count = 0;
    for (int start = 0, turn = 0; start < kWmmaDepth; start += run, ++turn) {
      const Factor* a = &a_operands[first + turn % 2 * kWmmaLines + row].factors[turn / 2 * run];
      const Factor* b = &b_operands[first + turn % 2 * kWmmaLines + column].factors[turn / 2 * run];
      for (int k = 0; k < run; ++k) {
        products[count] = product_of(a[k], b[k], start + k);
        count += products[count].value != 0 || std::signbit(products[count].value) ? 1 : 0;
      }
    }
    lane.sums[i] = accumulate(unit, std::span(products).first(count), kWmmaDepth, lane.sums[i]);
    if (machine.defect != nullptr && is_fp8)
      machine.defect->on_matrix_result(machine, row, column, lane.sums[i]);
  }
  active_mask(site);  // every lane has read the operands
  --machine.block.lanes_in_matrix_unit;
}

}  // namespace kcts::emu
