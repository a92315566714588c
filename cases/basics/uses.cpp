// The primitives on which the kernels of the suite's ordinary ops rely. A real GPU cannot be
// watched, so they are declared here, and tests/primitives holds them to what the emulator sees.
#include "cases/basics/basic.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

using namespace primitive;

enum Use : uint16_t {
  shared = 1 << 0,
  barriers = 1 << 1,
  wave_barriers = 1 << 2,
  shuffles = 1 << 3,
  votes = 1 << 4,
  counts = 1 << 5,     // by atomic adds of integers
  swaps = 1 << 6,      // by compare-and-swap
  adds_f32 = 1 << 7,   // atomically
  adds_half = 1 << 8,  // atomically, if an output is f16 or bf16
  narrows = 1 << 9,    // to the FP8 types of the case
  widens = 1 << 10,    // from them
  mfma = 1 << 11,
  wgmma = 1 << 12,
  adds_vectors = 1 << 13,
  wmma = 1 << 14,

  stages = shared | barriers,
  reduces = stages | shuffles,
  adds = adds_f32 | adds_half,
};

struct Row {
  const char* ops;      // a glob
  const char* kernels;  // likewise
  int uses;
};

constexpr auto kRows = std::to_array<Row>({
    {"batch_index_select_backward", "batch_long_runs_*", stages},
    {"batch_index_select_backward", "*_count_runs_*", counts | swaps},
    {"cast", "*", narrows | widens},
    {"dequantize_mx", "*", widens},
    {"embedding_bag*", "embedding_long_*", reduces},
    {"embedding_bag*", "embedding_short_*", shuffles},
    {"embedding_bag_backward", "embedding_short_*", votes},
    {"fp8_gemv", "*", reduces | widens},
    {"group_index_select_backward", "*_add_kernel", adds},
    {"group_index_select_backward", "*_count_runs_*", counts | swaps},
    {"group_index_select_backward", "vector_scatter_*", adds_vectors},
    {"*grouped_mm", "*", stages},
    {"index_add", "*add*", adds},
    {"jagged_acc_weights_and_counts", "add_*", adds_f32},
    {"jagged_index_select*", "jagged_*", shuffles},
    {"*jagged_index_select*", "picks_*", reduces},
    {"*jagged_index_select_backward", "*_add_kernel", adds},
    {"jagged_softmax*", "*", reduces},
    {"jagged_unique_indices", "*unique*", reduces},
    {"kv_cache_store", "kv_store_*", narrows},
    {"lru_cache_insert", "lru_*", shared | wave_barriers | votes | counts},
    {"moe_mm", "*", stages | widens},
    {"moe_topk", "*", shuffles},
    {"quantize_blockwise", "*", reduces | narrows},
    {"quantize_mx", "*", shuffles | narrows},
    {"quantize_mx4", "*", reduces},
    {"quantize_nvfp4", "*", narrows},
    {"quantize_rowwise", "*", shuffles | narrows},
    {"quantize_rowwise", "*_long_*", stages},
    {"*_quantize", "*", reduces | narrows},
    {"scaled_grouped_mm", "scaled_grouped_mm_[kg]*", widens},
    {"scaled_grouped_mm", "*_mfma_*", mfma},
    {"scaled_grouped_mm", "*_wmma_*", wmma},
    {"scaled_grouped_mm", "hopper_*", wgmma},
    {"scaled_mm", "*", stages | widens},
    {"scatter_add", "add_along_*", adds},
    {"subwarp_reduce", "*", shuffles},
});

int uses_of(const std::string& op, const Names& kernels) {
  int uses = 0;
  for (const Row& row : kRows) {
    const auto is_launched = [&](const std::string& name) {
      return matches_glob(row.kernels, name);
    };
    if (matches_glob(row.ops, op) && (kernels.empty() || std::ranges::any_of(kernels, is_launched)))
      uses |= row.uses;
  }
  return uses;
}

/// Those that follow from the types of the case's tensors.
void add_typed(std::set<std::string>& names, int uses, const Case& c, const Traits& chip) {
  const Problem problem(c);
  for (const auto& entry : problem.call().inputs) {
    const DType dtype = entry.second.dtype();
    // On NVIDIA's chips the kernels widen FP8 in software.
    if ((uses & widens) != 0 && is_native(dtype, chip) && chip.vendor == "amd")
      names.insert(conversion(dtype, DType::f32));
  }
  for (const Answer& answer : problem.answers()) {
    const DType dtype = answer.value.dtype();
    if ((uses & narrows) != 0 && is_native(dtype, chip))
      names.insert(conversion(DType::f32, dtype));
    if ((uses & adds_half) != 0 && format_of(dtype).bytes == 2) {
      // Compare-and-swap stands in for whichever of the two the chip lacks.
      names.insert({atomic("add", dtype), atomic("cas")});
      if (has_packed_atomic(dtype, chip)) names.insert(atomic("add", dtype, true));
    }
  }
}

}  // namespace

Names primitives_used(const Case& c, const Traits& chip, const Names& kernels) {
  if (const Basic* basic = find_basic(c.op())) return basic->subject(c).uses;
  const int uses = uses_of(c.op(), kernels);
  std::set<std::string> names;
  const auto add_if = [&](Use use, const std::string& name) {
    if ((uses & use) != 0) names.insert(name);
  };
  add_if(shared, kShared);
  add_if(barriers, kBarrier);
  add_if(wave_barriers, kWaveBarrier);
  add_if(shuffles, kShuffle);
  add_if(votes, kVote);
  add_if(counts, atomic("add"));
  add_if(swaps, atomic("cas"));
  add_if(adds_f32, atomic("add", DType::f32));
  if (has_vector_atomics(chip)) add_if(adds_vectors, kVectorAtomic);
  if (chip.fp8_mfma) add_if(mfma, matrix("mfma", DType::e5m2));
  if (chip.wmma == "rdna4") add_if(wmma, matrix("wmma", DType::e5m2));
  if (chip.name == "sm_90") {
    add_if(wgmma, matrix("wgmma", DType::e5m2));
    add_if(wgmma, conversion(DType::f32, DType::bf16));
  }
  if ((uses & (narrows | widens | adds_half)) != 0) add_typed(names, uses, c, chip);
  return joined(of_launch(2, 2, {kLoad}), {names.begin(), names.end()});
}

}  // namespace kcts
