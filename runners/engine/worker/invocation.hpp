#pragma once

#include <deque>

#include "cases/text/case.hpp"
#include "device/backends/device.hpp"
#include "runners/engine/target.hpp"
#include "runners/engine/worker/stopwatch.hpp"
#include "runners/results/result.hpp"

namespace kcts {

/// The runner's side of the plug-in ABI, for one call, which may be repeated.
class Invocation {
 public:
  /// `grid`, unless 0, is the largest grid that the implementation is told it may launch.
  Invocation(Device& device, const Target& target, Index grid);

  /// Calls the implementation and waits for the device. The result has not judged any output.
  Result run(const kcts_plugin& plugin, const Case& tested, const Attributes& attributes,
             const std::vector<kcts_tensor>& inputs, const std::vector<kcts_tensor>& outputs);

  /// If set, is given the script with which the implementation would show this call failing.
  std::function<void(const char*)> on_script;
  /// If set, times each call.
  Stopwatch* stopwatch = nullptr;

  /// For a call that is running.
  static const Case& case_of(const kcts_call* call) { return *of(call).tested_; }

 private:
  struct Allocation {
    size_t bytes;
    std::vector<std::byte> upload;
    std::unique_ptr<Memory> memory;
  };

  static Invocation& of(const kcts_call* call) { return *static_cast<Invocation*>(call->runner); }
  void* allocate(const void* contents, size_t bytes);
  bool launch(const kcts_launch& launch);
  /// Keeps exceptions out of the plug-in's frames, and throws them again after it returns.
  template <class Work>
  auto shielded(Work work) -> decltype(work());

  Device& device_;
  const Case* tested_ = nullptr;
  std::vector<const char*> without_;  // ends with a null
  kcts_target target_{};
  std::string message_;
  std::exception_ptr error_;
  std::vector<std::string> kernels_;
  std::deque<Allocation> allocations_;
  size_t allocated_ = 0;  // in this call
};

}  // namespace kcts
