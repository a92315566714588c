#include "emulator/waves/scheduler.hpp"

#include "emulator/waves/launch_checks.hpp"

namespace kcts::emu {
namespace {

/// More begin only if all of these wait, up to what the largest of the modelled chips holds.
constexpr size_t kUsualResidentBlocks = 64;
constexpr size_t kMostMultiprocessors = 192;
constexpr size_t kMostBlocksEach = 32;
constexpr size_t kMostThreadsEach = 2048;
constexpr size_t kMostKernelsWithSpares = 64;
/// What a pause costs, in steps.
constexpr uint64_t kPauseSteps = 1024;
constexpr uint64_t kRisingOrder = 1;  // for Block::wave_in_round

}  // namespace

bool WaveScheduler::launch(const CompiledLaunch& launch) {
  if (machine_.stopped) return false;
  name_ = launch.kernel->title;
  executor_.launch = &launch;
  executor_.cluster_size =
      launch.cluster.value_or(launch.kernel->required_cluster.value_or(Dim3()));
  executor_.origins.clear();
  machine_.begin_launch(
      {name_.c_str(), launch.site, launch.grid, launch.block, launch.shared_bytes, nullptr,
       launch.arguments.data(), launch.arguments.size(), launch.opted_in},
      executor_);
  executor_.observers.tell_launch(machine_);
  if (!machine_.stopped) check_against_kernel(executor_);
  if (!machine_.stopped) {
    Region& arguments = executor_.arguments;
    arguments.end = std::ranges::copy(launch.arguments, arguments.first).out;
    executor_.code().begin_launch(executor_);
  }
  if (!machine_.stopped) run_grid();
  tell([&](auto& each) { each.on_launch_end(machine_); });
  machine_.end_launch();
  return !machine_.stopped;
}

void WaveScheduler::run_grid() {
  if (spares_.size() > kMostKernelsWithSpares) spares_.clear();
  auto& spares = spares_[executor_.code().serial];
  executor_.fruitless_turns = 0;
  while (!machine_.stopped) {
    std::unique_ptr<Cluster> cluster = choose_cluster();
    if (!cluster) break;
    const TurnEnd end = run_cluster(*cluster);
    executor_.fruitless_turns =
        end == TurnEnd::waits_for_blocks ? executor_.fruitless_turns + 1 : 0;
    if (end == TurnEnd::done) {
      std::ranges::move(cluster->blocks, std::back_inserter(spares));
      continue;
    }
    executor_.observers.sampler().on_pause(machine_);
    const size_t place = end == TurnEnd::waits_for_blocks
                             ? paused_.size()
                             : mix(machine_.seed, cluster->blocks[0]->index) % (paused_.size() + 1);
    paused_.insert(paused_.begin() + static_cast<ptrdiff_t>(place), std::move(cluster));
  }
  paused_.clear();
  begun_clusters_.clear();
  spares.resize(std::min<size_t>(spares.size(), volume_of(executor_.cluster_size)));
}

bool WaveScheduler::has_room() const {
  const size_t resident = paused_.size() * volume_of(executor_.cluster_size);
  const size_t each = std::min(kMostBlocksEach, kMostThreadsEach / machine_.threads);
  return resident < kUsualResidentBlocks ||
         (executor_.fruitless_turns >= paused_.size() && resident < kMostMultiprocessors * each);
}

/// Begins a cluster if there is room, or else resumes one. Null if none is left.
std::unique_ptr<Cluster> WaveScheduler::choose_cluster() {
  Sampler& sampler = executor_.observers.sampler();
  machine_.is_starved = !has_room() && sampler.has_more_blocks();
  while (const auto block = has_room() ? sampler.next_block(machine_) : std::nullopt) {
    if (auto cluster = begin_cluster(*block)) return cluster;
  }
  if (paused_.empty()) return nullptr;
  auto cluster = std::move(paused_.front());
  paused_.pop_front();
  return cluster;
}

/// The one that has this block; null if that has begun before.
std::unique_ptr<Cluster> WaveScheduler::begin_cluster(uint64_t block) {
  const Dim3 grid = machine_.launch.grid;
  const Dim3 size = executor_.cluster_size;
  const auto linear = [&](Dim3 at) { return (uint64_t{at.z} * grid.y + at.y) * grid.x + at.x; };
  const Dim3 at = unflatten(block, grid);
  const uint64_t first = block - linear({at.x % size.x, at.y % size.y, at.z % size.z});
  const auto count = static_cast<int>(volume_of(size));
  if (count > 1 && !begun_clusters_.insert(first).second) return nullptr;

  auto cluster = std::make_unique<Cluster>();
  cluster->live_threads = cluster->awaited_threads = count * machine_.threads;
  for (int rank = 0; rank < count; ++rank) {
    ResidentBlock& member = *cluster->blocks.emplace_back(fresh_block());
    member.cluster = cluster.get();
    member.rank = rank;
    member.index = first + linear(unflatten(rank, size));
    member.shared.reset(machine_.launch.shared_bytes, count > 1);
  }
  return cluster;
}

std::unique_ptr<ResidentBlock> WaveScheduler::fresh_block() {
  auto& spares = spares_[executor_.code().serial];
  if (spares.empty()) return std::make_unique<ResidentBlock>(executor_.code().shared_layout);
  auto block = std::move(spares.back());
  spares.pop_back();
  block->barriers.reset();
  block->memory_barriers.clear();
  block->paused.reset();
  block->has_ended = false;
  block->at_cluster_barrier.fill(0);
  return block;
}

/// Its blocks take turns, until all have ended or one lets other clusters run.
WaveScheduler::TurnEnd WaveScheduler::run_cluster(Cluster& cluster) {
  const size_t count = cluster.blocks.size();
  const uint64_t start = mix(machine_.seed, cluster.blocks[0]->index) % count;
  TurnEnd end = TurnEnd::waits_in_cluster;
  executor_.is_running = true;
  try {
    while (end == TurnEnd::waits_in_cluster) {
      end = TurnEnd::done;
      for (size_t i = 0; i < count; ++i) {
        ResidentBlock& block = *cluster.blocks[(start + i) % count];
        if (!block.has_ended) end = std::max(end, run_turn(block));
      }
    }
  } catch (const WaveExecutor::Abandoned&) {
    end = TurnEnd::done;
  }
  executor_.is_running = false;
  return end;
}

WaveScheduler::TurnEnd WaveScheduler::run_turn(ResidentBlock& block) {
  if (block.paused) {
    machine_.resume_block(std::move(*block.paused));
    tell([&](auto& each) { each.on_resume(machine_); });
  } else {
    machine_.begin_block(block.index);
    tell([&](auto& each) { each.on_block(machine_); });
    for (int number = 0; number < std::ssize(machine_.block.waves); ++number) {
      if (number == std::ssize(block.waves))
        block.waves.push_back(executor_.code().make_wave(executor_, block, number));
      block.waves[number]->begin();
    }
  }
  const TurnEnd end = run_rounds(block);
  if (end == TurnEnd::done) {
    block.has_ended = true;
    tell([&](auto& each) { each.on_block_end(machine_); });
  } else {
    executor_.observers.races().on_pause(machine_);
    block.paused = machine_.pause_block();
    machine_.steps += kPauseSteps;
  }
  return end;
}

WaveScheduler::TurnEnd WaveScheduler::run_rounds(ResidentBlock& block) {
  Block& state = machine_.block;
  // A place remembers two reads, so those of spare waves, which are excused, can displace one that
  // counts. They have the highest numbers. If they run last, each read is judged as it comes.
  const bool may_have_spares = machine_.is_amd || executor_.launch->kernel->required_block;
  const bool runs_spares_last = may_have_spares && (machine_.seed + block.index) % 2 == 0;
  for (int waits = 0;;) {
    executor_.round = {};
    const uint64_t order = runs_spares_last ? kRisingOrder : state.random();
    for (size_t turn = 0; turn < state.waves.size(); ++turn) {
      const int number = state.wave_in_round(order, turn);
      if (state.waves[number].runnable != 0) block.waves[number]->run();
    }
    if (!state.has_lanes(&Wave::runnable)) {
      if (state.has_lanes(&Wave::at_barrier)) block.barriers.fail_stuck(executor_);
      return TurnEnd::done;
    }
    const WaveExecutor::Round round = executor_.round;
    waits += round.waited_for_blocks ? 1 : 0;
    state.pauses_at_fence &= !round.reached_first_fence;
    if (!executor_.observers.sampler().is_incomplete()) {
      if (round.reached_first_fence) return TurnEnd::at_first_fence;
      if (waits > 1) return TurnEnd::waits_for_blocks;  // the first may be for its own threads
    }
    const bool has_peers = block.cluster->blocks.size() > 1;
    if (has_peers && round.waited && !round.waited_for_blocks) return TurnEnd::waits_in_cluster;
  }
}

}  // namespace kcts::emu
