// The stand-in for libnvidia-ml.so.1, by which vLLM and others look for a GPU without starting
// CUDA. It describes the device as the driver's stand-in does. Not every toolkit has NVML's header.
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>

#include "emulator/runtimes/cuda/common.hpp"
#include "emulator/runtimes/host/memory.hpp"

extern "C" const char* kcts_emu_chip_vendor();

using namespace kcts::emu::cuda;

namespace {

// NOLINTNEXTLINE(performance-enum-size): NVML's functions return an int
enum class Status : int {
  success = 0,
  uninitialised = 1,
  invalid_argument = 2,
  not_supported = 3,
  not_found = 6,
  insufficient_size = 7,
  driver_not_loaded = 9,
};

using Device = const void*;
constexpr char kOnlyDevice = 0;

struct Memory {
  uint64_t total, free, used;
};

struct VersionedMemory {
  unsigned version;
  uint64_t total, reserved, free, used;
};

struct Pci {
  std::array<char, 16> short_bus_id;
  unsigned domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> bus_id;
};

struct Process {
  unsigned pid;
  uint64_t used_bytes;
};

struct ProcessWithInstances {
  Process process;
  unsigned gpu_instance = ~0U, compute_instance = ~0U;  // none, as the GPU is not divided
};

/// NVML counts its users, and works until the last has shut it down.
int users = 0;

Status call(Body body, const char* function = __builtin_FUNCTION(),
            const void* return_address = __builtin_return_address(0)) {
  if (std::strcmp(kcts_emu_chip_vendor(), "nvidia") != 0) return Status::driver_not_loaded;
  switch (serve({function, return_address}, Needs::device, body)) {
    case Error::none:
      return Status::success;
    case Error::illegal_state:
      return Status::uninitialised;
    case Error::not_supported:
      return Status::not_supported;
    case Error::not_found:
      return Status::not_found;
    case Error::out_of_resources:
      return Status::insufficient_size;
    default:
      return Status::invalid_argument;
  }
}

Status query(Device device, Body body, const char* function = __builtin_FUNCTION(),
             const void* return_address = __builtin_return_address(0)) {
  const auto checked = [&] {
    expect(users > 0, Error::illegal_state);
    expect(device == &kOnlyDevice);
    body();
  };
  return call(checked, function, return_address);
}

void print(char* buffer, unsigned size, const std::string& text) {
  expect(text.size() < size, Error::out_of_resources);
  std::memcpy(&given(buffer), text.c_str(), text.size() + 1);
}

int attribute(CUdevice_attribute which) {
  int value = 0;
  cuDeviceGetAttribute(&value, which, 0);
  return value;
}

std::string uuid_text() {
  CUuuid uuid;
  cuDeviceGetUuid_v2(&uuid, 0);
  std::string text = "GPU";
  for (size_t i = 0; i < sizeof uuid.bytes; ++i) {
    std::array<char, 3> digits{};
    std::snprintf(digits.data(), digits.size(), "%02hhx", uuid.bytes[i]);
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += digits.data();
  }
  return text;
}

constexpr Pci kPci = {{"0000:00:00.0"}, 0, 0, 0, 0x10DE, 0, {"00000000:00:00.0"}};

uint64_t used_bytes() { return kDeviceBytes - free_device_bytes(); }

unsigned megahertz(int clock) {
  constexpr int kMemoryClock = 2;
  constexpr int kVideoClock = 3;
  expect(clock >= 0 && clock <= kVideoClock);
  return attribute(clock == kMemoryClock ? CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE
                                         : CU_DEVICE_ATTRIBUTE_CLOCK_RATE) /
         1000;
}

/// Each process has an emulated GPU to itself.
template <class Entry>
void list_this_process(unsigned* count, Entry* entries) {
  const unsigned room = given(count);
  *count = 1;
  expect(room > 0, Error::out_of_resources);
  given(entries) = Entry{Process{static_cast<unsigned>(getpid()), used_bytes()}};
}

}  // namespace

extern "C" {

Status nvmlInitWithFlags(unsigned) {
  return call([] { ++users; });
}

Status nvmlInit_v2() { return nvmlInitWithFlags(0); }

Status nvmlShutdown() {
  return query(&kOnlyDevice, [] { --users; });
}

const char* nvmlErrorString(Status status) {
  switch (status) {
    case Status::success:
      return "Success";
    case Status::uninitialised:
      return "Uninitialized";
    case Status::invalid_argument:
      return "Invalid Argument";
    case Status::not_supported:
      return "Not Supported";
    case Status::not_found:
      return "Not Found";
    case Status::insufficient_size:
      return "Insufficient Size";
    case Status::driver_not_loaded:
      return "Driver Not Loaded";
  }
  return "Unknown Error";
}

Status nvmlSystemGetCudaDriverVersion_v2(int* version) {
  return call([&] { given(version) = kDriverVersion; });
}

Status nvmlSystemGetDriverVersion(char* version, unsigned size) {
  static_assert(kDriverVersion == 13000, "whose drivers are those of release 580");
  return query(&kOnlyDevice, [&] { print(version, size, "580.0"); });
}

Status nvmlDeviceGetCount_v2(unsigned* count) {
  return query(&kOnlyDevice, [&] { given(count) = 1; });
}

Status nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
  return query(&kOnlyDevice, [&] { expect(index == 0), given(device) = &kOnlyDevice; });
}

