#include "reference/numbers/vectorised.hpp"

#include <hwy/targets.h>

#include <atomic>

namespace kcts {

Isa chosen_isa() {
  // Highway asks the processor anew on each call, which takes microseconds. So its answer is kept
  // until Highway withdraws its own choice, as it does when a test overrides the targets.
  static std::atomic<int64_t> targets = 0;
  if (targets == 0 || !hwy::GetChosenTarget().IsInitialized()) {
    targets = hwy::SupportedTargets();
    hwy::GetChosenTarget().Update(targets);
  }
  if ((targets & HWY_AVX3) != 0) return Isa::avx512;
  return (targets & HWY_AVX2) != 0 ? Isa::avx2 : Isa::baseline;
}

}  // namespace kcts
