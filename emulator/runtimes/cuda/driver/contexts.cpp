// Contexts, which all share the device's memory, and their settings.
#include <array>
#include <vector>

#include "emulator/runtimes/cuda/driver/driver.hpp"
#include "emulator/runtimes/host/handles.hpp"
#include "emulator/runtimes/host/modules.hpp"
#include "emulator/runtimes/host/streams.hpp"

using namespace kcts::emu::cuda;

namespace {

struct DriverContext {};
using Contexts = Handles<DriverContext>;

/// Never destroyed, as programs pop contexts while they exit.
std::vector<CUcontext>& stack() {
  thread_local auto& contexts = *new std::vector<CUcontext>();
  return contexts;
}

CUcontext current() { return stack().empty() ? primary_context() : stack().back(); }

void push(CUcontext context) {
  Contexts::at(context, Error::invalid_context);
  stack().push_back(context);
}

// A program gets back what it set, and nothing else depends on these. The limits start as on an
// H200.
std::array<size_t, 7> limits = {1024, 8650752, 8388608, 2, 2048, 64, 0};
unsigned context_flags = 0;
CUfunc_cache cache_preference = CU_FUNC_CACHE_PREFER_NONE;

size_t& limit_of(CUlimit which) {
  expect(which < limits.size());
  return limits[which];
}

}  // namespace

CUcontext kcts::emu::cuda::primary_context() {
  static DriverContext& primary = Contexts::add(new DriverContext());
  return reinterpret_cast<CUcontext>(&primary);
}

extern "C" {

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return call([&] { expect_device(device), given(context) = primary_context(); }, Needs::device);
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  return call([&] { expect_device(device); }, Needs::device);
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
  return call([&] { expect_device(device), reset_device(); }, Needs::device);
}

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags) {
  return call([&] { expect_device(device), context_flags = flags; });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return call([&] { expect_device(device), given(flags) = context_flags, given(is_active) = 1; },
              Needs::device);
}

CUresult cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device) {
  return call([&] {
    expect_device(device);
    give_handle(context, Contexts::add(new DriverContext()));
    push(*context);
    context_flags = flags;
  });
}

CUresult cuCtxCreate_v3(CUcontext* context, CUexecAffinityParam*, int, unsigned flags,
                        CUdevice device) {
  return cuCtxCreate_v2(context, flags, device);
}

CUresult cuCtxCreate_v4(CUcontext* context, struct CUctxCreateParams_st*, unsigned flags,
                        CUdevice device) {
  return cuCtxCreate_v2(context, flags, device);
}

CUresult cuCtxDestroy_v2(CUcontext context) {
  const auto destroy = [&] {
    expect(context != primary_context(), Error::invalid_context);
    Contexts::erase(context, Error::invalid_context);
    std::erase(stack(), context);
    forget_fault();
  };
  return call(destroy, Needs::device);
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return call([&] { given(context) = current(); }, Needs::device);
}

CUresult cuCtxSetCurrent(CUcontext context) {
  const auto replace = [&] {
    if (!stack().empty()) stack().pop_back();
    if (context != nullptr) push(context);
  };
  return call(replace, Needs::device);
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
  return call([&] { push(context); }, Needs::device);
}

CUresult cuCtxPopCurrent_v2(CUcontext* context) {
  const auto pop = [&] {
    offer(context, current());
    if (!stack().empty()) stack().pop_back();
  };
  return call(pop, Needs::device);
}

CUresult cuCtxGetDevice(CUdevice* device) { return cuDeviceGet(device, 0); }

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext) { return cuDeviceGet(device, 0); }

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return call([&] { given(id) = number(context == nullptr ? current() : context); });
}

CUresult cuCtxGetApiVersion(CUcontext, unsigned* version) {
  return call([&] { given(version) = 3020; });
}

CUresult cuCtxGetFlags(unsigned* flags) {
  return call([&] { given(flags) = context_flags; });
}

CUresult cuCtxSynchronize() {
  return call([] {});
}

CUresult cuCtxSynchronize_v2(CUcontext) { return cuCtxSynchronize(); }

CUresult cuCtxResetPersistingL2Cache() { return cuCtxSynchronize(); }

CUresult cuCtxGetLimit(size_t* value, CUlimit which) {
  return call([&] { given(value) = limit_of(which); });
}

CUresult cuCtxSetLimit(CUlimit which, size_t value) {
  return call([&] { limit_of(which) = value; });
}

CUresult cuCtxGetCacheConfig(CUfunc_cache* preference) {
  return call([&] { given(preference) = cache_preference; });
}

CUresult cuCtxSetCacheConfig(CUfunc_cache preference) {
  return call([&] { cache_preference = preference; });
}

CUresult cuCtxGetStreamPriorityRange(int* lowest, int* highest) {
  return call([&] { offer(lowest, 0), offer(highest, kHighestPriority); });
}
}
