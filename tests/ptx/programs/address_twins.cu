// Limits, bounds, lifetimes, and values that nothing has written.
#include <cassert>
#include <cstdio>

#include "twins.cuh"

namespace {

__global__ void __launch_bounds__(64) bounded(int* /*data*/, bool /*bad*/) {}
template <int kWhich>
__global__ void idle() {}

template <int kWhich>
__global__ void overruns_one_of_three(int* data, bool bad) {
  __shared__ int first[kThreads];
  __shared__ int second[kThreads];
  __shared__ int third[kThreads];
  const auto index = [=](int which) { return threadIdx.x + (bad && which == kWhich ? 1 : 0); };
  first[index(0)] = second[index(1)] = third[index(2)] = 1;  // here
  __syncthreads();
  data[threadIdx.x] = first[threadIdx.x ^ 1] + second[threadIdx.x ^ 1] + third[threadIdx.x ^ 1];
}

__global__ void overruns_the_stack(int* data, bool bad) {
  int counts[8] = {};
  ++counts[threadIdx.x % (bad ? 9 : 8)];  // here
  data[threadIdx.x] = counts[data[threadIdx.x]];
}

__constant__ int weights[8];
__device__ int totals[8];

__global__ void overruns_a_constant(int* data, bool bad) {
  data[threadIdx.x] = weights[threadIdx.x % (bad ? 9 : 8)];  // here
}

__global__ void overruns_a_variable(int* /*data*/, bool bad) {
  atomicAdd(&totals[threadIdx.x % (bad ? 9 : 8)], 1);  // here
}

__global__ void fills(int* data) {
  data[threadIdx.x] = 1;  // here
}

void frees_first(bool bad) {
  int* data = nullptr;
  cudaMalloc(&data, kThreads * sizeof(int));
  if (bad) cudaFree(data);
  fills<<<1, kThreads>>>(data);
  if (!bad) cudaFree(data);
}

__device__ __noinline__ void leaks_its_frame(int* volatile* place, int index, bool bad) {
  int own[4] = {1, 2, 3, 4};
  if (bad) *place = &own[index];
}

__global__ void reads_a_returned_frame(int* data, bool bad) {
  int* volatile pointer = &data[threadIdx.x];
  leaks_its_frame(&pointer, data[threadIdx.x], bad);
  data[threadIdx.x] = *pointer;  // here
}

__global__ void misaligns_shared(int* data, bool bad) {
  extern __shared__ int dynamic[];
  if (threadIdx.x == 0) *reinterpret_cast<int2*>(dynamic + (bad ? 1 : 2)) = {1, 2};  // here
  __syncthreads();
  data[threadIdx.x] = dynamic[2];
}

/// An array on the stack, of which a bad kernel leaves the last element unwritten.
struct Scratch {
  __device__ explicit Scratch(bool bad) {
    for (int i = 0; i < (bad ? 7 : 8); ++i) values[i] = i;
  }
  __device__ int pick() const volatile { return values[threadIdx.x % 8]; }
  int values[8];
};

__global__ void branches_on_unwritten(int* data, bool bad) {
  if (Scratch(bad).pick() > 3) atomicAdd(data, 1);  // here
}

__global__ void indexes_by_unwritten(int* data, bool bad) {
  atomicAdd(&data[Scratch(bad).pick() & 7], 1);  // here
}

__global__ void stores_what_unwritten_gave(int* data, bool bad) {
  const int value = Scratch(true).pick();
  data[threadIdx.x] = bad ? value * 3 : value;  // here
}

struct alignas(16) Padded {
  char tag;
  int values[2];
};

__global__ void copies_a_struct(int* data, bool bad) {
  __shared__ Padded items[32];
  if (threadIdx.x < (bad ? 31 : 32)) {
    items[threadIdx.x].tag = 1;
    items[threadIdx.x].values[0] = items[threadIdx.x].values[1] = 2;
  }
  __syncthreads();
  if (threadIdx.x < 32) reinterpret_cast<Padded*>(data)[threadIdx.x] = items[threadIdx.x];  // here
}

__global__ void loads_before_it_knows(int* data, bool bad) {
  __shared__ int half[kThreads];
  if (threadIdx.x < 64) half[threadIdx.x] = 1;
  __syncthreads();
  const int twice = 2 * static_cast<volatile int*>(half)[threadIdx.x];
  data[threadIdx.x] = threadIdx.x < (bad ? 65 : 64) ? twice : 0;  // here
}

__global__ void scans_a_histogram(int* data, bool bad) {
  __shared__ int counts[32];
  if (!bad) counts[threadIdx.x] = 0;
  __syncwarp();
  atomicAdd(&counts[data[threadIdx.x]], 1);
  __syncwarp();
  const int own = counts[threadIdx.x];
  int sum = own;
  for (int distance = 1; distance < 32; distance *= 2) {
    const int earlier = __shfl_up_sync(~0U, sum, distance);
    if (threadIdx.x >= distance) sum += earlier;
  }
  data[threadIdx.x] = sum - own;  // here
}

__global__ void sets_a_bit_field(int* data, bool bad) {
  struct Fields {
    unsigned low : 4, high : 28;
  };
  __shared__ Fields fields[kThreads];
  if (!bad || threadIdx.x > 0) fields[threadIdx.x].low = 3;
  __syncthreads();
  data[threadIdx.x] = fields[threadIdx.x ^ 1].low + 1;  // here
}

__global__ void all_store_one_value(int* data, bool bad) {
  data[0] = bad ? static_cast<int>(threadIdx.x) : 7;  // here
}

#ifndef __HIP__  // The others are compiled for AMD's chips too.

__global__ void __cluster_dims__(2) in_pairs(int* /*data*/, bool /*bad*/) {}

void opts_in(bool bad) {
  constexpr int kBytes = 50 * 1024;
  cudaFuncSetAttribute(idle<1>, cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes);
  (bad ? idle<0> : idle<1>)<<<1, 1, kBytes>>>();
}

__global__ void overruns_the_heap(int* /*data*/, bool bad) {
  auto* own = static_cast<volatile char*>(malloc(10));
  own[bad ? 10 : 9] = 1;  // here
  free(const_cast<char*>(own));
}

__global__ void frees_on_the_device(int* data, bool bad) {
  auto* own = static_cast<int*>(malloc(sizeof(int)));
  *own = 1;
  if (bad) free(own);
  data[threadIdx.x] = *static_cast<volatile int*>(own);  // here
  if (!bad) free(own);
}

__global__ void __cluster_dims__(2) outlives_its_neighbour(int* data, bool bad) {
  __shared__ int value;
  value = 1;
  sync_cluster();
  data[blockIdx.x] = *in_other_block(&value);  // here
  if (!bad) sync_cluster();
}

__global__ void prints_what_is_unwritten(int* /*data*/, bool bad) {
  extern __shared__ int words[];
  if (!bad) words[threadIdx.x] = 0;
  __syncthreads();
  if (threadIdx.x == 0) printf("%.0d", words[1]);  // here
}

__global__ void asserts(int* /*data*/, bool bad) {
  assert(threadIdx.x != 70 || !bad);  // here
}

__global__ void reaches_the_unknown(int* /*data*/, bool bad) {
  if (bad) asm volatile("pmevent 1;");  // here
}

#endif

}  // namespace

