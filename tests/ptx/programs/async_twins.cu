// Asynchronous copies and multiplications, and the waits for them.
#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_pipeline_primitives.h>

#include "twins.cuh"

namespace {

constexpr int kBytes = kThreads * sizeof(int);

__global__ void waits_for_the_wrong_group(int* data, bool bad) {
  __shared__ int stages[2][kThreads];
  for (auto& stage : stages) {
    __pipeline_memcpy_async(&stage[threadIdx.x], &data[threadIdx.x], sizeof(int));
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  expect(stages[bad ? 1 : 0][threadIdx.x] == 0);  // here
  __pipeline_wait_prior(0);
}

__global__ void reads_the_copy_of_another(int* data, bool bad) {
  __shared__ int stage[kThreads];
  __pipeline_memcpy_async(&stage[threadIdx.x], &data[threadIdx.x], sizeof(int));
  __pipeline_commit();
  if (bad) __syncthreads();
  __pipeline_wait_prior(0);
  if (!bad) __syncthreads();
  expect(stage[threadIdx.x ^ 32] == 0);  // here
}

struct Barrier {
  __device__ void init(bool syncs = true) {
    if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(at()) : "memory");
    asm volatile("fence.proxy.async;");
    if (syncs) __syncthreads();
  }
  __device__ void expect_bytes(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(at()), "r"(bytes));
  }
  __device__ void wait(int parity) {
    asm volatile(
        "{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1;"
        "@!done bra again; }" ::"r"(at()),
        "r"(parity)  // here
        : "memory");
  }
  __device__ unsigned at() { return in_shared(&state); }
  uint64_t state;
};

__device__ void load_in_bulk(int* to, const int* from, int bytes, Barrier& barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1], %2, [%3];" ::"r"(in_shared(to)),
      "l"(from), "r"(bytes), "r"(barrier.at())  // here
      : "memory");
}

enum class Slip : char { parity, bytes, reuse, overrun, no_barrier };

template <Slip kSlip>
__global__ void loads_twice(int* data, bool bad) {
  __shared__ alignas(16) int stage[kThreads];
  __shared__ Barrier barrier;
  const auto slips = [=](Slip slip) { return bad && slip == kSlip; };
  barrier.init(!slips(Slip::no_barrier));
  for (int round = 0; round < 2; ++round) {
    if (threadIdx.x == 0) {
      barrier.expect_bytes(kBytes + (slips(Slip::bytes) ? 16 : 0));
      load_in_bulk(stage, data + (slips(Slip::overrun) ? 4 : 0), kBytes, barrier);
    }
    barrier.wait(slips(Slip::parity) ? 0 : round);
    expect(stage[threadIdx.x] == 0);  // here
    if (round == 0 && !slips(Slip::reuse)) __syncthreads();
  }
}

__global__ void loads_a_box(const __grid_constant__ CUtensorMap map, bool bad) {
  __shared__ alignas(128) int box[kThreads];
  __shared__ Barrier barrier;
  barrier.init();
  if (threadIdx.x == 0) {
    barrier.expect_bytes(kBytes);
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [%0], [%1, {0, 0}], [%2];" ::"r"(in_shared(box)),
        "l"(&map), "r"(barrier.at())
        : "memory");
  }
  bad ? __syncthreads() : barrier.wait(0);
  expect(box[threadIdx.x] == 0);  // here
  barrier.wait(0);
}

void maps_a_tensor(bool bad) {
  void* encode = nullptr;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault);
  const cuuint64_t sizes[] = {16, kThreads / 16};
  const cuuint64_t stride = 16 * sizeof(int);
  const cuuint32_t box[] = {16, kThreads / 16};
  const cuuint32_t steps[] = {1, 1};
  CUtensorMap map{};
  reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(encode)(&map, CU_TENSOR_MAP_DATA_TYPE_INT32,
                                                              2, device_zeros(kThreads), sizes,
                                                              &stride, box, steps, {}, {}, {}, {});
  loads_a_box<<<1, kThreads>>>(map, bad);
}

template <bool kReuses>
__global__ void stores_in_bulk(void* data, bool bad) {
  __shared__ alignas(16) int stage[kThreads];
  stage[threadIdx.x] = 1;
  asm volatile("fence.proxy.async;");
  __syncthreads();
  if (threadIdx.x == 0) {
    asm volatile(
        "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
        "cp.async.bulk.commit_group;" ::"l"(data),
        "r"(in_shared(stage)), "n"(kBytes)  // here
        : "memory");
    if (!bad) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
  }
  __syncthreads();
  if (kReuses) static_cast<volatile int*>(stage)[threadIdx.x] = 2;  // here
}

template <bool kWritesOperand>
__global__ void multiplies(int* data, bool bad) {
  __shared__ alignas(128) unsigned ones[4 * kThreads];
  for (int i = 0; i < 4; ++i) ones[i * kThreads + threadIdx.x] = 0x3C003C00;
  asm volatile("fence.proxy.async;");
  __syncthreads();
  const uint64_t matrix = in_shared(ones) / 16 | uint64_t{8} << 16 | uint64_t{16} << 32;
  float d[4] = {};
  asm volatile(
      "wgmma.fence.sync.aligned;"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;"
      "wgmma.commit_group.sync.aligned;"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "l"(matrix)
      : "memory");
  if (!bad) asm volatile("wgmma.wait_group.sync.aligned 0;" : "+f"(d[0])::"memory");
  __syncthreads();
  if (kWritesOperand) static_cast<volatile unsigned*>(ones)[threadIdx.x] = 0;  // here
  if (!kWritesOperand) data[threadIdx.x] = static_cast<int>(d[0]);             // here
  asm volatile("wgmma.wait_group.sync.aligned 0;" : "+f"(d[0])::"memory");
  expect(d[0] == 16);
}

}  // namespace

std::vector<Twins> async_twins() {
  const char* arch = "sm_90";
  const char* missing = "missing-wait";
  return {
      {"WrongGroup", arch, missing, "read of shared .*stages", run<waits_for_the_wrong_group>},
      {"BarrierBeforeTheWait", arch, "missing-wait|race", "stage", run<reads_the_copy_of_another>},
      {"WrongParity", arch, "missing-wait|race|never-ends", "", run<loads_twice<Slip::parity>>},
      {"BytesThatNeverCome", arch, "never-ends", "", run<loads_twice<Slip::bytes>>},
      {"StageReusedEarly", arch, "missing-wait|race", "stage", run<loads_twice<Slip::reuse>>},
      {"BulkOverrun", arch, "out-of-bounds", "512-byte read", run<loads_twice<Slip::overrun>>},
      {"BarrierNotYetMade", arch, "race|uninitialised-shared", "barrier",
       run<loads_twice<Slip::no_barrier>>},
      {"BoxNotAwaited", arch, missing, "read of shared .*box", maps_a_tensor},
      {"SourceReusedEarly", arch, missing, "write.* shared .*stage", run<stores_in_bulk<true>>},
      {"ExitBeforeTheStore", arch, missing, "exits", run<stores_in_bulk<false>>},
      {"ProductUsedEarly", arch, missing, "wgmma", run<multiplies<false>>},
      {"OperandReusedEarly", arch, missing, "write.* shared .*ones", run<multiplies<true>>}};
}
