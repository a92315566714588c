#pragma once

#include "cases/families/problem.hpp"
#include "runners/engine/worker/buffer.hpp"
#include "runners/engine/worker/invocation.hpp"

namespace kcts {

/// An implementation on a device.
struct Subject {
  Target target;
  std::unique_ptr<Device> device;
  const kcts_plugin* plugin;
};

struct ExecuteOptions {
  bool explain = false;  // look for a variant that a wrong answer matches
  std::string dump;      // a folder for the tensors, or empty
  /// Told when the implementation is entered and when the device is idle again.
  std::function<void(bool running, bool large)> on_running;
  /// Is given a stand-alone script before the implementation runs, as it may not come back.
  std::function<void(const char*)> on_script;
  bool with_bits = false;  // for Result::bits
  bool is_whole = false;   // the emulator runs every block, even of a large case
};

/// A case's tensors on a device, and an implementation to call on them in this process.
/// Everything here throws Unsupported if the case cannot run.
class Execution {
 public:
  Execution(Subject& subject, const Case& c, const ExecuteOptions& options);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  /// Runs the implementation. The result has not judged any output.
  Result call(Stopwatch* stopwatch = nullptr);
  /// Runs it, and judges what it did.
  Result test();

 private:
  void judge(Result& result);

  Subject& subject_;
  Device& device_;
  const Case& case_;
  const ExecuteOptions& options_;
  Problem problem_;
  std::deque<Buffer> inputs_;
  std::deque<Buffer> outputs_;
  Invocation invocation_;
};

/// Runs the case, after the earlier call that a warm one asks for, and judges it.
Result test_case(Subject& subject, const Case& c, const ExecuteOptions& options);

}  // namespace kcts
