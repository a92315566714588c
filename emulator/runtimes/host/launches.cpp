#include "emulator/runtimes/host/launches.hpp"

#include <fmt/core.h>

#include <cstring>
#include <utility>

#include "arch/launch_limits.hpp"
#include "emulator/machine/wording.hpp"
#include "emulator/runtimes/context.hpp"
#include "emulator/runtimes/host/framework.hpp"
#include "emulator/runtimes/host/session.hpp"
#include "emulator/runtimes/images.hpp"
#include "emulator/source/source_lines.hpp"
#include "emulator/waves/launch_checks.hpp"

namespace kcts::emu::host {
namespace {

/// Never destroyed, as a program may launch while it exits. It is on the heap, because a library
/// that is loaded late has little room for a thread's own variables.
std::vector<Configuration>& configurations() {
  thread_local auto& open = *new std::vector<Configuration>();
  return open;
}

thread_local const void* place_of_chevrons = nullptr;

/// A grid that is too large for the emulated chip may fit a real one, so only this refuses it.
uint64_t most_real_multiprocessors() { return is_amd() ? 304 : 192; }

/// What the barrier of AMD's device library reads, and where it counts arrivals.
struct AmdGrid {
  const void* barrier_of_devices = nullptr;
  uint32_t number = 0;
  uint32_t grids = 1;
  uint64_t threads_before = 0;
  uint64_t threads;
  uint64_t arrivals = 0;
  uint32_t blocks;
};

/// Where the blocks of a cooperative launch count their arrivals.
const void* fresh_grid_workspace(const LaunchShape& shape) {
  constexpr size_t kBytes = 64;
  static Region& region =
      *new Region("the grid's barrier", Region::Space::global, kBytes, 0, kBytes, nullptr);
  region.refill(std::byte{0});
  if (is_amd()) {
    const AmdGrid grid{.threads = volume_of(shape.grid) * volume_of(shape.block),
                       .blocks = static_cast<uint32_t>(volume_of(shape.grid))};
    region.back_all();
    std::memcpy(region.first, &grid, sizeof grid);
  }
  return region.first;
}

int64_t round_up(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }

/// As many as its vector registers leave room for on an AMD multiprocessor.
int64_t most_resident_threads(const CompiledKernel& kernel) {
  const int granule = vector_registers() / 64;
  const int64_t waves = vector_registers() / round_up(std::max(kernel.registers, 1), granule);
  return std::min<int64_t>(multiprocessor().threads, 4 * waves * architecture().wave);
}

/// The limits that come from the runtime, and that the machine does not know of.
void check_shape(const Function& function, const LaunchShape& shape, const HostCall& call) {
  const uint64_t cluster_blocks = volume_of(cluster_of(function, shape));
  const auto refuse_launch = [&](Error error, const std::string& what) {
    Context::current().machine.fail_call(readable_name(function.name).c_str(), Kind::launch_limit,
                                         what, source_line(call.return_address));
    refuse_call(error);
  };
  if (std::cmp_greater(cluster_blocks, most_cluster_blocks(function))) {
    refuse_launch(Error::invalid_cluster,
                  fmt::format("a cluster has {} blocks; {} allows this kernel {}", cluster_blocks,
                              architecture().name, most_cluster_blocks(function)));
  }
  const auto threads = static_cast<int64_t>(volume_of(shape.block));
  if (!shape.is_cooperative || threads <= 0) return;
  const int each = resident_blocks(function, threads, shape.shared_bytes);
  if (each > 0 && volume_of(shape.grid) > each * most_real_multiprocessors()) {
    refuse_launch(Error::cooperative_grid_too_large,
                  fmt::format("a cooperative grid has {} blocks; a multiprocessor holds {}",
                              volume_of(shape.grid), each));
  }
}

Error error_of_refused(const Function& function, const LaunchShape& shape, const Finding& cause) {
  const auto [x, y, z] = shape.block;
  if (exceeded_launch_limit(architecture(), {shape.grid.x, shape.grid.y, shape.grid.z}, {x, y, z}))
    return Error::invalid_configuration;
  if (is_amd() && std::cmp_greater(volume_of(shape.block), most_threads(function)))
    return Error::launch_failure;
  const size_t place = cause.evidence.rfind('\n');
  return cause.evidence.find("cluster") < place ? Error::invalid_cluster : Error::invalid_value;
}

void launch(const Function& function, const LaunchShape& shape,
            std::span<const std::byte> arguments, const HostCall& call) {
  Context& context = Context::current();
  Machine& machine = context.machine;
  framework().launch_fault.clear();
  const CompiledKernel& kernel = function.kernel();
  const std::optional<Dim3> cluster = shape.cluster ? shape.cluster : function.cluster;
  name_subject(readable_name(function.name));
  check_shape(function, shape, call);
  machine.shared_opt_ins.erase(&kernel);
  if (function.most_dynamic_shared) machine.shared_opt_ins[&kernel] = *function.most_dynamic_shared;

  note(JournalEntry::Event::launch);
  const std::string line = source_line(call.return_address);
  const bool had_approximated = std::exchange(machine.used_approximation, false);
  if (!machine.stopped) machine.stop_cause.reset();
  context.launch({&kernel,
                  {line.c_str(), 0, 0},
                  shape.grid,
                  shape.block,
                  cluster,
                  shape.shared_bytes,
                  arguments,
                  false,
                  shape.is_cooperative ? fresh_grid_workspace(shape) : nullptr,
                  shape.stack_bytes});
  if (machine.used_approximation) note(JournalEntry::Event::approximation);
  machine.used_approximation |= had_approximated;

  const std::optional<Finding>& cause = machine.stop_cause;
  if (!cause) return;
  framework().launch_fault = fmt::format("{}: {}", name_of(cause->kind), cause->evidence);
  if (cause->kind >= Kind::launch_limit && cause->kind <= Kind::shared_limit)
    refuse_call(error_of_refused(function, shape, *cause));
  if (framework().has_blocking_launches && machine.stopped) refuse_call(fault());
}

}  // namespace

void push_configuration(const Configuration& configuration) {
  configurations().push_back(configuration);
}

void pop_configuration(Dim3& grid, Dim3& block, size_t& shared_bytes, void*& stream) {
  expect(!configurations().empty(), Error::missing_configuration);
  const Configuration top = configurations().back();
  configurations().pop_back();
  grid = top.shape.grid;
  block = top.shape.block;
  shared_bytes = top.shape.shared_bytes;
  stream = top.stream;
  place_of_chevrons = top.return_address;
}

const void* place_of_launch(const void* caller) {
  const void* place = std::exchange(place_of_chevrons, nullptr);
  return place == nullptr ? caller : place;
}

Dim3 cluster_of(const Function& function, const LaunchShape& shape) {
  return shape.cluster.value_or(
      function.cluster.value_or(function.kernel().required_cluster.value_or(Dim3())));
}

std::vector<std::byte> pack_arguments(const Function& function, void* const* each) {
  const CompiledKernel& kernel = function.kernel();
  std::vector<std::byte> packed(kernel.parameter_bytes);
  for (const auto& [offset, bytes] : kernel.parameters) {
    expect(each != nullptr && *each != nullptr);
    std::memcpy(packed.data() + offset, *each++, bytes);
  }
  return packed;
}

Work launching(const Function& function, const LaunchShape& shape,
               std::vector<std::byte> arguments) {
  // Its module may be gone by the time that a graph runs.
  return [handle = &function, shape, arguments = std::move(arguments), call = current_call()] {
    launch(function_of(handle), shape, arguments, call);
  };
}

// From the table of compute capabilities in CUDA's programming guide, and ROCm's hip_platform.cpp.
Multiprocessor multiprocessor() {
  const int chip = chip_number(architecture().name);
  if (is_amd()) {
    constexpr int kThreads = 2048;
    const auto waves = static_cast<int>(kThreads / architecture().wave);
    return {chip, kThreads, waves, architecture().shared_bytes, false};
  }
  const bool is_for_data_centres = chip == 80 || chip / 10 == 9 || chip / 10 == 10;
  return {.chip = chip,
          .threads = is_for_data_centres ? 2048 : 1536,
          .blocks = is_for_data_centres ? 32
                    : chip < 89         ? 16
                                        : 24,
          .shared_bytes = architecture().shared_bytes + Multiprocessor::kReservedSharedBytes,
          .has_clusters = chip >= 90};
}

int vector_registers() {
  if (architecture().wave == 32) return 1536;
  return architecture().name == "gfx908" ? 256 : 512;
}

int64_t most_threads(const Function& function) {
  const int64_t bound = function.kernel().most_threads;
  return std::min(bound > 0 ? bound : INT64_MAX, architecture().max_block_threads);
}

int64_t most_dynamic_shared(const Function& function) {
  const Architecture& arch = architecture();
  return function.most_dynamic_shared.value_or(
      std::min(arch.shared_bytes, arch.shared_bytes_without_opt_in) -
      static_cast<int64_t>(function.kernel().shared_bytes));
}

int64_t most_cluster_blocks(const Function& function) {
  if (!multiprocessor().has_clusters) return 1;
  return function.allows_large_clusters ? 16 : 8;
}

int resident_blocks(const Function& function, int64_t threads, size_t dynamic_shared) {
  constexpr int64_t kSharedUnit = 128;
  expect(threads > 0);
  const Architecture& arch = architecture();
  if (threads > arch.max_block_threads ||
      std::cmp_greater(dynamic_shared, most_dynamic_shared(function))) {
    return 0;
  }
  const int64_t shared = static_cast<int64_t>(function.kernel().shared_bytes + dynamic_shared) +
                         (is_amd() ? 0 : Multiprocessor::kReservedSharedBytes);
  const Multiprocessor room = multiprocessor();
  const int64_t resident = is_amd() ? most_resident_threads(function.kernel()) : room.threads;
  return static_cast<int>(
      std::min({int64_t{room.blocks}, resident / round_up(threads, arch.wave),
                room.shared_bytes / round_up(std::max<int64_t>(shared, 1), kSharedUnit)}));
}

}  // namespace kcts::emu::host
