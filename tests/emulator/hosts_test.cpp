// Several machines in one process, and several host threads.
#include "hosts.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <kcts/emulator.hpp>
#include <thread>

#include "emulator/runtimes/context.hpp"
#include "programs.hpp"
#include "twins.hpp"

namespace kcts::emu {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

constexpr int kRepeats = 50;

class TwoMachines : public testing::Test {
 protected:
  TwoMachines() {
    amd.begin_case(Architectures().find("gfx942"), 0, false);
    nvidia.begin_case(Architectures().find("sm_90"), 0, false);
  }

  static void run(Context& context, const std::vector<Twins>& all, const std::string& name,
                  bool bad) {
    const auto twins = std::ranges::find(all, name, &Twins::name);
    ASSERT_NE(twins, all.end());
    context.make_current();
    twins->run(bad);
  }

  Context amd;
  Context nvidia;
};

TEST_F(TwoMachines, KeepTheirOwnArchitecturesAndFindings) {
  run(amd, thread_twins(), "MaskOf32On64", true);
  run(nvidia, thread_twins(), "MaskOf32On64", true);
  EXPECT_THAT(nvidia.take_findings(), IsEmpty());
  EXPECT_THAT(amd.take_findings(), Contains(Field(&Finding::kind, Kind::wave_mask)));
}

TEST_F(TwoMachines, StopOneAtATime) {
  run(amd, memory_twins(), "ReadPastTheEnd", true);
  EXPECT_EQ(cudaGetLastError(), cudaErrorLaunchFailure);
  nvidia.make_current();
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_THAT(use_launch_syntax(), ElementsAre(14, 114, 214));
}

TEST_F(TwoMachines, DoNotSeeEachOthersSharedMemory) {
  amd.make_current();
  read_shared(true);
  nvidia.make_current();
  read_shared(false);
  EXPECT_THAT(amd.take_findings(), IsEmpty());
  EXPECT_THAT(nvidia.take_findings(), Contains(Field(&Finding::kind, Kind::uninitialised_shared)));
}

TEST_F(TwoMachines, RunFromAHostThreadEach) {
  const auto add_wave_sizes = [](Context& context, int wave) {
    int* total = device_zeros(1);
    for (int i = 0; i < kRepeats; ++i)
      EXPECT_TRUE(context.launch(launch_that_adds_wave_sizes(&total)));
    EXPECT_EQ(*total, kRepeats * 4 * wave);
    EXPECT_THAT(context.take_findings(), IsEmpty());
  };
  const std::jthread other([&] { add_wave_sizes(amd, 64); });
  add_wave_sizes(nvidia, 32);
}

class HostThreads : public testing::Test {
 protected:
  void SetUp() override { select("sm_90"); }
  void TearDown() override {
    for (const Report& report : take_reports()) ADD_FAILURE() << report.evidence;
  }
};

TEST_F(HostThreads, AllocateAndLaunchOnOneMachine) {
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      for (int i = 0; i < kRepeats; ++i) {
        EXPECT_THAT(apply_atomics(), ElementsAre(2016, 63, -63, 255, 4, 128));
        EXPECT_THAT(use_launch_syntax(), ElementsAre(14, 114, 214));
      }
    });
  }
}

TEST_F(HostThreads, RunUncheckedWhileAnotherIsInAKernel) {
  static int sum;
  sum = 0;
  run_kernel_that_calls([] { std::thread([] { sum = sum_ones_on_the_host(100); }).join(); });
  EXPECT_EQ(sum, 100);
}

}  // namespace
}  // namespace kcts::emu
