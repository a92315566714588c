#include "emulator/machine/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "emulator/machine/wording.hpp"

namespace kcts::emu {
namespace {

std::string place_in(const Launch& launch, const std::string& line, uint64_t block, int thread) {
  return fmt::format("{}, block {}, thread {}", line, to_string(unflatten(block, launch.grid)),
                     to_string(unflatten(thread, launch.block)));
}

}  // namespace

uint64_t next_serial() {
  static uint64_t last = 0;
  return ++last;
}

Dim3 unflatten(uint64_t linear, Dim3 size) {
  return {static_cast<unsigned>(linear % size.x), static_cast<unsigned>(linear / size.x % size.y),
          static_cast<unsigned>(linear / size.x / size.y)};
}

void Machine::begin_case(const Architecture& architecture, uint64_t case_seed,
                         bool allows_sampling) {
  take_findings();
  arch = architecture;
  is_amd = arch.vendor == "amd";
  seed = case_seed;
  may_sample = allows_sampling;
  launches = compiled_launches = 0;
  was_sampled = used_matrix_unit = used_approximation = false;
}

void Machine::begin_launch(const Launch& next, FrontEnd& executor) {
  launch = next;
  front_end = &executor;
  threads = static_cast<int>(launch.block.x * launch.block.y * launch.block.z);
  launch_serial = next_serial();
  is_compiled = launch.entry == nullptr;
  ++launches;
  compiled_launches += is_compiled ? 1 : 0;
  findings.enter_kernel(launch.name, launch.name);
}

void Machine::end_launch() {
  front_end = nullptr;
  resume_if_waived();
}

void Machine::begin_block(uint64_t index) {
  const auto lanes = static_cast<int>(arch.wave);
  block.waves.clear();
  for (int first = 0; first < threads; first += lanes) {
    const uint64_t present = ~uint64_t{0} >> (64 - std::min(lanes, threads - first));
    block.waves.push_back({.present = present, .runnable = present});
  }
  block.meetings.resize(threads);
  block.shared_pages.clear();
  block.index = index;
  block.first_serial = block_serial = next_serial();
  block.votes = block.lanes_in_matrix_unit = 0;
  block.pauses_at_fence = true;
  block.random_key = mix(mix(seed, launches), index);
  block.random_count = 0;
  steps = 0;
}

Block Machine::pause_block() { return std::exchange(block, {}); }

void Machine::resume_block(Block paused) {
  block_serial = next_serial();
  block = std::move(paused);
  for (Page* page : block.shared_pages) page->last_block = block_serial;
}

std::string Machine::place(const void* pc, uint64_t in_block, int of_thread) const {
  return place_in(launch, front_end->line_of(pc), in_block, of_thread);
}

std::string Machine::place(const Site& site, int of_thread) const {
  return place_in(launch, source_line(site.file, site.line), block.index, of_thread);
}

void Machine::fail(Kind kind, const std::string& what, const std::string& where) {
  is_stop_waived_ = findings.add(kind, what, where);
  stopped = true;
  stop_cause = Finding{kind, what + "\nat " + where};
  if (front_end != nullptr && front_end->is_in_kernel()) abandon_block();
}

void Machine::not_modelled(const std::string& what, const std::string& where) {
  fail(Kind::not_modelled, "the emulator does not model " + what, where);
}

void Machine::fail_call(const char* call, Kind kind, const std::string& what,
                        const std::string& where) {
  findings.enter_kernel(call, call);
  fail(kind, what, where);
  resume_if_waived();
}

void Machine::abandon_block() const {
  front_end->abandon_block();
  std::abort();
}

std::vector<Finding> Machine::take_findings() {
  stopped = is_stop_waived_ = false;
  stop_cause.reset();
  return findings.take();
}

void Machine::resume_if_waived() {
  if (std::exchange(is_stop_waived_, false)) stopped = false;
}

}  // namespace kcts::emu
