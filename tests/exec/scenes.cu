// Does what each of its arguments names, in turn. Most of those are wrong, and only for the
// emulator.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

constexpr int kCount = 64;

__global__ void number(int* values) { values[threadIdx.x] = int(threadIdx.x); }
__global__ void misalign(char* bytes) { *reinterpret_cast<int*>(bytes + 1) = 1; }
__global__ void collide(int* values) { *values = int(blockIdx.x); }
__global__ void enlist(int* values) { values[1 + atomicAdd(values, 1)] = int(blockIdx.x); }
__global__ void greet() { printf("hello from thread %d\n", threadIdx.x); }
__global__ void hyperbolic(float* value) {
  float x = *value;
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  *value = x;
}

namespace {

int host[kCount + 1];

int* zeros(size_t count = kCount) {
  int* values = nullptr;
  cudaMalloc(&values, count * sizeof(int));
  cudaMemset(values, 0, count * sizeof(int));
  return values;
}

int* freed() {
  int* values = zeros();
  cudaFree(values);
  return values;
}

void fetch(const int* values, int count = kCount) {
  const cudaError_t error = cudaMemcpy(host, values, count * sizeof(int), cudaMemcpyDeviceToHost);
  if (error != cudaSuccess) std::printf("%s\n", cudaGetErrorName(error));
}

void number_with(int threads, int* values) {
  number<<<1, threads>>>(values);
  fetch(values);
}

void sound() {
  number_with(kCount, zeros());
  std::printf("%d\n", host[kCount - 1]);
}

void in_threads() {
  std::thread others[4];
  for (std::thread& other : others) {
    other = std::thread([] {
      for (int i = 0; i < 50; ++i) {
        int* values = zeros();
        int last = 0;
        number<<<1, kCount, 0, cudaStreamPerThread>>>(values);
        cudaMemcpy(&last, values + kCount - 1, sizeof last, cudaMemcpyDefault);
        if (last != kCount - 1 || cudaFree(values) != cudaSuccess) std::abort();
      }
    });
  }
  for (std::thread& other : others) other.join();
}

void order() {
  int* values = zeros();
  enlist<<<kCount - 1, 1>>>(values);
  fetch(values);
  for (int i = 1; i < kCount; ++i) std::printf("%d ", host[i]);
}

/// Prints how many kilobytes the process has, after a kernel has touched the end of 32 GiB.
void huge() {
  constexpr size_t kHuge = size_t{1} << 33;
  number_with(kCount, zeros(kHuge) + kHuge - kCount);
  char line[256];
  for (FILE* status = std::fopen("/proc/self/status", "r");
       std::fgets(line, sizeof line, status) != nullptr;) {
    if (std::strncmp(line, "VmHWM:", 6) == 0) std::printf("%s", line + 6);
  }
}

void texture() {
  cudaArray_t array = nullptr;
  const cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindFloat};
  std::printf("%s\n", cudaGetErrorName(cudaMallocArray(&array, &format, 4)));
}

/// The child does the rest, and its status is ignored.
void fork_and_wait() {
  if (fork() == 0) return;
  wait(nullptr);
  _exit(0);
}

const struct {
  const char* name;
  void (*play)();
} kScenes[] = {
    {"sound", sound},
    {"threads", in_threads},
    {"order", order},
    {"huge", huge},
    {"greet", [] { greet<<<1, 1>>>(), cudaDeviceSynchronize(); }},
    {"approximate", [] { hyperbolic<<<1, 1>>>(reinterpret_cast<float*>(zeros())); }},
    {"overrun", [] { number_with(kCount + 1, zeros()); }},
    {"misalign", [] { misalign<<<1, 1>>>(reinterpret_cast<char*>(zeros())), fetch(nullptr); }},
    {"stale", [] { number_with(kCount, freed()); }},
    {"host-pointer", [] { number_with(kCount, host); }},
    {"race", [] { collide<<<2, 1>>>(zeros()); }},
    {"too-wide", [] { number_with(2048, zeros()); }},
    {"long-copy", [] { fetch(zeros(), kCount + 1); }},
    {"stale-copy", [] { fetch(freed()); }},
    {"free-twice", [] { cudaFree(freed()); }},
    {"texture", texture},
    {"reset", [] { cudaDeviceReset(); }},
    {"fork", fork_and_wait},
    {"vanish", [] { _exit(0); }},
    {"crash", [] { std::abort(); }},
    {"fail", [] { std::exit(7); }},
};

}  // namespace

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    for (const auto& [name, play] : kScenes) {
      if (std::strcmp(name, argv[i]) == 0) play();
    }
  }
  return 0;
}
