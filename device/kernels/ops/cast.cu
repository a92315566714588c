#include "device/interface/ops/cast.hpp"
#include "device/kernels/common.cuh"

namespace kcts::kernels::cast {

/// Four elements as one access of 4, 8 or 16 bytes.
static __device__ __forceinline__ uint4 load_vector(const char* at, int bytes) {
  if (bytes == 4) return *reinterpret_cast<const uint4*>(at);
  if (bytes == 2) {
    const ushort4 v = *reinterpret_cast<const ushort4*>(at);
    return {v.x, v.y, v.z, v.w};
  }
  const uchar4 v = *reinterpret_cast<const uchar4*>(at);
  return {v.x, v.y, v.z, v.w};
}

static __device__ __forceinline__ void store_vector(char* at, int bytes, uint4 v) {
  if (bytes == 4) {
    *reinterpret_cast<uint4*>(at) = v;
  } else if (bytes == 2) {
    *reinterpret_cast<ushort4*>(at) = make_ushort4(v.x, v.y, v.z, v.w);
  } else {
    *reinterpret_cast<uchar4*>(at) = make_uchar4(v.x, v.y, v.z, v.w);
  }
}

static __device__ __forceinline__ uint32_t convert(const Args& args, uint32_t bits) {
  return from_float(args.y.type, to_float(args.x.type, bits), args.clamp);
}

KCTS_KERNEL void cast_vector_kernel(const Args args) {
  const int64_t count = args.x.rows * args.x.cols;
  for (int64_t i = first_thread() * kVector; i < count; i += all_threads() * kVector) {
    if (i + kVector <= count) {
      const uint4 v = load_vector(address_of(args.x, 0, i), args.x.bytes);
      store_vector(
          address_of(args.y, 0, i), args.y.bytes,
          {convert(args, v.x), convert(args, v.y), convert(args, v.z), convert(args, v.w)});
      continue;
    }
    for (int64_t tail = i; tail < count; ++tail) {
      store_bits(args.y, 0, tail, convert(args, load_bits(args.x, 0, tail)));
    }
  }
}
KCTS_EXPORT(cast_vector_kernel);

KCTS_KERNEL void cast_strided_kernel(const Args args) {
  for (int64_t row = blockIdx.y; row < args.x.rows; row += gridDim.y) {
    for (int64_t col = first_thread(); col < args.x.cols; col += all_threads()) {
      store_bits(args.y, row, col, convert(args, load_bits(args.x, row, col)));
    }
  }
}
KCTS_EXPORT(cast_strided_kernel);

}  // namespace kcts::kernels::cast
