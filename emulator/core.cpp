#include "emulator/core.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "emulator/machine.hpp"
#include "emulator/waves.hpp"
#include "support/mix.hpp"

extern "C" {
extern bool kcts_emu_first_thread;
bool kcts_emu_is_amd;
}

namespace kcts::emu {
namespace {

constexpr size_t kMostSharedBytes = size_t{1} << 20;
/// About as many as the smallest of the modelled chips can hold.
constexpr size_t kMostResidentBlocks = 64;
/// A thread that reads the same value so many times in a loop is waiting.
constexpr int kPollsInAWait = 4;
/// Where no loop is known to wait, a block lets others run after so many steps of no progress.
constexpr uint64_t kLongIdleness = uint64_t{1} << 20;
// What a wait and a pause cost, in steps.
constexpr uint64_t kWaitSteps = 256;
constexpr uint64_t kPauseSteps = uint64_t{1} << 14;

}  // namespace

Core::Core()
    : dynamic_shared("dynamic shared memory", Region::Space::shared, kMostSharedBytes, 0, 0,
                     nullptr) {}

bool Core::launch(const Launch& launch) {
  if (fibers.is_running()) not_modelled("a launch from a kernel", launch.site);
  if (run.stopped) return false;
  run.launch = launch;
  run.name_kernel(launch.name);
  run.threads = static_cast<int>(launch.block.x * launch.block.y * launch.block.z);
  ++run.launch_serial;
  ++run.launch_serial_in_case;
  tell([&](auto& observer) { observer.on_launch(run); });
  if (!run.stopped) {
    dynamic_shared.end = dynamic_shared.first + launch.shared_bytes;
    windows_.fill({});
    are_threads_fresh_ = false;
    fibers.begin_launch();
    const std::span<std::byte> unchecked = fibers.private_memory();
    hook_state = {reinterpret_cast<uintptr_t>(unchecked.data()), unchecked.size(), this};
  }
  while (!run.stopped) {
    auto& sampler = observer<Sampler>();
    const bool has_room = paused_.size() < kMostResidentBlocks;
    run.is_starved = !has_room && sampler.has_more_blocks();
    if (const auto block = has_room ? sampler.next_block(run) : std::nullopt) {
      begin_block(*block);
    } else if (!paused_.empty()) {
      resume_block();
    } else {
      break;
    }
    run_block();
  }
  paused_.clear();
  hook_state = {};
  tell([&](auto& observer) { observer.on_launch_end(run); });
  if (std::exchange(run.is_stop_waived, false)) run.stopped = false;
  return !run.stopped;
}

void Core::enter_kernel(const char* name, int64_t most_threads, const void* pc) {
  kcts_emu_first_thread = false;
  run.name_kernel(name);
  tell([&](auto& observer) { observer.on_kernel(run, pc, most_threads); });
}

void Core::begin_block(uint64_t block) {
  const auto lanes = static_cast<int>(run.arch.wave);
  const int waves = (run.threads + lanes - 1) / lanes;
  run.waves.assign(waves, {});
  for (int wave = 0; wave < waves; ++wave) {
    const uint64_t present = ~uint64_t{0} >> (64 - std::min(lanes, run.threads - wave * lanes));
    run.waves[wave] = {.present = present, .runnable = present};
  }
  // Threads that ran to their end have left their paths and loops.
  if (!std::exchange(are_threads_fresh_, false)) run.states.clear();
  if (std::ssize(run.states) < run.threads) run.states.resize(run.threads);
  run.block = block;
  run.first_serial = ++run.block_serial;
  run.steps = 0;
  run.votes = run.lanes_in_matrix_unit = 0;
  run.order_key = mix(mix(run.seed, run.launch_serial_in_case), run.block);
  run.order_draws = 0;
  run.pauses_at_fence = true;
  shared_pages_.clear();
  fibers.begin_block();
  tell([&](auto& observer) { observer.on_block(run); });
}

/// There is one copy of shared memory and of the stacks, so a block takes its contents with it.
void Core::pause_block(size_t place_in_queue) {
  tell([&](auto& observer) { observer.on_pause(run); });
  PausedBlock& paused = *paused_.emplace(paused_.begin() + static_cast<ptrdiff_t>(place_in_queue));
  paused.threads = fibers.pause();
  for (Page* page : shared_pages_) {
    paused.pages.push_back(
        {page, *page, {page->start, std::min(page->start + kPageBytes, page->region->end)}});
    page->lines.fill(nullptr);
  }
  paused.state = std::exchange(static_cast<BlockState&>(run), {});
  run.steps += kPauseSteps;
}

void Core::resume_block() {
  PausedBlock& paused = paused_.front();
  static_cast<BlockState&>(run) = std::move(paused.state);
  are_threads_fresh_ = false;
  ++run.block_serial;
  shared_pages_.clear();
  for (const auto& [page, state, bytes] : paused.pages) {
    *page = state;
    page->last_block = run.block_serial;
    std::ranges::copy(bytes, page->start);
    shared_pages_.push_back(page);
  }
  fibers.resume(paused.threads);
  paused_.pop_front();
  tell([&](auto& observer) { observer.on_resume(run); });
}

/// Runs a block until it ends, or waits for others.
void Core::run_block() {
  const auto waves = static_cast<int>(run.waves.size());
  const auto is_over = [&] { return run.stopped || fibers.is_abandoned(); };
  const auto any = [&](uint64_t Wave::* state) {
    return std::ranges::any_of(run.waves, [=](const Wave& wave) { return wave.*state != 0; });
  };
  run.fuel = kStepsPerTurn;
  run.storing_thread = -1;
  has_postponed_ = has_idled_ = false;
  bool pauses = false;
  for (int waits = 0; !is_over() && !pauses;) {
    const uint64_t order = mix(run.order_key, run.order_draws++);
    waits_for_blocks_ = is_at_first_fence_ = false;
    for (int i = 0; i < waves && !is_over(); ++i) {
      run_wave(static_cast<int>(((order >> 1) + ((order & 1) != 0 ? i : waves - i)) % waves));
    }
    if (is_over()) break;
    if (run.storing_thread >= 0) finish_store();
    if (!any(&Wave::runnable)) {
      if (!any(&Wave::at_barrier)) break;
      tell([&](auto& observer) { observer.on_barrier(run); });
      run.last_votes = std::exchange(run.votes, 0);
      for (Wave& wave : run.waves) wave.runnable = std::exchange(wave.at_barrier, 0);
    }
    // The first wait may be for a thread of this block.
    waits += waits_for_blocks_ ? 1 : 0;
    run.pauses_at_fence &= !is_at_first_fence_;
    pauses = (waits > 1 || is_at_first_fence_) && run.lanes_in_matrix_unit == 0 &&
             !observer<Sampler>().is_incomplete();
  }
  run.steps += kStepsPerTurn - run.fuel;
  if (is_over()) return;
  if (pauses) {
    const size_t last = paused_.size();
    return pause_block(is_at_first_fence_ ? mix(run.order_key, run.order_draws++) % (last + 1)
                                          : last);
  }
  are_threads_fresh_ = true;
  tell([&](auto& observer) { observer.on_block_end(run); });
}

/// Runs a wave until its lanes have ended or reached a barrier, or one has used up its turn.
void Core::run_wave(int number) {
  Wave& wave = run.waves[number];
  const auto lanes = static_cast<int>(run.arch.wave);
  for (bool preempted = false; wave.runnable != 0 && !preempted;) {
    const uint64_t order = mix(run.order_key, run.order_draws++);
    std::array<int, 64> queue;  // NOLINT(*-member-init): filled below
    size_t count = 0;
    for (int i = 0; i < lanes; ++i) {
      const auto lane = static_cast<int>((i * (order | 1) + (order >> 32)) & (lanes - 1));
      queue[count] = number * lanes + lane;
      count += wave.runnable >> lane & 1;
    }
    wave.runnable = 0;
    fibers.run({queue.data(), count});
    if (fibers.is_abandoned()) return;
    preempted = wave.runnable != 0;
    // Lanes that go on together, such as two halves of a wave, are all released before any runs.
    uint64_t released = 0;
    while (const auto step = next_wave_step(run, number)) {
      tell([&](auto& observer) { observer.on_wave_step(run, *step); });
      exchange(run, *step);
      wave.in_wave_call &= ~step->lanes;
      wave.runnable |= step->lanes;
      released |= step->lanes;
    }
    if (released == 0 || run.stopped) return;
  }
}

void Core::wait(uint64_t Wave::* state) {
  const int wave_bits = run.arch.wave == 64 ? 6 : 5;
  run.waves[run.thread >> wave_bits].*state |= uint64_t{1} << (run.thread & (run.arch.wave - 1));
  fibers.wait();
}

inline Thread& Core::arrive(int site, const void* pc) {
  step(pc);
  Thread& thread = *running_thread;
  const uint64_t place = thread.path.meet(site);
  thread.place = site < 0 ? Path::kUnknown : place;
  return thread;
}

int Core::barrier(Site site, bool vote, const void* pc) {
  arrive(site.order, pc).call.site = site;
  run.votes += vote ? 1 : 0;
  wait(&Wave::at_barrier);
  return run.last_votes;
}

uint64_t Core::wave_call(const WaveCall& call, const void* pc) {
  WaveCall& made = arrive(call.site.order, pc).call;
  // Field by field: wider loads would stall on the narrow stores that the caller has just made.
  const volatile WaveCall& given = call;
  made = {given.op,
          given.has_mask,
          given.mask,
          given.value,
          given.operand,
          given.width,
          {given.site.file, given.site.line, given.site.order}};
  if (!run.is_amd) {
    made.operand &= 31;  // PTX reads five bits of it
    if (call.op == WaveOp::sync && !call.has_mask) {
      made.has_mask = true;
      made.mask = ~uint64_t{0};
    }
  } else if (call.operand < 0 && call.op != WaveOp::index) {
    run.not_modelled("a shuffle by a negative distance", run.place(call.site, run.thread));
  }
  wait(&Wave::in_wave_call);
  return running_thread->result;
}

// A block lets others run before its first hand-over. Or else each would end before the next began,
// and a counter that all use would order what it does not on a GPU.
void Core::fence(Semantics semantics) {
  if (semantics.scope != Scope::block && run.pauses_at_fence) {
    is_at_first_fence_ = true;
    wait(&Wave::runnable);
  }
  tell([&](auto& observer) { observer.on_fence(run, semantics); });
}

void Core::synchronising_access(std::byte* address, size_t bytes, AccessKind kind,
                                Semantics semantics, const void* pc) {
  // Others run before the access, so that it sees the very writes that it is ordered after.
  if (const Thread& thread = *running_thread;
      thread.polled == address && thread.repeats >= kPollsInAWait &&
      thread.repeats % kPollsInAWait == 0 && thread.waiting_loops > 0) {
    observer<ProgressCheck>().has_waited = true;
    wait_for_blocks(address);
    yield(pc, kWaitSteps);
  } else if (run.is_amd && semantics.order == Order::volatile_access) {
    yield(pc, 0);  // near enough to lockstep that no lane gets far on a wrong value
  } else if (kind != AccessKind::write && has_idled_) {
    has_idled_ = false;
    observer<ProgressCheck>().has_waited |= thread.waiting_loops > 0;
    wait_for_blocks(address);
  }
  access(address, bytes, kind, semantics, pc);
  if (kind == AccessKind::write) return;
  uint64_t value = 0;
  std::memcpy(&value, address, std::min(bytes, sizeof value));
  Thread& thread = *running_thread;
  if (thread.waiting_loops > 0) run.pauses_at_fence = false;  // it may be taking a lock
  if (thread.polled == address && thread.polled_value == value) {
    ++thread.repeats;
    return;
  }
  if (thread.polled == address && thread.repeats >= kPollsInAWait)
    tell([&](auto& observer) { observer.on_wait_over(run); });
  thread.polled = address;
  thread.polled_value = value;
  thread.repeats = 0;
}

void Core::wait_for_blocks(const std::byte* address) {
  const Region* region = Region::at(address);
  if (region == nullptr || region->space == Region::Space::shared) return;
  waits_for_blocks_ = true;
  // In a sample, the block that it waits for may never run.
  auto& sampler = observer<Sampler>();
  if (sampler.is_incomplete() && observer<ProgressCheck>().idle_steps(run) > kLongIdleness)
    sampler.give_up_block();
}

void Core::out_of_fuel(const void* pc, bool is_read) {
  // GCC announces a copy's store and then its read, and only then makes both.
  has_postponed_ = is_read && !has_postponed_;
  run.fuel = 1;
  if (has_postponed_) return;
  if (run.storing_thread >= 0) {
    finish_store();
    if (--run.fuel > 0) return;
  }
  run.fuel = kStepsPerTurn;
  has_idled_ = observer<ProgressCheck>().idle_steps(run) > kLongIdleness;
  yield(pc, kStepsPerTurn);
}

void Core::finish_store() {
  tell([&](auto& observer) { observer.on_stored(run); });
  run.storing_thread = -1;
  run.fuel = run.saved_fuel;
  has_postponed_ = false;
}

// Lets other threads run, so that one which spins on another's flag does not starve it.
void Core::yield(const void* pc, uint64_t steps) {
  run.steps += steps;
  observer<ProgressCheck>().last_pc = pc;
  tell([&](auto& observer) { observer.on_tick(run); });
  wait(&Wave::runnable);
}

void Core::enter_page(Access access) {
  tell([&](auto& observer) { observer.on_page(run, access); });
  access.page->last_block = run.block_serial;
  if (access.page->region->space == Region::Space::shared) shared_pages_.push_back(access.page);
}

void Core::access_slowly(std::byte* address, size_t bytes, AccessKind kind, Semantics semantics,
                         const void* pc) {
  Region& region = BoundsCheck::locate(run, address, bytes, kind, pc);
  while (bytes > 0) {
    Page& page = region.page(address);
    const Window window = {std::max(page.start, region.first),
                           std::min(page.start + kPageBytes, region.end), &page};
    windows_[window_index(address)] = window;
    const size_t here = std::min<size_t>(bytes, window.end - address);
    observe({address, here, kind, semantics, pc, &page});
    address += here;
    bytes -= here;
  }
}

Core& core() {
  static Core& instance = *new Core();
  return instance;
}

void begin_case(const Architecture& arch, uint64_t seed, bool may_sample) {
  Execution& run = core().run;
  run.take_findings();
  run.arch = arch;
  run.is_amd = kcts_emu_is_amd = arch.vendor == "amd";
  run.used_matrix_unit = false;
  run.seed = seed;
  run.may_sample = may_sample;
  run.launch_serial_in_case = 0;
  core().observer<Sampler>().skipped_blocks = false;
}

Execution& execution() { return core().run; }
bool was_sampled() { return core().observer<Sampler>().skipped_blocks; }
void stop_unjudged() { core().run.stopped = true; }
void abandon_block() { core().fibers.abandon(); }
bool is_block_running() { return core().fibers.is_running(); }

}  // namespace kcts::emu
