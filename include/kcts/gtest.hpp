// Runs the suite's cases from a GoogleTest program. Link to kcts::library.
#pragma once

#include <gtest/gtest.h>
#include <kcts/library.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

namespace kcts {

struct GTestOptions {
  /// The implementation under test; null for the suite's own kernels.
  const kcts_plugin* plugin = nullptr;
  std::vector<std::string> targets = {"emu:gfx942", "emu:sm_90"};
  /// More arguments of `kcts run`, such as {"--tier", "gate"}.
  std::vector<std::string> arguments = {};
  std::string kcts = KCTS_PROGRAM;
};

/// Passes if a command exits 0.
class CommandTest : public testing::Test {
 public:
  explicit CommandTest(std::vector<std::string> command) : command_(std::move(command)) {}

  void TestBody() override {
    std::vector<char*> words(command_.size() + 1);
    std::transform(command_.begin(), command_.end(), words.begin(),
                   [](auto& word) { return word.data(); });
    std::fflush(nullptr);
    pid_t process = 0;
    ASSERT_EQ(posix_spawnp(&process, words[0], nullptr, nullptr, words.data(), environ), 0)
        << "cannot start " << words[0];
    int status = -1;
    waitpid(process, &status, 0);
    EXPECT_TRUE(status == 0) << "kcts's report is above";
  }

 private:
  std::vector<std::string> command_;
};

/// Adds a test `kcts_OP.TARGET` for each op that is offered. Call it first in `main`: kcts starts
/// this same program as its worker, and then the call does not return.
inline void register_tests(int argc, char** argv, const GTestOptions& options = {}) {
  if (argc == 2 && argv[1] == std::string("worker")) std::exit(kcts_serve(options.plugin));
  const std::string implementation =
      options.plugin == nullptr ? "builtin" : std::filesystem::canonical("/proc/self/exe").string();
  for (size_t i = 0; kcts_op_name(i) != nullptr; ++i) {
    const std::string op = kcts_op_name(i);
    if (options.plugin != nullptr && options.plugin->offers(op.c_str()) == 0) continue;
    for (std::string target : options.targets) {
      std::vector<std::string> command = {options.kcts, "run",  "--op",   op,
                                          "--target",   target, "--impl", implementation,
                                          "--shard",    "0/1"};  // GoogleTest has sharded already
      command.insert(command.end(), options.arguments.begin(), options.arguments.end());
      std::replace(target.begin(), target.end(), ':', '_');
      command.insert(command.end(), {"--part", (op + ".").append(target)});  // of the run in --out
      testing::RegisterTest(("kcts_" + op).c_str(), target.c_str(), nullptr, nullptr, __FILE__,
                            __LINE__, [command] { return new CommandTest(command); });
    }
  }
}

}  // namespace kcts