std::vector<Twins> address_twins() {
  const char* arch = "sm_90";
  const char* bounds = "out-of-bounds";
  return {
      {"BlockSize", arch, "launch-limit", "1056",
       [](bool bad) { idle<0><<<1, dim3(32, bad ? 33 : 32)>>>(); }},
      {"GridY", arch, "launch-limit", "grid.y is 65536",
       [](bool bad) { idle<0><<<dim3(1, bad ? 65536 : 9), 1>>>(); }},
      {"LaunchBounds", arch, "launch-limit", "65 threads.*allow 64",
       [](bool bad) { bad ? run<bounded, 1, 65>(bad) : run<bounded, 1, 64>(bad); }},
      {"FirstShared", arch, bounds, "first at byte 512", run<overruns_one_of_three<0>>},
      {"SecondShared", arch, bounds, "second at byte 512", run<overruns_one_of_three<1>>},
      {"ThirdShared", arch, bounds, "third at byte 512", run<overruns_one_of_three<2>>},
      {"LocalOverrun", arch, bounds, "local memory .* at byte 32", run<overruns_the_stack>},
      {"ConstantOverrun", arch, bounds, "weights at byte 32", run<overruns_a_constant>},
      {"VariableOverrun", arch, bounds, "totals at byte 32", run<overruns_a_variable>},
      {"FreedByTheHost", arch, "use-after-free", "write", frees_first},
      {"ReturnedFrame", arch, "use-after-free", "leaks_its_frame", run<reads_a_returned_frame>},
      {"MisalignedShared", arch, "misaligned", "8-byte alignment", run<misaligns_shared>},
      {"UndefinedBranch", arch, "undefined-value", "branch", run<branches_on_unwritten>},
      {"UndefinedAddress", arch, "undefined-value", "address", run<indexes_by_unwritten>},
      {"UndefinedResult", arch, "undefined-value", "stored", run<stores_what_unwritten_gave>},
      {"UnwrittenStruct", arch, "uninitialised-shared", "items", run<copies_a_struct>},
      {"SpeculativeLoad", arch, "uninitialised-shared", "half", run<loads_before_it_knows>},
      {"UnzeroedHistogram", arch, "uninitialised-shared", "counts", run<scans_a_histogram, 1, 32>},
      {"BitField", arch, "uninitialised-shared", "fields", run<sets_a_bit_field>},
      {"RedundantStores", arch, "race", "write", run<all_store_one_value, 2>},
#ifndef __HIP__
      {"HalfACluster", arch, "launch-limit", "cluster",
       [](bool bad) { bad ? run<in_pairs, 3>(bad) : run<in_pairs, 4>(bad); }},
      {"NoOptIn", arch, "shared-limit", "unless the kernel opts in", opts_in},
      {"HeapOverrun", arch, bounds, "at byte 10", run<overruns_the_heap>},
      {"FreedByTheKernel", arch, "use-after-free", "read", run<frees_on_the_device>},
      {"ExitedBlock", arch, "use-after-free", "has exited", run<outlives_its_neighbour, 2, 1>},
      {"PrintedJunk", arch, "uninitialised-shared", "printed", run<prints_what_is_unwritten>},
      {"Assertion", arch, "error", "threadIdx.x != 70.*thread .70,0,0.", run<asserts>},
      {"UnknownInstruction", arch, "not-modelled", "pmevent", run<reaches_the_unknown>},
#endif
  };
}
