// Streams and events. Work is done when it is submitted, unless its stream is being captured.
#pragma once

#include <memory>
#include <optional>

#include "emulator/runtimes/host/graphs.hpp"

#pragma GCC visibility push(default)

namespace kcts::emu::host {

inline constexpr int kHighestPriority = -5;

struct Capture {
  Graph& graph;
  uint64_t id;
  bool is_spoilt = false;
};

/// A point in a graph that is being captured.
struct CapturePoint {
  std::weak_ptr<Capture> capture;
  std::vector<const void*> after;
};

struct Event {
  bool is_timed;
  std::optional<double> seconds = std::nullopt;  // when it was recorded
  CapturePoint point = {};
};

class Stream {
 public:
  Stream(unsigned stream_flags, int stream_priority);

  void submit(Work work);
  /// For the calls that wait, which spoil a capture.
  void synchronise() const;
  void record(Event& event);
  void wait_for(const Event& event);

  void begin_capture();
  Graph& end_capture();
  [[nodiscard]] std::shared_ptr<Capture> capture() const { return point_.capture.lock(); }
  [[nodiscard]] std::span<const void* const> last_nodes() const { return point_.after; }

  unsigned flags;
  int priority;
  uint64_t id;

 private:
  CapturePoint point_;
  std::shared_ptr<Capture> own_capture_;
};

Stream& create_stream(unsigned flags, int priority);
/// Null, 1 and 2 are the default streams.
Stream& stream_of(const void* handle);
void destroy_stream(const void* handle);

Event& create_event(bool is_timed);
Event& event_of(const void* handle);
void destroy_event(const void* handle);
/// By the host's clock.
float milliseconds_between(const Event& start, const Event& end);

}  // namespace kcts::emu::host

#pragma GCC visibility pop
