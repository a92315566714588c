/* A CUDA driver and a HIP runtime that answer with the numbers in CUDA_INIT and HIP_INIT. As
 * CUDA's, it has one card, whose memory is the host's and on which no PTX loads. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int answer(const char* variable) { return atoi(getenv(variable)); }

static int set(int* place, int value) {
  *place = value;
  return 0;
}

static int allocate(void** address, size_t bytes) {
  return posix_memalign(address, 256, bytes) == 0 ? 0 : 2;
}

/* NOLINTBEGIN(readability-identifier-naming): the vendors chose the names */
const char* hipGetErrorString(void) { return "fake trouble"; }
int hipGetDeviceCount(int* count) { return set(count, 0) + answer("HIP_INIT"); }

int cuGetErrorString(int error, const char** text) {
  *text = error == 803 ? "unsupported driver combination" : "fake trouble";
  return 0;
}

int cuInit(void) { return answer("CUDA_INIT"); }
int cuDeviceGetCount(int* count) { return set(count, 1); }
int cuDeviceGet(int* device) { return set(device, 0); }
int cuDriverGetVersion(int* version) { return set(version, 12000); }
int cuDevicePrimaryCtxRetain(void) { return 0; }
int cuCtxSetCurrent(void) { return 0; }
int cuCtxSynchronize(void) { return 0; }
int cuModuleLoadData(void) { return 222; }
int cuMemAllocHost_v2(void** address, size_t bytes) { return allocate(address, bytes); }
int cuMemAlloc_v2(void** address, size_t bytes) { return allocate(address, bytes); }
int cuMemFree_v2(void) { return 0; }
int cuMemcpyHtoD_v2(void* to, const void* from, size_t bytes) { return !memcpy(to, from, bytes); }
int cuDeviceGetName(char* name) { return !memcpy(name, "Fake", sizeof "Fake"); }

int cuDeviceGetAttribute(int* value, int which) {
  enum { kWarpSize = 10, kMajor = 75, kMinor = 76 };
  return set(value, which == kWarpSize ? 32 : which == kMajor ? 8 : which == kMinor ? 0 : 65536);
}
/* NOLINTEND(readability-identifier-naming) */
