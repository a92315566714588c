// Copies, also to and from symbols.
#include "emulator/runtimes/hip/work.hpp"

using namespace kcts::emu::hip;
using kcts::emu::Region;

namespace {

enum Direction : uint16_t {
  host_to_host = 0,
  to_device = 1,
  to_host = 2,
  on_device = 3,
  inferred = 4,
  on_device_by_engine = 1024,
};

/// One side of hip_Memcpy2D or HIP_MEMCPY3D.
struct Memory {
  int type;
  const void* on_host;
  const void* on_device;
  const void* array;

  [[nodiscard]] const void* start() const {
    const bool is_old = release_of_rocm() < 6;
    if (type == (is_old ? 2 : 10)) lack("HIP's arrays");
    return type == (is_old ? 0 : 1) ? on_host : on_device;
  }
};

/// hip_Memcpy2D.
struct DriverCopy2D {
  struct Side {
    size_t byte, row;
    Memory memory;
    size_t pitch;

    [[nodiscard]] Rows rows() const {
      return Rows{memory.start(), false, pitch}.from(byte, row, 0);
    }
  };

  Side from, to;
  size_t row_bytes, rows;

  [[nodiscard]] Work work() const { return copying(to.rows(), from.rows(), {row_bytes, rows}); }
};

/// HIP_MEMCPY3D, whose numbers had 32 bits before ROCm 6.
template <class Number>
struct DriverCopy3D {
  struct Side {
    Number byte, row, slice, level;
    Memory memory;
    Number pitch, rows_in_slice;

    [[nodiscard]] Rows rows() const {
      return Rows{memory.start(), false, pitch, rows_in_slice}.from(byte, row, slice);
    }
  };

  Side from, to;
  Number row_bytes, rows, slices;

  [[nodiscard]] Work work() const {
    return copying(to.rows(), from.rows(), {row_bytes, rows, slices});
  }
};

Work copying_of_driver(const void* copy) {
  if (release_of_rocm() < 6) return given(static_cast<const DriverCopy3D<unsigned>*>(copy)).work();
  return given(static_cast<const DriverCopy3D<size_t>*>(copy)).work();
}

Rows rows_from(const Copy3D::Side& side) {
  if (side.array != nullptr) lack("HIP's arrays");
  return rows_of(side.memory).from(side.position.x, side.position.y, side.position.z);
}

Rows place_in(const void* symbol, size_t offset, int direction, Direction usual) {
  const Region& variable = variable_of(symbol);
  expect(direction == usual || direction >= on_device, Error::invalid_direction);
  expect(offset <= static_cast<size_t>(variable.end - variable.first));
  return {variable.first + offset};
}

Work between_devices(void* to, const void* from, size_t bytes, int either_device) {
  expect_device(either_device);
  return copying({to, true}, {from, true}, {bytes});
}

}  // namespace

namespace kcts::emu::hip {

// HIP goes by where the memory is, so a wrong direction matters only if none of it is its own.
Work directed(Rows to, Rows from, Extent extent, int direction) {
  expect((direction >= host_to_host && direction <= inferred) || direction == on_device_by_engine,
         Error::invalid_direction);
  const Region* source = Region::at(from.start);
  to.must_be_on_device = direction != host_to_host && direction != inferred &&
                         (source == nullptr || source->space != Region::Space::global);
  return copying(to, from, extent);
}

Work copying_3d(const Copy3D& copy) {
  const auto [x, y, z] = copy.size;
  return directed(rows_from(copy.to), rows_from(copy.from), {x, y, z}, copy.direction);
}

Work to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset, int direction) {
  return directed(place_in(symbol, offset, direction, to_device), {from}, {bytes}, direction);
}

Work from_symbol(void* to, const void* symbol, size_t bytes, size_t offset, int direction) {
  return directed({to}, place_in(symbol, offset, direction, to_host), {bytes}, direction);
}

}  // namespace kcts::emu::hip

