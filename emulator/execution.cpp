#include "emulator/execution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "emulator/source_lines.hpp"

namespace kcts::emu {

int source_lane(const WaveCall& call, int lane) {
  const int first = lane & ~(call.width - 1);
  const int end = first + call.width;
  const int64_t delta = static_cast<unsigned>(call.operand);
  switch (call.op) {
    case WaveOp::index:
      return first + (call.operand & (call.width - 1));
    case WaveOp::up:
      return lane - delta >= first ? static_cast<int>(lane - delta) : lane;
    case WaveOp::down:
      return lane + delta < end ? static_cast<int>(lane + delta) : lane;
    case WaveOp::butterfly:
      return (lane ^ delta) < end ? static_cast<int>(lane ^ delta) : lane;
    default:
      return lane;
  }
}

Dim3 unflatten(uint64_t linear, Dim3 size) {
  return {static_cast<unsigned>(linear % size.x), static_cast<unsigned>(linear / size.x % size.y),
          static_cast<unsigned>(linear / size.x / size.y)};
}

std::string to_string(Dim3 value) { return fmt::format("({},{},{})", value.x, value.y, value.z); }

std::string describe(AccessKind kind, size_t bytes, const Region& region,
                     const std::byte* address) {
  const char* verb = std::array{"read", "write", "atomic update", "compare-and-swap"}.at(
      static_cast<size_t>(kind));
  if (region.space == Region::Space::program) {
    return fmt::format("{}-byte {} of {}", bytes, verb, region.name);
  }
  return fmt::format("{}-byte {} of {} at byte {}", bytes, verb, region.name,
                     address - region.first);
}

std::string Execution::place(const std::string& line, uint64_t in_block, int of_thread) const {
  return fmt::format("{}, block {}, thread {}", line, to_string(unflatten(in_block, launch.grid)),
                     to_string(unflatten(of_thread, launch.block)));
}

std::string Execution::place(const Site& site, int of_thread) const {
  return place(source_line(site.file, site.line), block, of_thread);
}

std::string Execution::place(const void* pc) const { return place(source_line(pc), block, thread); }

void Execution::name_kernel(std::string_view name) {
  name = name.substr(0, name.find('<'));
  name = name.substr(0, name.find_last_not_of(") ") + 1);
  name.remove_prefix(name.find_last_of(":(*& ") + 1);
  kernel = name;
  kinds_ = kinds_by_kernel_[kernel];
}

/// Returns whether this kind is waived in this kernel.
bool Execution::add(Kind kind, const std::string& what, const std::string& where) {
  const uint32_t bit = 1U << static_cast<int>(kind);
  if (!has(kind)) {
    kinds_by_kernel_[kernel] = kinds_ |= bit;
    // As it was launched, with its template arguments, unless that was through a pointer.
    const std::string_view launched = launch.name;
    const bool is_named = launched.find(kernel) != std::string_view::npos;
    Finding finding{kind,
                    fmt::format("{}\nin {} at {}", what, is_named ? launched : kernel, where),
                    {"in " + kernel}};
    if (listener && listener(finding)) {
      waived_kinds_[kernel] |= bit;
    } else {
      findings.push_back(std::move(finding));
    }
  }
  return (waived_kinds_[kernel] & bit) != 0;
}

void Execution::report(Kind kind, const std::string& what, const std::string& where) {
  add(kind, what, where);
}

void Execution::fail(Kind kind, const std::string& what, const std::string& where) {
  is_stop_waived = add(kind, what, where);
  stopped = true;
  if (is_block_running()) abandon_block();
}

void Execution::not_modelled(const std::string& what, const std::string& where) {
  fail(Kind::not_modelled, "the emulator does not model " + what, where);
}

std::vector<Finding> Execution::take_findings() {
  std::ranges::stable_sort(findings, {}, &Finding::kind);
  kinds_ = 0;
  kinds_by_kernel_.clear();
  waived_kinds_.clear();
  stopped = is_stop_waived = false;
  return std::exchange(findings, {});
}

}  // namespace kcts::emu
