#pragma once

#include <string>
#include <vector>

namespace kcts {

struct CommandEnd {
  int status;          // as a shell gives it
  std::string signal;  // that killed it, if one did
  double seconds;
};

/// Runs a command with this process's streams and environment, and passes on the signals that would
/// end this one. Refuses a command that cannot be started.
CommandEnd run_in_foreground(std::vector<std::string> command);

}  // namespace kcts
