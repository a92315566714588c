// A fixture whose tests run once for each instruction set that the machine has.
#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <array>

#include "reference/numbers/vectorised.hpp"

namespace kcts {

inline void pretend_widest_is(Isa isa) {
  const std::array<int64_t, 3> targets = {HWY_SCALAR, HWY_AVX2, HWY_AVX3};
  hwy::SetSupportedTargetsForTest(targets.at(static_cast<size_t>(isa)));
  ASSERT_EQ(chosen_isa(), isa);
}

class EachIsa : public testing::TestWithParam<Isa> {
 public:
  static auto all() { return testing::Values(Isa::baseline, Isa::avx2, Isa::avx512); }
  static std::string name(const testing::TestParamInfo<Isa>& info) {
    return std::array{"baseline", "avx2", "avx512"}[static_cast<size_t>(info.param)];
  }

 private:
  void SetUp() override {
    if (GetParam() > chosen_isa()) GTEST_SKIP() << "this processor lacks the instructions";
    pretend_widest_is(GetParam());
  }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

}  // namespace kcts
