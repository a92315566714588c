// A HIP runtime whose device memory is the host's and whose kernels only note their arguments, with
// ROCm 7's way of keeping errors. It is also a plug-in that uses that runtime. The variable TROUBLE
// says what goes wrong, on outputs of three rows or more.
#include <hip/hip_runtime_api.h>
#include <kcts/plugin.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

extern "C" const kcts_plugin* sound_plugin();

namespace {

hipError_t last_error = hipSuccess;
bool faulted = false;
bool full = false;
uint32_t without = 0;  // the variable of every module

/// What the last kernel was given. "whole" takes this struct, and "listed" its members.
struct Arguments {
  char letter;
  double number;

  bool operator==(const Arguments&) const = default;
} received;

bool is(std::string_view trouble) { return trouble == std::getenv("TROUBLE"); }

hipError_t answer(hipError_t error) {
  if (faulted) error = hipErrorIllegalAddress;
  if (error != hipSuccess) last_error = error;
  return error;
}

kcts_status run(const kcts_call* call) {
  if (hipGetLastError() != hipSuccess) {
    call->explain(call, "an error was waiting");
    return KCTS_ERROR;
  }
  const bool troubled = call->outputs[0].tensor.shape[0] >= 3;
  full = troubled && is("full");
  const bool has_room = call->scratch(call, 1) != nullptr;
  full = false;
  if (!has_room) return KCTS_ERROR;

  const kcts_image images[] = {{"gfx942", "code"}, {nullptr, nullptr}};
  kcts_launch launch{};
  launch.size = sizeof launch;
  const bool has_both = is("wraps-with-no-kernel");
  launch.name = troubled && (is("no-kernel") || has_both) ? "absent"
                : is("list")                              ? "listed"
                                                          : "whole";
  launch.images = images;
  launch.file = __FILE__;
  std::fill_n(launch.grid, 3, 1);
  std::fill_n(launch.block, 3, 1);
  launch.grid[0] = troubled && (is("wraps") || has_both) ? (1 << 24) + 1 : 1;
  launch.block[0] = 256;
  const Arguments given = {'k', 0.25};
  const kcts_argument list[] = {{&given.letter, sizeof(char), alignof(char)},
                                {&given.number, sizeof(double), alignof(double)}};
  if (is("list")) {
    launch.arguments = list;
    launch.argument_count = std::size(list);
  } else {
    launch.args = &given;
    launch.args_bytes = sizeof given;
  }
  received = {};
  if (call->launch(call, &launch) != KCTS_OK || received != given) return KCTS_ERROR;
  faulted = troubled && is("bad-address");

  kcts_target target = *call->target;
  target.kind = "cpu";
  kcts_call on_host = *call;
  on_host.target = &target;
  return sound_plugin()->run(&on_host);
}

}  // namespace

const kcts_plugin* kcts_plugin_entry() {
  static kcts_plugin plugin = *sound_plugin();
  plugin.run = run;
  return &plugin;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-named-parameter)
hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }
const char* hipGetErrorString(hipError_t) { return "fake trouble"; }
hipError_t hipSetDevice(int) { return answer(hipSuccess); }
hipError_t hipDeviceSynchronize() { return answer(hipSuccess); }

hipError_t hipGetDeviceCount(int* count) {
  *count = is("no-card") ? 0 : 1;
  return answer(*count == 0 ? hipErrorNoDevice : hipSuccess);
}

hipError_t hipRuntimeGetVersion(int* version) {
  *version = 70'251'831;
  return answer(hipSuccess);
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int) {
  *properties = {};
  std::strcpy(properties->name, "Fake");
  std::strcpy(properties->gcnArchName, is("other-card") ? "gfx1030" : "gfx942:sramecc+:xnack-");
  properties->warpSize = 64;
  properties->sharedMemPerBlock = 65536;
  properties->maxThreadsPerBlock = 1024;
  std::fill_n(properties->maxThreadsDim, 3, 1024);
  std::fill_n(properties->maxGridSize, 3, INT32_MAX);
  return answer(hipSuccess);
}

hipError_t hipMemGetInfo(size_t* free, size_t* total) {
  *free = *total = size_t{1} << 30;
  return answer(hipSuccess);
}

hipError_t hipMalloc(void** address, size_t bytes) {
  if (full) return answer(hipErrorOutOfMemory);
  *address = std::aligned_alloc(256, (bytes + 255) / 256 * 256);
  return answer(hipSuccess);
}

hipError_t hipHostMalloc(void** address, size_t bytes, unsigned) {
  return hipMalloc(address, bytes);
}

hipError_t hipFree(void* address) {
  std::free(address);
  return answer(hipSuccess);
}

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind) {
  std::memcpy(to, from, bytes);
  return answer(hipSuccess);
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  *module = static_cast<hipModule_t>(const_cast<void*>(image));
  return answer(hipSuccess);
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  *function = reinterpret_cast<hipFunction_t>(const_cast<char*>(name));
  // A fake compiler's code is text, which has the kernels that it names.
  const std::string_view code = reinterpret_cast<const char*>(module);
  const bool is_absent = code.starts_with('#') ? code.find(name) == std::string_view::npos
                                               : std::string_view(name) == "absent";
  return answer(is_absent ? hipErrorNotFound : hipSuccess);
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t* address, size_t*, hipModule_t, const char* name) {
  *address = &without;
  return answer(std::string_view(name) == "kcts_without" ? hipSuccess : hipErrorNotFound);
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned, unsigned, unsigned, unsigned,
                                 unsigned, unsigned, unsigned, hipStream_t, void** arguments,
                                 void**) {
  const std::string_view name = reinterpret_cast<const char*>(function);
  if (is("tells-without"))
    std::fprintf(stderr, "%s sees %u\n", reinterpret_cast<const char*>(function), without);
  if (name == "whole") received = *static_cast<Arguments*>(arguments[0]);
  if (name == "listed")
    received = {*static_cast<char*>(arguments[0]), *static_cast<double*>(arguments[1])};
  return answer(hipSuccess);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-named-parameter)
