#include "emulator/checks/lockstep_order.hpp"

#include <algorithm>
#include <utility>

namespace kcts::emu {
namespace {

constexpr uint32_t kNever = ~uint32_t{0};

}  // namespace

void LockstepOrder::Heard::learn(Heard other) {
  in_block = std::max(in_block, other.in_block);
  in_device = std::max(in_device, other.in_device);
  acquired = std::max(acquired, other.acquired);
}

void LockstepOrder::run_block(uint64_t block, size_t waves) {
  block_ = &blocks_[block];
  block_->waves.resize(waves);
  reading_ = {};
}

void LockstepOrder::end_block(bool may_signal_later) {
  block_->waves = std::vector<WaveOrder>();
  if (!block_->has_signalled_device && (!may_signal_later || block_->barriers.empty()))
    blocks_.erase(order_.block_at(order_.now()));
  block_ = nullptr;
}

void LockstepOrder::barrier() {
  block_->barriers.push_back(order_.now());
  Heard all;
  for (const WaveOrder& wave : block_->waves) all.learn(wave.heard);
  for (WaveOrder& wave : block_->waves) wave.heard = all;
}

void LockstepOrder::complete(int wave) { block_->waves[wave].completed = order_.tick(); }

void LockstepOrder::log(int wave, Act act) {
  const WaveOrder& state = block_->waves[wave];
  block_->events.push_back(
      {order_.now(), state.completed, state.heard.in_block, static_cast<uint8_t>(wave), act});
  order_.tick();
}

void LockstepOrder::write_back(int wave) { log(wave, Act::write_back); }

void LockstepOrder::invalidate(int wave) {
  Heard& heard = block_->waves[wave].heard;
  heard.acquired = heard.in_device;
  log(wave, Act::invalidation);
}

void LockstepOrder::signal(int wave, Scope scope) {
  log(wave, scope == Scope::block ? Act::signal_to_block : Act::signal_to_device);
  block_->has_signalled_device |= scope != Scope::block;
}

// The clock moves when stores complete, so those of an earlier time are taken to have.
void LockstepOrder::signal_late(uint32_t time, int wave, Scope scope) {
  const Act act = scope == Scope::block ? Act::signal_to_block : Act::signal_to_device;
  BlockOrder& block = blocks_[order_.block_at(time)];
  const auto first = std::ranges::lower_bound(block.events, time, {}, &Event::time);
  const auto end = std::ranges::upper_bound(block.events, time, {}, &Event::time);
  if (std::any_of(first, end, [&](const Event& e) { return e.wave == wave && e.act == act; }))
    return;
  block.events.insert(first, {time, time, time, static_cast<uint8_t>(wave), act});
  block.has_signalled_device |= scope != Scope::block;
}

void LockstepOrder::read(uint32_t time, Scope scope) {
  reading_.learn({time, scope == Scope::block ? 0 : time});
}

void LockstepOrder::hear(int wave) {
  const Heard news = std::exchange(reading_, {});
  Heard& heard = block_->waves[wave].heard;
  const bool is_from_own_block = news.in_block > heard.in_block &&
                                 order_.block_at(news.in_block) == order_.block_at(order_.now());
  heard.learn(news);
  if (!is_from_own_block) return;
  // The wave that signalled passes on what it has heard from other blocks.
  for (const WaveOrder& other : block_->waves) {
    heard.learn({0, std::min(other.heard.in_device, news.in_block),
                 std::min(other.heard.acquired, news.in_block)});
  }
}

void LockstepOrder::write(int wave) {
  WaveOrder& state = block_->waves[wave];
  state.last_write = order_.now();
  if (state.report) std::exchange(state.report, nullptr)();
}

void LockstepOrder::report_once_written(int wave, uint32_t time, std::function<void()> report) {
  WaveOrder& state = block_->waves[wave];
  if (state.last_write >= time) return report();
  if (!state.report) state.report = std::move(report);
}

bool LockstepOrder::precedes(Earlier earlier, int wave, bool may_be_stale) const {
  auto [time, earlier_wave, need] = earlier;
  const auto found = blocks_.find(order_.block_at(time));
  if (found == blocks_.end()) return false;
  const BlockOrder& block = found->second;
  const bool is_own_block = &block == block_;
  const Heard& heard = block_->waves[wave].heard;
  const uint32_t horizon = is_own_block ? heard.in_block : heard.in_device;

  const auto next_barrier = std::ranges::upper_bound(block.barriers, time);
  const uint32_t barrier = next_barrier == block.barriers.end() ? kNever : *next_barrier;
  uint32_t first_signal = kNever;
  for (auto event = std::ranges::lower_bound(block.events, time, {}, &Event::time);
       event != block.events.end() && event->time <= horizon; ++event) {
    const bool is_own_wave = event->wave == earlier_wave && event->time < barrier;
    if (!is_own_wave && event->time < barrier && event->heard < first_signal) continue;
    if (event->act == Act::write_back) need = Need::nothing;
    if (event->act == Act::invalidation) may_be_stale = false;  // the end of a whole fence
    if (event->act < Act::signal_to_block) continue;
    if (is_own_block) return true;
    first_signal = std::min(first_signal, event->time);
    if (need == Need::wait && (!is_own_wave || event->completed > time)) need = Need::nothing;
    if (need == Need::nothing && event->act == Act::signal_to_device &&
        (!may_be_stale || event->time <= heard.acquired)) {
      return true;
    }
  }
  return false;
}

}  // namespace kcts::emu
