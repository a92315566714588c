#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace kcts {

struct Ending {
  std::string text;  // such as "exited with status 1"
  bool killed_from_outside = false;
};

/// Variables to set. An empty value removes one.
using Environment = std::map<std::string, std::string>;

/// A command that runs under a keeper, and exchanges lines on kWorkerChannel. Its standard input is
/// empty, and what it prints goes to standard error.
class ChildProcess {
 public:
  ChildProcess(std::vector<std::string> command, const Environment& changes);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  /// A process that has gone shows when its reply is awaited.
  void send(const std::string& line) const;
  /// A line; empty if the process has gone; nothing if the time ran out.
  std::optional<std::string> receive(double seconds);
  /// Gives the process `grace` seconds to end by itself. Whatever it started ends with it.
  Ending stop(double grace);

 private:
  pid_t keeper_ = 0;
  int channel_ = -1;
  int lifeline_ = -1;
  std::string received_;
};

/// Resolved, so that tools which follow child processes, such as compute-sanitizer, know it.
std::string this_program();

}  // namespace kcts
