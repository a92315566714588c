#include "emulator/checks/ordering.hpp"

#include <algorithm>
#include <utility>

#include "emulator/machine/block.hpp"

namespace kcts::emu {
namespace {

// A block has a key for each thread, each wave and itself.
constexpr int kFirstWave = kMostThreads;
constexpr int kWholeBlock = 2 * kMostThreads - 1;

uint64_t key_of(uint64_t block_number, int part) { return block_number * (kWholeBlock + 1) + part; }

bool acquires(Order order) { return order != Order::relaxed && order != Order::release; }
bool releases(Order order) { return order == Order::release || order == Order::acquire_release; }

}  // namespace

void Ordering::View::learn(const View& other) {
  acquired.learn(other.acquired);
  observed.to_block.learn(other.observed.to_block);
  observed.to_device.learn(other.observed.to_device);
  fenced.to_block.learn(other.fenced.to_block);
  fenced.to_device.learn(other.fenced.to_device);
}

void Ordering::begin_launch(int threads, int lanes) {
  *this = {};
  threads_ =
      (threads + lanes - 1) / lanes * lanes;  // AMD's code may enable lanes that a wave lacks
  lanes_ = lanes;
}

void Ordering::run_block(uint64_t block) {
  turn_start_ = ++clock_;
  last_reader_ = -1;
  forget_proofs();
  if (auto paused = paused_.extract(block)) {
    block_ = std::move(paused.mapped());
  } else {
    block_ = {};
    block_.block = block;
    block_.number = turns_.size() + 1;
    block_.start = block_.last_barrier = clock_;
  }
  turns_.push_back({clock_, block, block_.number});
}

void Ordering::pause_block() { std::swap(paused_[block_.block], block_); }

// A fence passes through a barrier, for the idiom in which all threads fence and one then signals.
void Ordering::barrier() {
  block_.last_barrier = ++clock_;
  for (const View& view : block_.views) block_.common.learn(view);
  block_.views.clear();
}

void Ordering::wave_barrier(int wave, uint64_t lanes, bool is_whole_wave) {
  const int first = wave * lanes_;
  ++clock_;
  if (!block_.views.empty()) {
    View all;
    for_each_lane(lanes, [&](int lane) { all.learn(block_.views[first + lane]); });
    for_each_lane(lanes, [&](int lane) { block_.views[first + lane] = all; });
  }
  if (is_whole_wave) {
    block_.last_wave_barrier[wave] = clock_;
    return;
  }
  block_.lane_times.resize(threads_);
  std::array<uint32_t, 64> joined{};
  for_each_lane(lanes, [&](int lane) {
    for (size_t i = 0; i < joined.size(); ++i)
      joined[i] = std::max(joined[i], block_.lane_times[first + lane][i]);
    joined[lane] = clock_;
  });
  for_each_lane(lanes, [&](int lane) { block_.lane_times[first + lane] = joined; });
}

Ordering::View& Ordering::view_of(int thread) {
  block_.views.resize(threads_);
  return block_.views[thread];
}

Knowledge Ordering::past_of(int thread) {
  has_releases_ = true;
  const auto key = [&](int part) { return key_of(block_.number, part); };
  block_.common.acquired.learn(key(kWholeBlock), block_.last_barrier);
  Knowledge past = block_.common.acquired;
  past.learn(view_of(thread).acquired);
  const auto add = [&](int part, uint32_t time) {
    if (time > block_.last_barrier) past.learn(key(part), time);
  };
  const int wave = thread / lanes_;
  add(kFirstWave + wave, block_.last_wave_barrier[wave]);
  for (int lane = 0; lane < lanes_ && !block_.lane_times.empty(); ++lane)
    add(wave * lanes_ + lane, block_.lane_times[thread][lane]);
  add(thread, ++clock_);
  return past;
}

void Ordering::fence(int thread, Semantics semantics) {
  View& view = view_of(thread);
  const bool is_wide = semantics.scope != Scope::block;
  if (acquires(semantics.order)) {
    for (const View* source : {&view, &block_.common}) {
      view.acquired.learn(source->observed.to_block);
      if (is_wide) view.acquired.learn(source->observed.to_device);
    }
  }
  if (!releases(semantics.order)) return;
  view.fenced.to_block = past_of(thread);
  if (is_wide) view.fenced.to_device = view.fenced.to_block;
}

void Ordering::read(int thread, const void* location, Semantics semantics) {
  if (!has_releases_) return;
  View& view = view_of(thread);
  last_reader_ = thread;
  before_last_read_ = view;
  const auto take = [&](const std::map<const void*, Knowledge>& released, Knowledge& observed) {
    const auto found = released.find(location);
    if (found != released.end())
      (acquires(semantics.order) ? view.acquired : observed).learn(found->second);
  };
  take(block_.released, view.observed.to_block);
  if (semantics.scope != Scope::block) take(released_, view.observed.to_device);
}

void Ordering::forget_read(int thread) {
  if (std::exchange(last_reader_, -1) != thread) return;
  view_of(thread) = before_last_read_;
  forget_proofs();
}

void Ordering::forget_proofs() {
  if (has_releases_) proofs_ = {};
}

void Ordering::write(int thread, const void* location, Semantics semantics, bool modifies) {
  if (!has_releases_ && !releases(semantics.order)) return;
  Release release = view_of(thread).fenced;
  release.to_device.learn(block_.common.fenced.to_device);
  if (releases(semantics.order)) release.to_block = release.to_device = past_of(thread);
  const auto put = [&](std::map<const void*, Knowledge>& released, const Knowledge& knowledge) {
    if (!modifies) released.erase(location);
    if (!knowledge.empty()) released[location].learn(knowledge);
  };
  put(block_.released, release.to_block);
  put(released_, semantics.scope == Scope::block ? Knowledge() : release.to_device);
}

bool Ordering::has_fenced(int thread) const {
  return !block_.common.fenced.to_block.empty() ||
         (!block_.views.empty() && !block_.views[thread].fenced.to_block.empty());
}

const Ordering::Turn& Ordering::turn_at(uint32_t time) const {
  if (time >= turn_start_) return turns_.back();
  return *std::prev(std::ranges::upper_bound(turns_, time, {}, &Turn::start));
}

bool Ordering::precedes(Stamp earlier, int thread) const {
  const uint64_t number = turn_at(earlier.time).number;
  const int wave = earlier.thread / lanes_;
  if (number == block_.number) {
    if (earlier.thread == thread || earlier.time < block_.last_barrier) return true;
    if (wave == thread / lanes_ &&
        (earlier.time < block_.last_wave_barrier[wave] ||
         (!block_.lane_times.empty() &&
          earlier.time < block_.lane_times[thread][earlier.thread % lanes_]))) {
      return true;
    }
  }
  if (!has_releases_) return false;
  Proof& proof = proofs_[wave];
  if (proof.thread == thread && proof.earlier.thread == earlier.thread &&
      proof.earlier.time == earlier.time) {
    return true;
  }
  const auto tells = [&](const View& view) {
    return std::ranges::any_of(
        std::array{kWholeBlock, kFirstWave + wave, earlier.thread},
        [&](int part) { return earlier.time < view.acquired.time_of(key_of(number, part)); });
  };
  if (!tells(block_.common) && (block_.views.empty() || !tells(block_.views[thread]))) return false;
  proof = {earlier, thread};
  return true;
}

}  // namespace kcts::emu
