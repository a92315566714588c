// The device's attributes, and hipDeviceProp_t, which has a layout from before ROCm 6 and one
// since.
#include <algorithm>
#include <cstring>

#include "arch/architectures.hpp"
#include "emulator/runtimes/hip/runtime.hpp"
#include "emulator/runtimes/host/launches.hpp"
#include "emulator/runtimes/host/memory.hpp"

using namespace kcts::emu::hip;

namespace {

/// Those of hipDeviceAttribute_t that are not zero. Their numbers are the same in every release.
enum class Attribute : uint16_t {
  zero = 0,
  copy_engines = 2,
  maps_host_memory = 3,
  uses_host_pointers = 4,
  clock_rate = 5,
  concurrent_kernels = 8,
  concurrent_managed_access = 9,
  cooperative_launch = 10,
  overlaps = 12,
  global_cache = 14,
  host_atomics = 15,
  l2_bytes = 19,
  local_cache = 20,
  major = 23,
  managed_memory = 24,
  resident_blocks = 25,
  block_x = 26,
  block_y = 27,
  block_z = 28,
  grid_x = 29,
  grid_y = 30,
  grid_z = 31,
  block_threads = 56,
  resident_threads = 57,
  pitch = 58,
  bus_width = 59,
  memory_clock_rate = 60,
  minor = 61,
  multiprocessors = 63,
  block_registers = 71,
  resident_registers = 72,
  block_shared_bytes = 74,
  opted_shared_bytes = 75,
  resident_shared_bytes = 76,
  stream_priorities = 78,
  surface_alignment = 79,
  texture_alignment = 81,
  texture_pitch_alignment = 82,
  constant_bytes = 83,
  global_bytes = 84,
  unified_addresses = 85,
  wave = 87,
  pools = 88,
  virtual_memory = 89,
  registers_host_memory = 90,
  last_of_cuda = 91,
  first_of_amd = 10000,
  instruction_clock_rate = first_of_amd,
  features = 10001,
  most_resident_shared_bytes = 10002,
  gcn_number = 10003,
  gcn_name = 10004,
  physical_multiprocessors = 10015,
  fine_grained_memory = 10016,
  wall_clock_rate = 10017,
  dies = 10018,
  thread_registers = 10019,
  last_of_amd = 10020,
};

int64_t value_of(Attribute attribute) {
  using enum Attribute;
  const kcts::Architecture& arch = architecture();
  const auto from = [&](Attribute first) { return int(attribute) - int(first); };
  switch (attribute) {
    case copy_engines:
    case maps_host_memory:
    case uses_host_pointers:
    case concurrent_kernels:
    case concurrent_managed_access:
    case cooperative_launch:
    case overlaps:
    case global_cache:
    case host_atomics:
    case local_cache:
    case managed_memory:
    case stream_priorities:
    case unified_addresses:
    case pools:
    case virtual_memory:
    case registers_host_memory:
    case fine_grained_memory:
    case dies:
      return 1;
    case clock_rate:  // in kHz
    case memory_clock_rate:
    case instruction_clock_rate:
      return 1'000'000;
    case wall_clock_rate:
      return 100'000;
    case l2_bytes:
      return 4 << 20;
    case bus_width:
      return 4096;
    case major:
      return multiprocessor().chip / 10;
    case minor:
      return multiprocessor().chip % 10;
    case gcn_number:
      return 10 * multiprocessor().chip + std::strtol(&arch.name.back(), nullptr, 16);
    case block_x:
    case block_y:
    case block_z:
      return arch.max_block.at(from(block_x));
    case grid_x:
    case grid_y:
    case grid_z:
      return arch.max_grid.at(from(grid_x));
    case block_threads:
      return arch.max_block_threads;
    case resident_threads:
      return multiprocessor().threads;
    case resident_blocks:  // as ROCm gives it, though more small blocks fit
      return multiprocessor().threads / arch.max_block_threads;
    case multiprocessors:
    case physical_multiprocessors:
      return kcts::emu::host::multiprocessors();
    case block_registers:
    case resident_registers:
      return 4 * arch.wave * vector_registers();
    case thread_registers:
      return arch.wave == 32 ? 256 : vector_registers();
    case block_shared_bytes:
    case opted_shared_bytes:
    case resident_shared_bytes:
    case most_resident_shared_bytes:
      return arch.shared_bytes;
    case surface_alignment:
    case texture_alignment:
    case texture_pitch_alignment:
      return 256;
    case pitch:
    case constant_bytes:
      return INT32_MAX;
    case global_bytes:
      return kDeviceBytes;
    case wave:
      return arch.wave;
    case features:  // all but funnel shifts, counting barriers, surfaces and launches from kernels
      return 0b0'1001'0111'1111'1111;
    default:
      return 0;
  }
}

struct Field {
  static constexpr size_t kNameBytes = 256;

