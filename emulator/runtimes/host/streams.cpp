#include "emulator/runtimes/host/streams.hpp"

#include <algorithm>
#include <ctime>
#include <utility>

#include "emulator/runtimes/host/handles.hpp"

namespace kcts::emu::host {
namespace {

uint64_t last_id = 0;

double seconds_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace

Stream::Stream(unsigned stream_flags, int stream_priority)
    : flags(stream_flags),
      priority(std::clamp(stream_priority, kHighestPriority, 0)),
      id(++last_id) {}

void Stream::submit(Work work) {
  const auto captured = capture();
  if (!captured) return work();
  expect(!captured->is_spoilt, Error::capture_invalidated);
  point_.after = {&captured->graph.add(std::move(work), point_.after)};
}

void Stream::synchronise() const {
  const auto captured = capture();
  if (captured) captured->is_spoilt = true;
  expect(!captured, Error::not_while_capturing);
}

void Stream::record(Event& event) {
  event.point = point_;
  event.seconds = capture() ? std::nullopt : std::optional(seconds_now());
}

void Stream::wait_for(const Event& event) {
  const auto joined = event.point.capture.lock();
  if (!joined) return;
  if (!capture()) point_ = {joined, {}};
  expect(capture() == joined, Error::not_while_capturing);
  point_.after.insert(point_.after.end(), event.point.after.begin(), event.point.after.end());
}

void Stream::begin_capture() {
  expect(!capture(), Error::illegal_state);
  own_capture_ = std::make_shared<Capture>(Capture{create_graph(), ++last_id});
  point_ = {own_capture_, {}};
}

Graph& Stream::end_capture() {
  expect(own_capture_ != nullptr, capture() ? Error::capture_unmatched : Error::illegal_state);
  const Capture ended = *std::exchange(own_capture_, nullptr);
  Error error = ended.is_spoilt ? Error::capture_invalidated : Error::none;
  for (const void* leaf : ended.graph.leaves()) {
    if (!ended.is_spoilt && std::count(point_.after.begin(), point_.after.end(), leaf) == 0)
      error = Error::capture_unjoined;
  }
  if (error == Error::none) return ended.graph;
  destroy_graph(&ended.graph);
  throw Refusal{error};
}

Stream& create_stream(unsigned flags, int priority) {
  expect(flags <= 1);
  return Handles<Stream>::add(new Stream(flags, priority));
}

Stream& stream_of(const void* handle) {
  if (reinterpret_cast<uintptr_t>(handle) > 2) return Handles<Stream>::at(handle);
  thread_local Stream& by_default = create_stream(0, 0);
  return by_default;
}

void destroy_stream(const void* handle) { Handles<Stream>::erase(handle); }

Event& create_event(bool is_timed) { return Handles<Event>::add(new Event{is_timed}); }

Event& event_of(const void* handle) { return Handles<Event>::at(handle); }

void destroy_event(const void* handle) { Handles<Event>::erase(handle); }

float milliseconds_between(const Event& start, const Event& end) {
  if (!start.is_timed || !end.is_timed || !start.seconds || !end.seconds)
    throw Refusal{Error::invalid_handle};
  return static_cast<float>(1000 * (*end.seconds - *start.seconds));
}

}  // namespace kcts::emu::host
