// group_index_select for f32 and i64, as a CUDA kernel with an ordinary launch:
//
//   kcts run --target emu:gfx942 --impl ./libcuda_plugin.so
//
// Built by nvcc as a shared library, the same file is a plug-in for cuda:0.
#include <cuda_runtime.h>
#include <kcts/plugin.h>

#include <string>

struct Matrix {
  unsigned* data;
  int64_t row_stride;
  int64_t col_stride;
};

static __global__ void gather(Matrix from, Matrix to, const int64_t* indices, int64_t rows,
                              int64_t cols) {
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    for (int64_t col = threadIdx.x; col < cols; col += blockDim.x) {
      to.data[row * to.row_stride + col * to.col_stride] =
          from.data[indices[row] * from.row_stride + col * from.col_stride];
    }
  }
}

static Matrix matrix_of(const DLTensor& tensor) {
  return {static_cast<unsigned*>(tensor.data), tensor.strides[0], tensor.strides[1]};
}

static kcts_status run(const kcts_call* call) {
  for (int64_t member = 0; member < kcts_count_members(call, "input"); ++member) {
    const DLTensor& from = *kcts_find_member(call, "input", member);
    const DLTensor& indices = *kcts_find_member(call, "indices", member);
    const DLTensor& to = *kcts_find_member(call, "output", member);
    if (from.dtype.bits != 32 || indices.dtype.bits != 64 || indices.strides[0] != 1) {
      call->explain(call, "it takes f32 rows and contiguous i64 indices");
      return KCTS_UNSUPPORTED;
    }
    if (to.shape[0] == 0) continue;
    const auto blocks = static_cast<unsigned>(min(to.shape[0], int64_t{65535}));
    // clang-format off
    gather<<<blocks, 128>>>(matrix_of(from), matrix_of(to),
                            static_cast<const int64_t*>(indices.data), to.shape[0], to.shape[1]);
    // clang-format on
  }
  const cudaError_t error = cudaGetLastError();
  if (error != cudaSuccess) call->explain(call, cudaGetErrorString(error));
  return error == cudaSuccess ? KCTS_OK : KCTS_ERROR;
}

const kcts_plugin* kcts_plugin_entry() {
  static const kcts_plugin plugin = {
      KCTS_ABI_VERSION,
      sizeof plugin,
      "gather",
      [](const char* op) { return op == std::string("group_index_select") ? 1 : 0; },
      run,
      [](const char*) { return "dtype=f32,index=i64,indices=dense"; },
      nullptr};
  return &plugin;
}
