// How the processes of `kcts exec` learn their part, and tell it what happened.
#pragma once

#include <vector>

#include "support/finding.hpp"

namespace kcts::emu {

/// Variables of the environment. Only the first is needed. Lists have a file on each line.
inline constexpr const char* kExecTarget = "KCTS_EXEC_TARGET";
inline constexpr const char* kExecSeed = "KCTS_EXEC_SEED";
inline constexpr const char* kExecProfiles = "KCTS_EXEC_PROFILES";
inline constexpr const char* kExecExpectations = "KCTS_EXEC_EXPECT";
inline constexpr const char* kExecProgram = "KCTS_EXEC_PROGRAM";
inline constexpr const char* kExecJournal = "KCTS_EXEC_JOURNAL";
/// The pytest plug-in sets this, so as to know a test's entries, even those of its child processes.
inline constexpr const char* kExecTest = "KCTS_EXEC_TEST";

struct JournalEntry {
  enum class Event : char {
    launch = 'L',
    approximation = 'A',
    finding = 'F',
    waived_finding = 'W',
    host_operator = 'H',
  };

  Event event;
  std::string subject;  // a kernel, or a function of the runtime
  Finding finding = {};
  std::string test = {};
};

/// Is on disk at once, and whole, however many processes write.
void append_to_journal(const std::string& path, const JournalEntry& entry);
[[gnu::visibility("default")]] std::vector<JournalEntry> read_journal(const std::string& path);

}  // namespace kcts::emu
