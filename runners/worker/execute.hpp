#pragma once

#include "cases/case.hpp"
#include "device/backends/device.hpp"
#include "runners/result.hpp"
#include "runners/target.hpp"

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
  /// Told when the implementation is entered (true) and when the device is idle again (false).
  std::function<void(bool)> on_running;
  /// Is given a stand-alone script before the implementation runs, as it may not come back.
  std::function<void(const char*)> on_script;
};

/// Fills a case's tensors, runs the implementation in this process, and judges what it did.
Result execute(Subject& subject, const Case& c, const ExecuteOptions& options);

}  // namespace kcts
