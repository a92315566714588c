// What a stand-alone program prints, and how it exits.
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <kcts/emulator.hpp>

#include "twins.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): each test has a process, with one thread
namespace {

using testing::AllOf;
using testing::ExitedWithCode;
using testing::HasSubstr;

void run_bad(std::initializer_list<std::string> names) {
  kcts::emu::select("sm_90");
  for (const std::string& name : names) {
    for (const auto& some : {thread_twins(), memory_twins()}) {
      for (const Twins& twins : some) {
        if (twins.name == name) twins.run(true);
      }
    }
  }
}

[[noreturn]] void run_and_exit(std::initializer_list<std::string> names) {
  run_bad(names);
  std::exit(0);
}

class StandAlone : public testing::Test {
 protected:
  // This style starts the program afresh, so that it reads its environment.
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
  void TearDown() override {
    unsetenv("KCTS_EXPECT");
    if (!folder_.empty()) std::filesystem::remove_all(folder_);
  }

  void expect(const std::string& entries) {
    if (std::getenv("KCTS_EXPECT") != nullptr && folder_.empty()) return;  // the program itself
    folder_ = testing::TempDir() + "kcts-expect-" + std::to_string(getpid());
    std::filesystem::create_directories(folder_);
    std::ofstream(folder_ + "/first.toml") << "version = 1\n";
    std::ofstream(folder_ + "/second.toml") << "version = 1\n" << entries;
    setenv("KCTS_EXPECT", (folder_ + "/first.toml:" + folder_ + "/second.toml").c_str(), 1);
  }

 private:
  std::string folder_;
};

TEST_F(StandAlone, PrintsAFindingBeforeItIsKilled) {
  EXPECT_EXIT((run_bad({"EarlyExit"}), raise(SIGKILL)), testing::KilledBySignal(SIGKILL),
              "kcts: early-exit on emu:sm_90");
}

TEST_F(StandAlone, ExitsThreeIfNothingIsKnown) {
  EXPECT_EXIT(run_and_exit({"Assembly"}), ExitedWithCode(3), "not-modelled");
  EXPECT_EXIT(run_and_exit({"EarlyExit", "Assembly"}), ExitedWithCode(1), "not-modelled");
}

TEST_F(StandAlone, WaivesOneKernelAndNotAnother) {
  expect(R"([[waive]]
kind = "race"
target = "emu:sm_*"
impl = "kcts_emulator_*"
symptom = ["in other", "in reverses"]
reason = "known"
)");
  const auto waived = HasSubstr("race on emu:sm_90 (emulated), waived: known");
  EXPECT_EXIT(run_and_exit({"SharedRace"}), ExitedWithCode(0), waived);
  EXPECT_EXIT(run_and_exit({"SharedRace", "RaceInAWave"}), ExitedWithCode(1),
              AllOf(waived, HasSubstr("in trusts_lockstep")));
}

TEST_F(StandAlone, GoesOnAfterAWaivedStop) {
  expect("[[waive]]\nkind = 'out-of-bounds'\nreason = 'known'\n");
  EXPECT_EXIT(run_and_exit({"ReadPastTheEnd", "EarlyExit"}), ExitedWithCode(1), "early-exit");
}

TEST_F(StandAlone, IgnoresEntriesForSomethingElse) {
  for (const std::string limit : {"op = 'cast'", "target = 'emu:gfx*'", "impl = 'other'",
                                  "impl = '*/tests/*'", "kind = 'race'", "symptom = 'in other'"}) {
    expect("[[waive]]\nreason = 'known'\n" + limit);
    EXPECT_EXIT(run_and_exit({"EarlyExit"}), ExitedWithCode(1), "early-exit") << limit;
  }
}

TEST_F(StandAlone, ReadsTargetsAndImplementationsAsRunsDo) {
  for (const std::string limit : {"target = 'emu:H100'", "impl = 'out/kcts_emulator_tests'"}) {
    expect("[[waive]]\nreason = 'known'\n" + limit);
    EXPECT_EXIT(run_and_exit({"EarlyExit"}), ExitedWithCode(0), "waived") << limit;
  }
}

TEST_F(StandAlone, FailsOnAStaleExpectation) {
  expect("[[expect]]\nkind = 'early-exit'\nreason = 'known'\n");
  EXPECT_EXIT(run_and_exit({"EarlyExit"}), ExitedWithCode(0), "waived");
  EXPECT_EXIT(run_and_exit({}), ExitedWithCode(1), "is stale");
}

TEST_F(StandAlone, RefusesAnEmptyReason) {
  expect("[[waive]]\nreason = ' '\n");
  EXPECT_EXIT(run_and_exit({}), ExitedWithCode(2), "toml:2: the reason is empty");
}

}  // namespace
// NOLINTEND(concurrency-mt-unsafe)
