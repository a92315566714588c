#include "stand_ins.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <kcts/emulator.hpp>

namespace {

TEST(StandIns, GiveTheVendorsValuesAtTheEdges) {
  for (const bool is_amd : {false, true}) {
    kcts::emu::select(is_amd ? "gfx1100" : "sm_90");
    const std::map<std::string, double> expected = {{"max", INFINITY},
                                                    {"min", -INFINITY},
                                                    {"fmax", INFINITY},
                                                    {"fmin", -INFINITY},
                                                    {"rn above", INT32_MAX},
                                                    {"rz below", INT32_MIN},
                                                    {"rn of NaN", 0},
                                                    {"fp8 of double", 1.125},
                                                    {"fma", 258},
                                                    {"fast quotient", is_amd ? 1 : 0},
                                                    {"NaN differs", is_amd ? 1 : 0},
                                                    {"votes of a fraction", 0},
                                                    {"lanes against", 21},
                                                    {"far shuffle", is_amd ? 0 : 1}};
    EXPECT_EQ(edge_values(), expected);
    for (const auto& report : kcts::emu::take_reports()) ADD_FAILURE() << report.evidence;
  }
}

TEST(StandIns, HaveStreamsEventsAndVersions) {
  for (const auto& [arch, version] : std::map<const char*, int>{
           {"sm_89", 89}, {"sm_100", 100}, {"gfx90a", 90}, {"gfx942", 94}, {"gfx1201", 120}}) {
    kcts::emu::select(arch);
    EXPECT_EQ(use_streams_and_events(), version) << arch;
  }
}

}  // namespace
