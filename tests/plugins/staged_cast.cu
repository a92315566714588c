// A right cast from f32 to f16, with an instruction for each kind of mutation. The tests find its
// lines by their comments.
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <kcts/plugin.h>

#include <cstring>

constexpr int kThreads = 128;

static __global__ void narrow(const float* x, __half* y, int64_t count) {
  __shared__ float tile[kThreads];
  __shared__ int taken;
  __syncthreads();  // spare
  if (count < 0) {
    atomicAdd(reinterpret_cast<int*>(y), 3);  // dead
  }
  const int64_t step = int64_t{gridDim.x} * kThreads;
  for (int64_t first = int64_t{blockIdx.x} * kThreads; first < count; first += step) {
    if (threadIdx.x == 0) taken = 0;
    if (first + threadIdx.x < count) tile[threadIdx.x] = x[first + threadIdx.x];  // load
    __syncthreads();                                                              // filled
    const int slot = atomicAdd(&taken, 1);                                        // share out
    if (first + slot < count) y[first + slot] = __float2half_rn(tile[slot]);      // convert
    __syncthreads();                                                              // emptied
  }
}

static __global__ void idle(int* flag) { *flag = 1; }

static bool is_dense(const DLTensor& matrix) {
  return matrix.ndim == 2 && matrix.strides[1] == 1 && matrix.strides[0] == matrix.shape[1];
}

static kcts_status run(const kcts_call* call) {
  const DLTensor& x = *kcts_find_tensor(call, "x");
  const DLTensor& y = *kcts_find_tensor(call, "y");
  if (x.dtype.bits != 32 || kcts_attribute_is(call, "to", "f16") == 0 ||
      kcts_attribute_is(call, "saturation", "none") == 0 || !is_dense(x) || !is_dense(y)) {
    return KCTS_UNSUPPORTED;
  }
  const int64_t count = x.shape[0] * x.shape[1];
  if (count < 0) idle<<<1, 1>>>(nullptr);
  const int64_t blocks = count / (2 * kThreads) + 1;
  narrow<<<static_cast<unsigned>(blocks < 1 << 20 ? blocks : 1 << 20), kThreads>>>(
      static_cast<const float*>(x.data), static_cast<__half*>(y.data), count);
  return KCTS_OK;
}

const kcts_plugin* kcts_plugin_entry() {
  static const kcts_plugin plugin = {
      .abi_version = KCTS_ABI_VERSION,
      .size = sizeof plugin,
      .name = "staged_cast",
      .offers = [](const char* op) { return int{std::strcmp(op, "cast") == 0}; },
      .run = run,
      .constraints = [](const char*) { return "from=f32,to=f16,saturation=none,x=dense,y=dense"; },
      .reproduce = nullptr,
  };
  return &plugin;
}
