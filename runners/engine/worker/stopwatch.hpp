#pragma once

#include <algorithm>

#include "device/backends/device.hpp"

namespace kcts {

/// Times calls by the device's clock. It learns how long the host takes to queue a call, and gives
/// the next one twice that as a head start.
class Stopwatch {
 public:
  explicit Stopwatch(Device& device) : device_(device) {}

  /// Starting again forgets the time so far.
  void start() {
    device_.start_clock(host_seconds_ ? 2 * *host_seconds_ + kSlack : 0);
    started_ = Clock::now();
  }

  /// Does nothing if it is stopped already.
  void stop() {
    if (!started_) return;
    // The least, since a call that waits for the device also waits out its head start.
    const double queueing = std::chrono::duration<double>(Clock::now() - *started_).count();
    host_seconds_ = std::min(queueing, host_seconds_.value_or(queueing));
    started_.reset();
    seconds_ = device_.stop_clock();
  }

  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr double kSlack = 5e-5;

  Device& device_;
  std::optional<Clock::time_point> started_;
  std::optional<double> host_seconds_;
  double seconds_ = 0;
};

}  // namespace kcts
