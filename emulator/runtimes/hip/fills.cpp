// Fills.
#include "emulator/runtimes/hip/work.hpp"

using namespace kcts::emu::hip;

namespace {

template <class Value>
Work filling_with(Value value, void* to, size_t count, size_t rows = 1, size_t pitch = 0) {
  expect(count <= SIZE_MAX / sizeof value);
  return filling({to, true, pitch}, value, sizeof value, {count * sizeof value, rows});
}

}  // namespace

extern "C" {

Status hipMemset(void* to, int value, size_t count) {
  return call([&] { filling_with<uint8_t>(value, to, count)(); });
}

Status hipMemsetAsync(void* to, int value, size_t count, void* stream) {
  return call([&] { stream_of(stream).submit(filling_with<uint8_t>(value, to, count)); });
}

Status hipMemsetD16(void* to, uint16_t value, size_t count) {
  return call([&] { filling_with(value, to, count)(); });
}

Status hipMemsetD16Async(void* to, uint16_t value, size_t count, void* stream) {
  return call([&] { stream_of(stream).submit(filling_with(value, to, count)); });
}

Status hipMemsetD32(void* to, uint32_t value, size_t count) {
  return call([&] { filling_with(value, to, count)(); });
}

Status hipMemsetD32Async(void* to, uint32_t value, size_t count, void* stream) {
  return call([&] { stream_of(stream).submit(filling_with(value, to, count)); });
}

Status hipMemset2D(void* to, size_t pitch, int value, size_t width, size_t rows) {
  return call([&] { filling_with<uint8_t>(value, to, width, rows, pitch)(); });
}

Status hipMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t rows,
                        void* stream) {
  return call(
      [&] { stream_of(stream).submit(filling_with<uint8_t>(value, to, width, rows, pitch)); });
}

Status hipMemsetD2D16(void* to, size_t pitch, uint16_t value, size_t width, size_t rows) {
  return call([&] { filling_with(value, to, width, rows, pitch)(); });
}

Status hipMemsetD2D16Async(void* to, size_t pitch, uint16_t value, size_t width, size_t rows,
                           void* stream) {
  return call([&] { stream_of(stream).submit(filling_with(value, to, width, rows, pitch)); });
}

Status hipMemsetD2D32(void* to, size_t pitch, uint32_t value, size_t width, size_t rows) {
  return call([&] { filling_with(value, to, width, rows, pitch)(); });
}

Status hipMemsetD2D32Async(void* to, size_t pitch, uint32_t value, size_t width, size_t rows,
                           void* stream) {
  return call([&] { stream_of(stream).submit(filling_with(value, to, width, rows, pitch)); });
}

Status hipMemset3D(Pitched to, int value, Size3 size) {
  return call([&] { filling(rows_of(to), value, 1, {size.x, size.y, size.z})(); });
}

Status hipMemset3DAsync(Pitched to, int value, Size3 size, void* stream) {
  return call(
      [&] { stream_of(stream).submit(filling(rows_of(to), value, 1, {size.x, size.y, size.z})); });
}
}
