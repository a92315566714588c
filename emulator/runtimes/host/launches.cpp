#include "emulator/runtimes/host/launches.hpp"

#include <fmt/core.h>

#include <cstring>
#include <utility>

#include "arch/launch_limits.hpp"
#include "emulator/machine/wording.hpp"
#include "emulator/runtimes/context.hpp"
#include "emulator/runtimes/host/session.hpp"
#include "emulator/runtimes/images.hpp"
#include "emulator/source/source_lines.hpp"
#include "emulator/waves/launch_checks.hpp"

namespace kcts::emu::host {
namespace {

/// A grid that is too large for the emulated chip may fit a real one, so only this refuses it.
constexpr uint64_t kMostRealMultiprocessors = 192;

/// Where the blocks of a cooperative launch count their arrivals.
const void* fresh_grid_workspace() {
  constexpr size_t kBytes = 64;
  static Region& region =
      *new Region("the grid's barrier", Region::Space::global, kBytes, 0, kBytes, nullptr);
  region.refill(std::byte{0});
  return region.first;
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
  if (each > 0 && volume_of(shape.grid) > each * kMostRealMultiprocessors) {
    refuse_launch(Error::cooperative_grid_too_large,
                  fmt::format("a cooperative grid has {} blocks; a multiprocessor holds {}",
                              volume_of(shape.grid), each));
  }
}

Error error_of_refused(const LaunchShape& shape, const Finding& cause) {
  const auto [x, y, z] = shape.block;
  if (exceeded_launch_limit(architecture(), {shape.grid.x, shape.grid.y, shape.grid.z}, {x, y, z}))
    return Error::invalid_configuration;
  return cause.evidence.find("cluster") == std::string::npos ? Error::invalid_value
                                                             : Error::invalid_cluster;
}

void launch(const Function& function, const LaunchShape& shape,
            std::span<const std::byte> arguments, const HostCall& call) {
  Context& context = Context::current();
  Machine& machine = context.machine;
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
                  shape.is_cooperative ? fresh_grid_workspace() : nullptr});
  if (machine.used_approximation) note(JournalEntry::Event::approximation);
  machine.used_approximation |= had_approximated;

  const std::optional<Finding>& cause = machine.stop_cause;
  if (cause && cause->kind >= Kind::launch_limit && cause->kind <= Kind::shared_limit)
    refuse_call(error_of_refused(shape, *cause));
}

}  // namespace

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

// From the table of compute capabilities in CUDA's programming guide.
Multiprocessor multiprocessor() {
  const int chip = chip_number(architecture().name);
  const bool is_for_data_centres = chip == 80 || chip / 10 == 9 || chip / 10 == 10;
  return {.chip = chip,
          .threads = is_for_data_centres ? 2048 : 1536,
          .blocks = is_for_data_centres ? 32
                    : chip < 89         ? 16
                                        : 24,
          .shared_bytes = architecture().shared_bytes + Multiprocessor::kReservedSharedBytes,
          .has_clusters = chip >= 90};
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
  const auto round_up = [](int64_t value, int64_t unit) {
    return (value + unit - 1) / unit * unit;
  };
  const int64_t shared = static_cast<int64_t>(function.kernel().shared_bytes + dynamic_shared) +
                         Multiprocessor::kReservedSharedBytes;
  const Multiprocessor room = multiprocessor();
  return static_cast<int>(
      std::min({int64_t{room.blocks}, room.threads / round_up(threads, arch.wave),
                room.shared_bytes / round_up(shared, kSharedUnit)}));
}

}  // namespace kcts::emu::host
