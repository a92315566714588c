#include "emulator/amdgpu/object/dispatch.hpp"

#include "emulator/amdgpu/addresses.hpp"
#include "emulator/amdgpu/services.hpp"

namespace kcts::emu::amdgpu {
namespace {

/// HIP's launches always have three.
constexpr uint16_t kDimensions = 3;

/// hsa_kernel_dispatch_packet_t
struct Packet {
  uint16_t header;
  uint16_t dimensions;
  std::array<uint16_t, 4> block;
  std::array<uint32_t, 3> grid_threads;
  uint32_t private_bytes;
  uint32_t shared_bytes;
  uint64_t descriptor;
  uint64_t arguments;
  uint64_t reserved;
  uint64_t completion_signal;
};

/// amd_queue_t. Code of version 4 may read the apertures from it.
struct QueueRecord {
  std::array<std::byte, 64> before;
  uint32_t shared_aperture;
  uint32_t private_aperture;
  std::array<std::byte, 184> after;
};

/// Never destroyed, as kernels may run after `main`.
Region& new_input(const char* name, size_t bytes) {
  auto* region = new Region(name, Region::Space::global, bytes, 0, bytes, nullptr);
  region->read_only = true;
  return *region;
}

template <class Value>
uint64_t put(const Region& region, const Value& value) {
  std::memcpy(region.first, &value, sizeof value);
  return address_of(region.first);
}

}  // namespace

uint64_t queue_address() {
  static const Region& region = new_input("the queue", sizeof(QueueRecord));
  return put(region, QueueRecord{{}, kSharedAperture >> 32, kPrivateAperture >> 32, {}});
}

std::optional<uint64_t> Dispatch::hidden_argument(std::string_view kind) const {
  kind.remove_prefix(std::string_view("hidden_").size());
  const auto along = [&](Dim3 size) {
    return kind.ends_with('x') ? size.x : kind.ends_with('y') ? size.y : size.z;
  };
  if (kind.starts_with("block_count_")) return along(launch.grid);
  if (kind.starts_with("group_size_")) return along(launch.block);
  // Every block is whole, and the grid starts at 0.
  if (kind.starts_with("remainder_") || kind.starts_with("global_offset_")) return 0;
  if (kind == "grid_dims") return kDimensions;
  if (kind == "dynamic_lds_size") return launch.shared_bytes;
  if (kind == "shared_base") return kSharedAperture >> 32;
  if (kind == "private_base") return kPrivateAperture >> 32;
  if (kind == "queue_ptr") return queue_address();
  if (kind == "multigrid_sync_arg") return address_of(launch.grid_workspace);
  if (kind == "hostcall_buffer") return address_of(hostcall_buffer());
  if (kind == "heap_v1") return address_of(heap_of_malloc());
  if (kind == "printf_buffer") return address_of(printf_buffer(formats));
  // The last two are for OpenCL's launches from a kernel.
  if (kind == "none" || kind == "default_queue" || kind == "completion_action") return 0;
  return std::nullopt;
}

uint64_t Dispatch::write_packet() const {
  constexpr uint16_t kKernelDispatch = 2;
  static const Region& region = new_input("the dispatch packet", sizeof(Packet));
  const auto [x, y, z] = launch.block;
  return put(region, Packet{kKernelDispatch,
                            kDimensions,
                            {uint16_t(x), uint16_t(y), uint16_t(z)},
                            {launch.grid.x * x, launch.grid.y * y, launch.grid.z * z},
                            private_bytes,
                            uint32_t(launch.kernel->shared_bytes + launch.shared_bytes),
                            address_of(descriptor),
                            address_of(arguments),
                            0,
                            0});
}

}  // namespace kcts::emu::amdgpu
