// Streams, events and capture.
#include <algorithm>
#include <utility>

#include "emulator/runtimes/hip/work.hpp"

using namespace kcts::emu::hip;

namespace {

constexpr int kLeastPriority = 1;
constexpr int kGreatestPriority = -1;
constexpr unsigned kDisableTiming = 2;

/// hipStreamCaptureStatus.
enum class CaptureStatus : int { none, active, invalidated };  // NOLINT(performance-enum-size)

template <class Value>
Work writing(void* to, Value value) {
  return [=] { copying({to, true}, {&value}, {sizeof value})(); };
}

/// Nothing runs beside a stream, so what does not hold by now never will.
template <class Value>
Work awaiting(const void* address, Value wanted, unsigned condition, Value mask) {
  expect(condition < 4);
  return [=] {
    Value value = 0;
    copying({&value}, {address, true}, {sizeof value})();
    value &= mask;
    const std::array holds = {value >= wanted, value == wanted, (value & wanted) != 0,
                              (~(value | wanted) & mask) != 0};
    if (!holds[condition]) lack("a stream that waits for a value that is written later");
  };
}

}  // namespace

extern "C" {

Status hipStreamCreateWithPriority(void** stream, unsigned flags, int priority) {
  return call([&] {
    give_handle(stream, create_stream(flags, 0));
    stream_of(*stream).priority = std::clamp(priority, kGreatestPriority, kLeastPriority);
  });
}

Status hipStreamCreateWithFlags(void** stream, unsigned flags) {
  return hipStreamCreateWithPriority(stream, flags, 0);
}

Status hipStreamCreate(void** stream) { return hipStreamCreateWithPriority(stream, 0, 0); }

Status hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call([&] { offer(least, kLeastPriority), offer(greatest, kGreatestPriority); });
}

Status hipStreamDestroy(void* stream) {
  return call([&] { destroy_stream(stream); });
}

Status hipStreamSynchronize(void* stream) {
  return call([&] { stream_of(stream).synchronise(); });
}

Status hipStreamGetFlags(void* stream, unsigned* flags) {
  return call([&] { given(flags) = stream_of(stream).flags; });
}

Status hipStreamGetPriority(void* stream, int* priority) {
  return call([&] { given(priority) = stream_of(stream).priority; });
}

Status hipStreamGetId(void* stream, uint64_t* id) {
  return call([&] { given(id) = stream_of(stream).id; });
}

Status hipStreamGetDevice(void* stream, int* device) {
  return call([&] { stream_of(stream), given(device) = 0; });
}

int hipGetStreamDeviceId(void* stream) {
  return call_quietly([&] { stream_of(stream); }) == 0 ? 0 : -1;
}

// They are hints about caches and scheduling.
Status hipStreamSetAttribute(void* stream) {
  return call([&] { stream_of(stream); });
}

Status hipStreamWaitEvent(void* stream, void* event) {
  return call([&] { stream_of(stream).wait_for(event_of(event)); });
}

Status hipStreamWriteValue32(void* stream, void* to, uint32_t value) {
  return call([&] { stream_of(stream).submit(writing(to, value)); });
}

Status hipStreamWriteValue64(void* stream, void* to, uint64_t value) {
  return call([&] { stream_of(stream).submit(writing(to, value)); });
}

Status hipStreamWaitValue32(void* stream, void* address, uint32_t value, unsigned condition,
                            uint32_t mask) {
  return call([&] { stream_of(stream).submit(awaiting(address, value, condition, mask)); });
}

Status hipStreamWaitValue64(void* stream, void* address, uint64_t value, unsigned condition,
                            uint64_t mask) {
  return call([&] { stream_of(stream).submit(awaiting(address, value, condition, mask)); });
}

Status hipLaunchHostFunc(void* stream, void (*function)(void*), void* data) {
  return call([&] { stream_of(stream).submit(calling(function, data)); });
}

Status hipStreamAddCallback(void* stream, void (*callback)(void*, Status, void*), void* data,
                            unsigned flags) {
  return call([&] {
    expect(callback != nullptr && flags == 0);
    stream_of(stream).synchronise();
    callback(stream, 0, data);
  });
}

Status hipEventCreateWithFlags(void** event, unsigned flags) {
  return call([&] { give_handle(event, create_event((flags & kDisableTiming) == 0)); });
}

Status hipEventCreate(void** event) { return hipEventCreateWithFlags(event, 0); }

Status hipEventDestroy(void* event) {
  return call([&] { destroy_event(event); });
}

Status hipEventRecordWithFlags(void* event, void* stream, unsigned flags) {
  return call([&] {
    if (flags != 0 && stream_of(stream).capture()) lack("captures that record external events");
    stream_of(stream).record(event_of(event));
  });
}

Status hipEventRecord(void* event, void* stream) {
  return hipEventRecordWithFlags(event, stream, 0);
}

Status hipEventSynchronize(void* event) {
  return call([&] { event_of(event); });
}

Status hipEventElapsedTime(float* milliseconds, void* start, void* end) {
  return call([&] { given(milliseconds) = milliseconds_between(event_of(start), event_of(end)); });
}

Status hipStreamBeginCapture_spt(void* stream) {
  return call([&] { stream_of(stream).begin_capture(); });
}

Status hipStreamBeginCapture(void* stream) {
  return call([&] {
    const bool is_legacy = reinterpret_cast<uintptr_t>(stream) <= 1;
    expect(!is_legacy, Error::not_while_capturing);
    stream_of(stream).begin_capture();
  });
}

Status hipStreamEndCapture(void* stream, void** graph) {
  return call([&] { given(graph) = nullptr, give_handle(graph, stream_of(stream).end_capture()); });
}

Status hipStreamGetCaptureInfo_v2(void* stream, CaptureStatus* status, uint64_t* id, void** graph,
                                  const void* const** after, size_t* count) {
  return call([&] {
    const auto capture = stream_of(stream).capture();
    given(status) = CaptureStatus::none;
    if (!capture) return;
    *status = capture->is_spoilt ? CaptureStatus::invalidated : CaptureStatus::active;
    offer(id, capture->id);
    offer(graph, &capture->graph);
    offer(after, stream_of(stream).last_nodes().data());
    offer(count, stream_of(stream).last_nodes().size());
  });
}

Status hipStreamGetCaptureInfo(void* stream, CaptureStatus* status, uint64_t* id) {
  return hipStreamGetCaptureInfo_v2(stream, status, id, nullptr, nullptr, nullptr);
}

Status hipStreamIsCapturing(void* stream, CaptureStatus* status) {
  return hipStreamGetCaptureInfo(stream, status, nullptr);
}

Status hipThreadExchangeStreamCaptureMode(int* mode) {
  thread_local int current = 0;
  return call([&] { std::swap(given(mode), current); });
}
}
