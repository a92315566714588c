#include "device/emulator/core.hpp"

#include <algorithm>
#include <bit>

#include "device/emulator/machine.hpp"
#include "device/emulator/waves.hpp"
#include "support/mix.hpp"

namespace kcts::emu {
namespace {

constexpr size_t kMostSharedBytes = size_t{1} << 20;

}  // namespace

Core::Core()
    : dynamic_shared("dynamic shared memory", Region::Space::shared, kMostSharedBytes, 0, 0,
                     nullptr) {
  observer<ProgressCheck>().pulse = &fuel_;
}

bool Core::launch(const Launch& launch) {
  if (fibers.is_running()) not_modelled("a launch from a kernel", launch.site);
  if (run.stopped) return false;
  run.launch = launch;
  run.threads = static_cast<int>(launch.block.x * launch.block.y * launch.block.z);
  ++run.launch_serial;
  ++run.launch_serial_in_case;
  tell([&](auto& observer) { observer.on_launch(run); });
  if (!run.stopped) {
    dynamic_shared.end = dynamic_shared.first + launch.shared_bytes;
    windows_.fill({});
    fibers.begin_launch();
    const std::span<std::byte> unchecked = fibers.private_memory();
    hook_state = {reinterpret_cast<uintptr_t>(unchecked.data()), unchecked.size(), this};
  }
  while (!run.stopped) {
    const auto block = observer<Sampler>().next_block(run);
    if (!block) break;
    run.block = *block;
    run_block();
  }
  hook_state = {};
  tell([&](auto& observer) { observer.on_launch_end(run); });
  return !run.stopped;
}

void Core::run_block() {
  const auto lanes = static_cast<int>(run.arch.wave);
  const int waves = (run.threads + lanes - 1) / lanes;
  run.waves.assign(waves, {});
  for (int wave = 0; wave < waves; ++wave) {
    const uint64_t present = ~uint64_t{0} >> (64 - std::min(lanes, run.threads - wave * lanes));
    run.waves[wave] = {.present = present, .runnable = present};
  }
  ++run.block_serial;
  run.steps = 0;
  fuel_ = kStepsPerTurn;
  votes_ = 0;
  order_key_ = mix(mix(run.seed, run.launch_serial_in_case), run.block);
  order_draws_ = 0;
  fibers.begin_block();
  tell([&](auto& observer) { observer.on_block(run); });

  while (!run.stopped && !fibers.is_abandoned()) {
    const uint64_t order = mix(order_key_, order_draws_++);
    for (int i = 0; i < waves && !fibers.is_abandoned(); ++i) {
      run_wave(static_cast<int>(((order >> 1) + ((order & 1) != 0 ? i : waves - i)) % waves));
    }
    const auto any = [&](uint64_t Wave::* state) {
      return std::any_of(run.waves.begin(), run.waves.end(),
                         [=](const Wave& w) { return w.*state != 0; });
    };
    if (fibers.is_abandoned() || any(&Wave::runnable)) continue;
    if (!any(&Wave::at_barrier)) break;
    tell([&](auto& observer) { observer.on_barrier(run); });
    last_votes_ = std::exchange(votes_, 0);
    for (Wave& wave : run.waves) wave.runnable = std::exchange(wave.at_barrier, 0);
  }
  run.steps += kStepsPerTurn - fuel_;
}

/// Runs a wave until its lanes have ended or reached a barrier, or one has used up its turn.
void Core::run_wave(int number) {
  Wave& wave = run.waves[number];
  const auto lanes = static_cast<int>(run.arch.wave);
  for (bool preempted = false; wave.runnable != 0 && !preempted;) {
    const uint64_t order = mix(order_key_, order_draws_++);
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
      exchange(run, *step, results_);
      wave.in_wave_call &= ~step->lanes;
      wave.runnable |= step->lanes;
      released |= step->lanes;
    }
    if (released == 0) return;
  }
}

void Core::wait(uint64_t Wave::* state) {
  const int wave_bits = run.arch.wave == 64 ? 6 : 5;
  run.waves[run.thread >> wave_bits].*state |= uint64_t{1} << (run.thread & (run.arch.wave - 1));
  fibers.wait();
}

int Core::barrier(Site site, bool vote, const void* pc) {
  step(pc);
  run.barrier_sites[run.thread] = site;
  votes_ += vote ? 1 : 0;
  wait(&Wave::at_barrier);
  return last_votes_;
}

uint64_t Core::wave_call(const WaveCall& call, const void* pc) {
  step(pc);
  run.wave_calls[run.thread] = call;
  wait(&Wave::in_wave_call);
  return results_[run.thread];
}

// Lets other threads run, so that one which spins on another's flag does not starve it.
void Core::end_turn(const void* pc) {
  fuel_ = kStepsPerTurn;
  run.steps += kStepsPerTurn;
  observer<ProgressCheck>().last_pc = pc;
  tell([&](auto& observer) { observer.on_tick(run); });
  wait(&Wave::runnable);
}

void Core::enter_page(const Access& access) {
  access.page->last_block = run.block_serial;
  tell([&](auto& observer) { observer.on_page(run, access); });
}

void Core::access_slowly(std::byte* address, size_t bytes, AccessKind kind, const void* pc) {
  Region& region = BoundsCheck::locate(run, address, bytes, kind, pc);
  while (bytes > 0) {
    Page& page = region.page(address);
    const Window window = {std::max(page.start, region.first),
                           std::min(page.start + kPageBytes, region.end), &page};
    windows_[window_index(address)] = window;
    const size_t here = std::min<size_t>(bytes, window.end - address);
    observe({address, here, kind, pc, &page});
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
