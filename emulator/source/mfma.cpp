// v_mfma_f32_16x16x32 on FP8. Lane l holds row l % 16 of A and column l % 16 of B, for the 8 values
// of k from 8 (l / 16). It gets column l % 16 of the result, for the 4 rows from 4 (l / 16).
#include <kcts/emu/amd.hpp>

#include "emulator/machine/matrix_unit.hpp"
#include "emulator/source/executor.hpp"

namespace kcts::emu {
namespace {

constexpr int kLanes = 64;
constexpr int kLines = 16;

constexpr int kFragment = 8;
constexpr int kDepth = kFragment * kLanes / kLines;

struct Fragment {
  std::array<Factor, kFragment> factors;
  bool is_zero;
};

Fragment fragment_of(uint64_t bytes, minifloat::Spec spec) {
  Fragment fragment{{}, bytes == 0};
  for (size_t k = 0; bytes != 0; ++k, bytes >>= 8)
    fragment.factors[k] = factor_of(bytes & 0xFF, spec);
  return fragment;
}

std::array<Fragment, kMostThreads> a_fragments;
std::array<Fragment, kMostThreads> b_fragments;

}  // namespace

[[gnu::visibility("default")]] Float4 mfma_16x16x32(Site site, bool a_is_bf8, bool b_is_bf8,
                                                    uint64_t a, uint64_t b, Float4 sums,
                                                    int broadcast_size, int broadcast_block,
                                                    int lane_pattern) {
  Machine& machine = running_executor("an MFMA").machine;
  if (!kcts_amd_features.fp8_mfma) trap("an FP8 MFMA, which this architecture lacks", site);
  if (broadcast_size != 0 || broadcast_block != 0 || lane_pattern != 0)
    not_modelled("an MFMA that broadcasts or permutes its operands", site);
  machine.used_matrix_unit = true;
  ++machine.block.lanes_in_matrix_unit;  // no other block may run while the fragments are in use
  const int thread = machine.thread;
  const int lane = thread % kLanes;
  int port = lane;
  if (machine.defect != nullptr) machine.defect->on_matrix_operands(machine, port, a, b);
  a_fragments[thread - lane + port] = fragment_of(a, amd_spec(site, a_is_bf8));
  b_fragments[thread - lane + port] = fragment_of(b, amd_spec(site, b_is_bf8));
  if (active_mask(site) != ~Mask{0})
    not_modelled("an MFMA that only some lanes of the wave reach", site);

  for (int i = 0; i < 4; ++i) {
    std::array<Product, kDepth> products;
    size_t count = 0;
    for (int part = 0; part < kLanes / kLines; ++part) {
      const Fragment& row = a_fragments[thread - lane + part * kLines + lane / kLines * 4 + i];
      const Fragment& col = b_fragments[thread - lane + part * kLines + lane % kLines];
      for (int k = 0; k < kFragment && !(row.is_zero && col.is_zero); ++k) {
        products[count] = product_of(row.factors[k], col.factors[k], part * kFragment + k);
        count += products[count].value != 0 ? 1 : 0;
      }
    }
    float sum =
        accumulate(machine.arch.fp8_accumulator, std::span(products).first(count), kDepth, sums[i]);
    if (machine.defect != nullptr)
      machine.defect->on_matrix_result(machine, lane / kLines * 4 + i, lane % kLines, sum);
    sums[i] = sum;
  }
  active_mask(site);  // every lane has read the fragments
  --machine.block.lanes_in_matrix_unit;
  return sums;
}

}  // namespace kcts::emu