extern "C" {

Status hipMemcpy(void* to, const void* from, size_t bytes, int direction) {
  return call([&] { directed({to}, {from}, {bytes}, direction)(); });
}

Status hipMemcpyAsync(void* to, const void* from, size_t bytes, int direction, void* stream) {
  return call([&] { stream_of(stream).submit(directed({to}, {from}, {bytes}, direction)); });
}

Status hipMemcpyHtoD(void* to, const void* from, size_t bytes) {
  return call([&] { directed({to}, {from}, {bytes}, to_device)(); });
}

Status hipMemcpyHtoDAsync(void* to, const void* from, size_t bytes, void* stream) {
  return call([&] { stream_of(stream).submit(directed({to}, {from}, {bytes}, to_device)); });
}

Status hipMemcpyDtoH(void* to, const void* from, size_t bytes) {
  return call([&] { directed({to}, {from}, {bytes}, to_host)(); });
}

Status hipMemcpyDtoHAsync(void* to, const void* from, size_t bytes, void* stream) {
  return call([&] { stream_of(stream).submit(directed({to}, {from}, {bytes}, to_host)); });
}

Status hipMemcpyDtoD(void* to, const void* from, size_t bytes) {
  return call([&] { directed({to}, {from}, {bytes}, on_device)(); });
}

Status hipMemcpyDtoDAsync(void* to, const void* from, size_t bytes, void* stream) {
  return call([&] { stream_of(stream).submit(directed({to}, {from}, {bytes}, on_device)); });
}

// The attributes are hints.
Status hipMemcpyBatchAsync(void** to, void** from, const size_t* bytes, size_t count, void*,
                           size_t*, size_t, size_t* failed, void* stream) {
  return call([&] {
    expect(to != nullptr && from != nullptr && bytes != nullptr);
    for (size_t i = 0; i < count; ++i) {
      offer(failed, i);
      stream_of(stream).submit(copying({to[i]}, {from[i]}, {bytes[i]}));
    }
    offer(failed, SIZE_MAX);
  });
}

Status hipMemcpyPeer(void* to, int device, const void* from, int peer, size_t bytes) {
  return call([&] { between_devices(to, from, bytes, device | peer)(); });
}

Status hipMemcpyPeerAsync(void* to, int device, const void* from, int peer, size_t bytes,
                          void* stream) {
  return call([&] { stream_of(stream).submit(between_devices(to, from, bytes, device | peer)); });
}

Status hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                   size_t rows, int direction) {
  return call([&] {
    directed({to, false, to_pitch}, {from, false, from_pitch}, {width, rows}, direction)();
  });
}

Status hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                        size_t width, size_t rows, int direction, void* stream) {
  return call([&] {
    stream_of(stream).submit(
        directed({to, false, to_pitch}, {from, false, from_pitch}, {width, rows}, direction));
  });
}

Status hipMemcpy3D(const Copy3D* copy) {
  return call([&] { copying_3d(given(copy))(); });
}

Status hipMemcpy3DAsync(const Copy3D* copy, void* stream) {
  return call([&] { stream_of(stream).submit(copying_3d(given(copy))); });
}

Status hipMemcpyParam2D(const DriverCopy2D* copy) {
  return call([&] { given(copy).work()(); });
}

Status hipMemcpyParam2DAsync(const DriverCopy2D* copy, void* stream) {
  return call([&] { stream_of(stream).submit(given(copy).work()); });
}

Status hipDrvMemcpy3D(const void* copy) {
  return call([&] { copying_of_driver(copy)(); });
}

Status hipDrvMemcpy3DAsync(const void* copy, void* stream) {
  return call([&] { stream_of(stream).submit(copying_of_driver(copy)); });
}

Status hipMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                         int direction) {
  return call([&] { to_symbol(symbol, from, bytes, offset, direction)(); });
}

Status hipMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                              int direction, void* stream) {
  return call([&] { stream_of(stream).submit(to_symbol(symbol, from, bytes, offset, direction)); });
}

Status hipMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                           int direction) {
  return call([&] { from_symbol(to, symbol, bytes, offset, direction)(); });
}

Status hipMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                int direction, void* stream) {
  return call([&] { stream_of(stream).submit(from_symbol(to, symbol, bytes, offset, direction)); });
}
}