  Attribute attribute;
  size_t bytes = sizeof(int);
  int count = 1;  // of an array, whose attributes follow each other
};

constexpr Field wide(Attribute attribute) { return {attribute, sizeof(size_t)}; }
constexpr Field zeros(int count) { return {Attribute::zero, sizeof(int), count}; }

std::span<const Field> old_layout() {
  using enum Attribute;
  // clang-format off
  static constexpr Field kFields[] = {
      wide(global_bytes), wide(block_shared_bytes), {block_registers}, {wave}, {block_threads},
      {block_x, sizeof(int), 6}, {clock_rate}, {memory_clock_rate}, {bus_width},
      wide(constant_bytes), {major}, {minor}, {multiprocessors}, {l2_bytes}, {resident_threads},
      zeros(1), {instruction_clock_rate}, {features}, {concurrent_kernels}, zeros(3),
      wide(most_resident_shared_bytes), zeros(1), {maps_host_memory}, {gcn_number},
      {gcn_name, Field::kNameBytes}, zeros(1), {cooperative_launch}, zeros(8), wide(zero),
      wide(zero), wide(pitch), wide(texture_alignment), wide(texture_pitch_alignment), zeros(9),
      {managed_memory}, zeros(1), {concurrent_managed_access}, zeros(2)};
  // clang-format on
  return kFields;
}

std::span<const Field> new_layout() {
  using enum Attribute;
  // clang-format off
  static constexpr Field kFields[] = {
      zeros(7), wide(global_bytes), wide(block_shared_bytes), {block_registers}, {wave},
      wide(pitch), {block_threads}, {block_x, sizeof(int), 6}, {clock_rate}, wide(constant_bytes),
      {major}, {minor}, wide(texture_alignment), wide(texture_pitch_alignment), {overlaps},
      {multiprocessors}, zeros(2), {maps_host_memory}, zeros(41), wide(surface_alignment),
      {concurrent_kernels}, zeros(5), {copy_engines}, {unified_addresses}, {memory_clock_rate},
      {bus_width}, {l2_bytes}, zeros(1), {resident_threads}, {stream_priorities}, {global_cache},
      {local_cache}, wide(resident_shared_bytes), {resident_registers}, {managed_memory}, zeros(2),
      {host_atomics}, zeros(2),
      {concurrent_managed_access}, zeros(1), {uses_host_pointers}, {cooperative_launch}, zeros(1),
      wide(opted_shared_bytes), zeros(2), {resident_blocks}, zeros(1), wide(zero),
      {registers_host_memory}, zeros(3), {pools}, zeros(103), {gcn_name, Field::kNameBytes},
      wide(most_resident_shared_bytes), {instruction_clock_rate}, {features}, wide(zero),
      wide(zero), zeros(6)};
  // clang-format on
  return kFields;
}

std::string device_name() { return "kcts emulator (" + architecture().name + ")"; }

/// With the features that CDNA's cards have by default.
std::string target_name() {
  return architecture().name + (architecture().wave == 64 ? ":sramecc+:xnack-" : "");
}

void describe(char* properties, std::span<const Field> layout, int device) {
  expect(properties != nullptr);
  expect_device(device);
  std::strncpy(properties, device_name().c_str(), Field::kNameBytes - 1);
  properties[Field::kNameBytes - 1] = '\0';
  size_t offset = Field::kNameBytes;
  for (const auto& [attribute, bytes, count] : layout) {
    if (attribute == Attribute::gcn_name) {
      std::snprintf(properties + offset, bytes, "%s", target_name().c_str());
      offset += bytes;
      continue;
    }
    offset = (offset + bytes - 1) / bytes * bytes;
    for (int i = 0; i < count; ++i, offset += bytes) {
      const int64_t value =
          attribute == Attribute::zero ? 0 : value_of(Attribute(int(attribute) + i));
      std::memcpy(properties + offset, &value, bytes);
    }
  }
}

}  // namespace

extern "C" {

Status hipGetDeviceProperties(char* properties, int device) {
  return call([&] { describe(properties, old_layout(), device); }, Needs::device);
}

Status hipGetDevicePropertiesR0600(char* properties, int device) {
  return call([&] { describe(properties, new_layout(), device); }, Needs::device);
}

Status hipDeviceGetAttribute(int* value, int number, int device) {
  const auto get = [&] {
    expect_device(device);
    expect((number >= 0 && number <= int(Attribute::last_of_cuda)) ||
           (number >= int(Attribute::first_of_amd) && number <= int(Attribute::last_of_amd)));
    given(value) = static_cast<int>(std::min<int64_t>(value_of(Attribute(number)), INT32_MAX));
  };
  return call(get, Needs::device);
}

Status hipDeviceComputeCapability(int* major, int* minor, int device) {
  return call([&] {
    expect_device(device);
    given(major) = static_cast<int>(value_of(Attribute::major));
    given(minor) = static_cast<int>(value_of(Attribute::minor));
  });
}

Status hipDeviceGetName(char* name, int size, int device) {
  return call([&] {
    expect_device(device);
    expect(name != nullptr && size > 0);
    std::snprintf(name, size, "%s", device_name().c_str());
  });
}

Status hipDeviceGetUuid(std::array<char, 16>* uuid, int device) {
  return call([&] { expect_device(device), given(uuid) = {}; });
}

Status hipDeviceTotalMem(size_t* bytes, int device) {
  return call([&] { expect_device(device), given(bytes) = kDeviceBytes; });
}
}
