#include "reference/numbers/vectorised.hpp"

namespace kcts {

Isa widest_isa() {
#ifdef __x86_64__
  const auto all = [](auto... supported) { return (static_cast<bool>(supported) && ...); };
  if (all(__builtin_cpu_supports("avx2"), __builtin_cpu_supports("fma"),
          __builtin_cpu_supports("bmi2"))) {
    return all(__builtin_cpu_supports("avx512f"), __builtin_cpu_supports("avx512bw"),
               __builtin_cpu_supports("avx512dq"), __builtin_cpu_supports("avx512vl"))
               ? Isa::avx512
               : Isa::avx2;
  }
#endif
  return Isa::baseline;
}

Isa& chosen_isa() {
  static Isa chosen = widest_isa();
  return chosen;
}

}  // namespace kcts
