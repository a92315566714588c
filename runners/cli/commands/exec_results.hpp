// What the processes of `kcts exec` did, as a run and an exit status.
#pragma once

#include "emulator/runtimes/journal.hpp"
#include "emulator/runtimes/waivers.hpp"
#include "runners/cli/foreground.hpp"
#include "runners/results/run.hpp"

namespace kcts {

struct ExecOutcome {
  /// A record for the command, and one for each kernel and each call that had a finding.
  Run run;
  int status;
  /// Reasons for the status that the processes have not printed.
  std::vector<std::string> remarks;
};

/// `code` is what results say that the kernels ran as.
ExecOutcome judge_exec(const RunHeader& header, const std::string& code,
                       const std::vector<emu::JournalEntry>& journal, emu::Waivers& waivers,
                       const CommandEnd& end);

}  // namespace kcts
