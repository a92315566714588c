// Launches, and how many blocks fit on a multiprocessor.
#pragma once

#include "emulator/runtimes/host/graphs.hpp"
#include "emulator/runtimes/host/modules.hpp"

#pragma GCC visibility push(default)

namespace kcts::emu::host {

struct LaunchShape {
  Dim3 grid;
  Dim3 block;
  size_t shared_bytes;  // dynamic
  std::optional<Dim3> cluster = std::nullopt;
  bool is_cooperative = false;
  size_t stack_bytes = 0;  // as in CompiledLaunch
};

/// What stands between `<<<` and `>>>`.
struct Configuration {
  LaunchShape shape;
  void* stream;
  const void* return_address;
};

/// They nest, as a launch's arguments may make launches.
void push_configuration(const Configuration& configuration);
void pop_configuration(Dim3& grid, Dim3& block, size_t& shared_bytes, void*& stream);
/// Where the latest `<<<` is, once; otherwise `caller`. The launch itself is called from a stub
/// that the compiler made, which says nothing to a reader.
const void* place_of_launch(const void* caller);

/// As the launch, the program or the kernel sets it.
Dim3 cluster_of(const Function& function, const LaunchShape& shape);
/// `each` has the address of every argument.
std::vector<std::byte> pack_arguments(const Function& function, void* const* each);
/// A refused launch gives its error. A kernel that faults gives none until the next call.
Work launching(const Function& function, const LaunchShape& shape,
               std::vector<std::byte> arguments);

struct Multiprocessor {
  /// PTX does not say how many registers a kernel needs. These are so few as to limit nothing.
  static constexpr int kRegistersPerThread = 32;
  static constexpr int kRegisters = 65536;
  static constexpr int kReservedSharedBytes = 1024;  // in each of NVIDIA's blocks

  int chip;  // 90 for sm_90
  int threads;
  int blocks;
  int64_t shared_bytes;
  bool has_clusters;
};

Multiprocessor multiprocessor();
/// Of one of an AMD chip's SIMDs, for each lane. A multiprocessor has four.
int vector_registers();
int64_t most_threads(const Function& function);
int64_t most_dynamic_shared(const Function& function);
int64_t most_cluster_blocks(const Function& function);
/// On one multiprocessor.
int resident_blocks(const Function& function, int64_t threads, size_t dynamic_shared);

}  // namespace kcts::emu::host

#pragma GCC visibility pop