Status nvmlDeviceGetHandleByUUID(const char* uuid, Device* device) {
  return query(&kOnlyDevice, [&] {
    expect(&given(uuid) == uuid_text(), Error::not_found);
    given(device) = &kOnlyDevice;
  });
}

Status nvmlDeviceGetHandleByPciBusId_v2(const char* bus_id, Device* device) {
  return query(&kOnlyDevice, [&] {
    const std::string wanted = &given(bus_id);
    expect(wanted == kPci.bus_id.data() || wanted == kPci.short_bus_id.data(), Error::not_found);
    given(device) = &kOnlyDevice;
  });
}

Status nvmlDeviceGetIndex(Device device, unsigned* index) {
  return query(device, [&] { given(index) = 0; });
}

Status nvmlDeviceGetName(Device device, char* name, unsigned size) {
  return query(device, [&] {
    std::array<char, 256> whole{};
    cuDeviceGetName(whole.data(), whole.size(), 0);
    print(name, size, whole.data());
  });
}

Status nvmlDeviceGetUUID(Device device, char* uuid, unsigned size) {
  return query(device, [&] { print(uuid, size, uuid_text()); });
}

Status nvmlDeviceGetPciInfo_v3(Device device, Pci* pci) {
  return query(device, [&] { given(pci) = kPci; });
}

Status nvmlDeviceGetCudaComputeCapability(Device device, int* major, int* minor) {
  return query(device, [&] {
    given(major) = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    given(minor) = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  });
}

Status nvmlDeviceGetMemoryInfo(Device device, Memory* memory) {
  return query(device, [&] { given(memory) = {kDeviceBytes, free_device_bytes(), used_bytes()}; });
}

Status nvmlDeviceGetMemoryInfo_v2(Device device, VersionedMemory* memory) {
  return query(device, [&] {
    constexpr unsigned kVersion = 2U << 24U | sizeof(VersionedMemory);
    expect(given(memory).version == kVersion);
    *memory = {kVersion, kDeviceBytes, 0, free_device_bytes(), used_bytes()};
  });
}

Status nvmlDeviceGetClockInfo(Device device, int clock, unsigned* rate) {
  return query(device, [&] { given(rate) = megahertz(clock); });
}

Status nvmlDeviceGetComputeRunningProcesses(Device device, unsigned* count, Process* entries) {
  return query(device, [&] { list_this_process(count, entries); });
}

Status nvmlDeviceGetComputeRunningProcesses_v3(Device device, unsigned* count,
                                               ProcessWithInstances* entries) {
  return query(device, [&] { list_this_process(count, entries); });
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name
#define ALIAS(name, same) [[gnu::alias(#same)]] decltype(same) name;
ALIAS(nvmlInit, nvmlInit_v2)
ALIAS(nvmlSystemGetCudaDriverVersion, nvmlSystemGetCudaDriverVersion_v2)
ALIAS(nvmlDeviceGetCount, nvmlDeviceGetCount_v2)
ALIAS(nvmlDeviceGetHandleByIndex, nvmlDeviceGetHandleByIndex_v2)
ALIAS(nvmlDeviceGetHandleByPciBusId, nvmlDeviceGetHandleByPciBusId_v2)
ALIAS(nvmlDeviceGetMaxClockInfo, nvmlDeviceGetClockInfo)
ALIAS(nvmlDeviceGetComputeRunningProcesses_v2, nvmlDeviceGetComputeRunningProcesses_v3)

// Those that frameworks call. PyTorch asserts that the two about a link's other end exist.
#define MISSING(name)                 \
  Status name() {                     \
    return call([] { lack(#name); }); \
  }
MISSING(nvmlDeviceGetCpuAffinity)
MISSING(nvmlDeviceGetFieldValues)
MISSING(nvmlDeviceGetNumaNodeId)
MISSING(nvmlDeviceGetNvLinkCapability)
MISSING(nvmlDeviceGetNvLinkRemoteDeviceType)
MISSING(nvmlDeviceGetNvLinkRemotePciInfo_v2)
MISSING(nvmlDeviceGetNvLinkState)
MISSING(nvmlDeviceGetP2PStatus)
MISSING(nvmlDeviceGetPowerManagementLimit)
MISSING(nvmlDeviceGetPowerUsage)
MISSING(nvmlDeviceGetTemperature)
MISSING(nvmlDeviceGetUtilizationRates)
}
