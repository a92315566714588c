// Runs the suite's cases from a GoogleTest program. Link to kcts::library, and write this line at
// namespace scope. docs/plugins.md lists the flags and the variables.
//
//   KCTS_REGISTER_TESTS(.plugin = kcts_plugin_entry(), .targets = {"cuda:0"});
#pragma once

#include <gtest/gtest.h>
#include <kcts/library.h>
#include <kcts/test_program.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <functional>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace kcts {

/// The targets and the arguments are defaults, which flags and environment variables replace.
struct GTestOptions {
  /// The implementation under test; null for the suite's own kernels.
  const kcts_plugin* plugin = nullptr;
  std::vector<std::string> targets = {"emu:gfx942", "emu:sm_90"};
  /// More arguments of `kcts run`, such as {"--tier", "gate"}.
  std::vector<std::string> arguments = {};
  std::string kcts = KCTS_PROGRAM;
};

namespace gtest_detail {

using Words = std::vector<std::string>;

#ifdef GTEST_FLAG_GET  // from GoogleTest 1.12
inline std::string filter() { return GTEST_FLAG_GET(filter); }
inline bool is_brief() { return GTEST_FLAG_GET(brief); }
#else
inline std::string filter() { return testing::GTEST_FLAG(filter); }
inline bool is_brief() { return false; }
#endif

inline Words words_in(std::istream&& stream, char separator) {
  Words words;
  for (std::string word; std::getline(stream, word, separator);) words.push_back(word);
  return words;
}

inline std::vector<const char*> c_strings(const Words& words) {
  std::vector<const char*> strings(words.size() + 1);
  std::transform(words.begin(), words.end(), strings.begin(),
                 [](const std::string& word) { return word.c_str(); });
  return strings;
}

inline std::string suite_of(const char* op) { return std::string("kcts_") + op; }

inline void add_test(const std::string& suite, const char* name,
                     const std::function<void()>& body) {
  struct Test : testing::Test {
    std::function<void()> body;
    void TestBody() override { body(); }
  };
  testing::RegisterTest(suite.c_str(), name, nullptr, nullptr, __FILE__, __LINE__, [body] {
    auto* test = new Test;
    test->body = body;
    return test;
  });
}

inline void run_test(const Words& command) {
  std::string report;
  const auto keep = [](void* user, const char* text) { *static_cast<std::string*>(user) = text; };
  const kcts_test_outcome outcome = kcts_run_test(c_strings(command).data(), keep, &report);
  if (outcome == KCTS_TEST_SKIPPED) GTEST_SKIP() << report;
  if (outcome != KCTS_TEST_PASSED) GTEST_FAIL() << report;
  testing::Test::RecordProperty("kcts", report);  // a pass has limits, which belong in the XML
  if (!is_brief()) std::puts(report.c_str());
}

inline void add_command(void* /*user*/, const char* op, const char* name,
                        const char* const* command) {
  Words words;
  while (*command != nullptr) words.emplace_back(*command++);
  add_test(suite_of(op), name, [words] { run_test(words); });
}

/// CTest lists the tests once, and later asks for each by name. GoogleTest would pass one that is
/// no longer there, as when the targets have changed since.
class MissingTestCheck : public testing::EmptyTestEventListener {
  void OnTestProgramStart(const testing::UnitTest& program) override {
    const std::string patterns = filter().substr(0, filter().find('-'));
    std::set<std::string> missing;
    for (const std::string& name : words_in(std::istringstream(patterns), ':')) {
      if (names_one_of_ours(name)) missing.insert(name);
    }
    for (int i = 0; i < program.total_test_suite_count(); ++i) {
      const testing::TestSuite& suite = *program.GetTestSuite(i);
      for (int j = 0; j < suite.total_test_count(); ++j)
        missing.erase(std::string(suite.name()) + "." + suite.GetTestInfo(j)->name());
    }
    for (const std::string& name : missing) {
      ADD_FAILURE() << "There is no test " << name
                    << ": its op is not offered, or its target is not among those chosen. CTest "
                       "keeps its list of tests until the program is rebuilt, so name every target "
                       "in the source, and choose among them with `ctest -R`.";
    }
  }

  static bool names_one_of_ours(const std::string& pattern) {
    if (pattern.find_first_of("*?") != std::string::npos) return false;
    for (size_t i = 0; kcts_op_name(i) != nullptr; ++i) {
      if (pattern.substr(0, pattern.find('.')) == suite_of(kcts_op_name(i))) return true;
    }
    return false;
  }
};

inline void add_tests(const Words& argv, const GTestOptions& options) {
  const std::vector<const char*> targets = c_strings(options.targets);
  const std::vector<const char*> arguments = c_strings(options.arguments);
  const std::vector<const char*> own = c_strings(argv);
  const kcts_test_program program = {sizeof program, options.plugin,   options.kcts.c_str(),
                                     targets.data(), arguments.data(), own.data()};
  if (const char* reason = kcts_list_tests(&program, add_command, nullptr))
    add_test("kcts_setup", "has_tests", [reason] { GTEST_FAIL() << reason; });
  testing::UnitTest::GetInstance()->listeners().Append(new MissingTestCheck);
}

/// Adds the tests, under the guise of finding the parameters of another, which gets none.
inline std::vector<int> add_tests_for_no_parameters(const GTestOptions& options) {
  add_tests(words_in(std::ifstream("/proc/self/cmdline"), '\0'), options);
  return {};
}

}  // namespace gtest_detail

/// Adds a test `kcts_OP.TARGET` for each op that is offered. Call it first in `main`: kcts starts
/// this same program as its worker, and then the call does not return.
inline void register_tests(int argc, char** argv, const GTestOptions& options = {}) {
  gtest_detail::add_tests({argv, argv + argc}, options);
}

}  // namespace kcts

/// As `register_tests`, but at namespace scope, so that `gtest_main` will do. The arguments are the
/// members of `GTestOptions`. GoogleTest asks for parameters in `InitGoogleTest`, so the plug-in is
/// not touched until every static object of the program has been made.
#define KCTS_REGISTER_TESTS(...)                                   \
  class KctsRegistration : public testing::TestWithParam<int> {};  \
  TEST_P(KctsRegistration, IsNeverRun) {}                          \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(KctsRegistration); \
  INSTANTIATE_TEST_SUITE_P(                                        \
      Kcts, KctsRegistration,                                      \
      testing::ValuesIn(::kcts::gtest_detail::add_tests_for_no_parameters({__VA_ARGS__})))
