// The one device, its settings, and its contexts.
#include <array>
#include <cstdio>
#include <cstring>

#include "emulator/runtimes/hip/runtime.hpp"
#include "emulator/runtimes/host/modules.hpp"

using namespace kcts::emu::hip;

namespace {

constexpr auto kUnsupportedLimit = static_cast<Error>(215);
constexpr const char* kBusId = "0000:00:00.0";

/// They are remembered, and only the stack's limit changes anything.
unsigned device_flags = 0;
int cache_preference = 0;
std::array<size_t, 3> limits = {1024, size_t{4} << 20, size_t{8} << 20};  // stack, printf and heap

size_t& limit_of(int which) {
  expect(which >= 0 && which < std::ssize(limits), kUnsupportedLimit);
  return limits[which];
}

void expect_context(const void* context) {
  expect(context == primary_context(), Error::invalid_context);
}

}  // namespace

size_t kcts::emu::hip::requested_stack_bytes = 0;

void* kcts::emu::hip::primary_context() { return &device_flags; }

extern "C" {

Status hipInit(unsigned flags) {
  return call([&] { expect(flags == 0); }, Needs::device);
}

Status hipGetDeviceCount(int* count) {
  offer(count, 0);
  return call([&] { given(count) = 1; }, Needs::device);
}

Status hipGetDevice(int* device) {
  return call([&] { given(device) = 0; }, Needs::device);
}

Status hipSetDevice(int device) {
  return call([&] { expect_device(device); }, Needs::device);
}

Status hipDeviceGet(int* device, int ordinal) {
  return call([&] { expect_device(ordinal), given(device) = 0; }, Needs::device);
}

Status hipDeviceGetPCIBusId(char* name, int size, int device) {
  return call([&] {
    expect_device(device);
    expect(name != nullptr && size > 0 && std::snprintf(name, size, "%s", kBusId) < size);
  });
}

Status hipDeviceGetByPCIBusId(int* device, const char* name) {
  return call([&] { expect(std::strcmp(&given(name), kBusId) == 0), given(device) = 0; });
}

Status hipDeviceCanAccessPeer(int* can, int device, int peer) {
  return call([&] { expect_device(device | peer), given(can) = 0; });
}

// No device is its own peer.
Status hipDeviceEnablePeerAccess() {
  return call([] { expect(false, Error::invalid_device); });
}

Status hipDeviceSynchronize() {
  return call([] {});
}

Status hipDeviceReset() {
  return call([] { reset_device(); }, Needs::device);
}

Status hipGetDeviceFlags(unsigned* flags) {
  return call([&] { given(flags) = device_flags; });
}

Status hipSetDeviceFlags(unsigned flags) {
  return call([&] { expect(flags < 0x20), device_flags = flags; });
}

Status hipDeviceGetLimit(size_t* value, int which) {
  return call([&] { given(value) = limit_of(which); });
}

Status hipDeviceSetLimit(int which, size_t value) {
  return call([&] {
    limit_of(which) = value;
    if (which == 0) requested_stack_bytes = value;
  });
}

Status hipDeviceGetCacheConfig(int* preference) {
  return call([&] { given(preference) = cache_preference; });
}

Status hipDeviceSetCacheConfig(int preference) {
  return call([&] { expect(preference >= 0 && preference <= 3), cache_preference = preference; });
}

// Banks are four bytes wide, whatever is asked for.
Status hipDeviceGetSharedMemConfig(int* width) {
  return call([&] { given(width) = 1; });
}

Status hipDeviceSetSharedMemConfig(int width) {
  return call([&] { expect(width >= 0 && width <= 2); });
}

Status hipDevicePrimaryCtxRetain(void** context, int device) {
  return call([&] { expect_device(device), given(context) = primary_context(); }, Needs::device);
}

Status hipDevicePrimaryCtxReset(int device) {
  return call([&] { expect_device(device), reset_device(); }, Needs::device);
}

Status hipDevicePrimaryCtxGetState(int device, unsigned* flags, int* is_active) {
  return call([&] { expect_device(device), offer(flags, device_flags), offer(is_active, 1); });
}

Status hipCtxCreate(void** context, unsigned, int device) {
  return hipDevicePrimaryCtxRetain(context, device);
}

Status hipCtxGetCurrent(void** context) { return hipDevicePrimaryCtxRetain(context, 0); }

Status hipCtxPopCurrent(void** context) {
  return call([&] { offer(context, primary_context()); }, Needs::device);
}

Status hipCtxPushCurrent(void* context) {
  return call([&] { expect_context(context); }, Needs::device);
}

Status hipCtxSetCurrent(void* context) {
  return hipCtxPushCurrent(context == nullptr ? primary_context() : context);
}
}
