// Runs loops with the widest vectors that the processor has, from a program built for the
// narrowest. Highway says which those are. The loops are plain C++, so they need none of its types.
#pragma once

#include <cstdint>

namespace kcts {

enum class Isa : uint8_t { baseline, avx2, avx512 };

/// The widest that the processor has. A test narrows it with hwy::SetSupportedTargetsForTest.
Isa chosen_isa();

#ifdef __x86_64__
template <class Work>
[[gnu::target("avx2,fma,bmi2"), gnu::flatten]] void with_avx2(const Work& work) {
  work();
}

template <class Work>
[[gnu::target("avx2,fma,bmi2,avx512f,avx512bw,avx512dq,avx512vl"), gnu::flatten]] void with_avx512(
    const Work& work) {
  work();
}
#endif

/// `work` is compiled once for each instruction set. It should capture by value, so that the
/// compiler knows that its stores change none of its limits.
template <class Work>
void vectorised(const Work& work) {
#ifdef __x86_64__
  if (chosen_isa() == Isa::avx512) return with_avx512(work);
  if (chosen_isa() == Isa::avx2) return with_avx2(work);
#endif
  work();
}

}  // namespace kcts
