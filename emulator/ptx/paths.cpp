#include "emulator/ptx/paths.hpp"

#include <fmt/core.h>

#include <cstring>

#include "emulator/ptx/addresses.hpp"
#include "emulator/ptx/warp.hpp"

namespace kcts::emu::ptx {
namespace {

constexpr size_t kMostFrames = (size_t{1} << (32 - kFrameOffsetBits)) - 1;

}  // namespace

void Paths::begin(const Routine& entry) {
  if (frames_.empty()) frames_.push_back(std::make_unique<Frame>(entry, 0));
  for (const auto& frame : frames_) frame->lanes = 0;
  const auto lanes = static_cast<Mask>(warp_.wave().present);
  frames_[0]->enter(lanes);
  others_.assign({{lanes, frames_[0].get(), entry.steps.data()}});
  polls_ = {};
}

void Paths::run() {
  resting_ = 0;
  for (has_yielded_ = false; !has_yielded_;) {
    if (!choose()) {
      if (warp_.wave().runnable != 0 || warp_.wave().in_wave_call == 0) return;
      warp_.exchange.release_stuck(warp_);
      continue;
    }
    Warp& warp = warp_;
    while (const Step* step = next_) {
      next_ = step + 1;
      warp.pc = step->pc;
      step->run(warp, step->data.get());
    }
  }
}

/// Lanes in a call are earlier than those that have come back from it.
bool Paths::is_earlier(Path a, Path b) {
  const bool is_deeper = a.frame->depth > b.frame->depth;
  while (a.frame != b.frame) {
    Path& deeper = a.frame->depth >= b.frame->depth ? a : b;
    deeper = {0, deeper.frame->caller, deeper.frame->resume};
  }
  return a.next == b.next ? is_deeper : a.next < b.next;
}

bool Paths::choose() {
  const Mask able = warp_.wave().runnable & ~resting_;
  const Path* earliest = nullptr;
  for (const Path& path : others_) {
    if ((path.lanes & able) != 0 && (earliest == nullptr || is_earlier(path, *earliest)))
      earliest = &path;
  }
  if (earliest == nullptr) return false;
  frame_ = earliest->frame;
  next_ = earliest->next;
  warp_.registers = frame_->registers[0].bytes.data();
  warp_.shadows = frame_->shadows.data();
  warp_.active = 0;
  horizon_ = ~uintptr_t{0};
  for (size_t i = others_.size(); i-- > 0;) {
    Path& path = others_[i];
    if ((path.lanes & able) == 0) continue;
    if (path.frame == frame_ && path.next == next_) {
      warp_.active |= path.lanes & able;
      path.lanes &= ~able;
      if (path.lanes != 0) continue;
      path = others_.back();
      others_.pop_back();
    } else if (path.frame->depth >= frame_->depth) {
      horizon_ =
          std::min(horizon_, path.frame == frame_ ? reinterpret_cast<uintptr_t>(path.next) : 0);
    }
  }
  return true;
}

void Paths::suspend() {
  if (next_ != nullptr) others_.push_back({warp_.active, frame_, std::exchange(next_, nullptr)});
}

void Paths::branch(Mask taken, const Step* to, const Step* otherwise) {
  if (taken == 0 || taken == warp_.active) return jump(taken == 0 ? otherwise : to);
  if (to < otherwise) {
    std::swap(to, otherwise);
    taken ^= warp_.active;
  }
  skip(taken, to);
  jump(otherwise);
}

void Paths::skip(Mask lanes, const Step* to) {
  if (lanes == 0) return;
  if (lanes == warp_.active) return jump(to);
  others_.push_back({lanes, frame_, to});
  horizon_ = std::min(horizon_, reinterpret_cast<uintptr_t>(to));
  warp_.active &= ~lanes;
}

void Paths::repeat(const Step* to) {
  next_ = to;
  spend_fuel();
}

void Paths::spend_fuel() {
  warp_.machine.steps += std::popcount(warp_.active);
  if (!polls_.spend_fuel(warp_.executor, first_thread(), warp_.pc)) return;
  // They may be waiting for lanes that are further on.
  warp_.executor.is_long_idle() ? stand_aside() : yield();
}

void Paths::stand_aside() {
  resting_ |= warp_.active;
  suspend();
}

int Paths::first_thread() const { return warp_.thread(warp_.first_lane()); }

Frame& Paths::frame_for(const Routine& callee) {
  Frame* idle = nullptr;
  for (const auto& frame : frames_) {
    if (&frame->routine != &callee) continue;
    if (frame->lanes != 0 && frame->caller == frame_ && frame->resume == next_) return *frame;
    if (frame->lanes == 0 && idle == nullptr) idle = frame.get();
  }
  if (idle != nullptr) return *idle;
  if (frames_.size() == kMostFrames)
    warp_.not_modelled(fmt::format("a warp that is in more than {} calls at once", kMostFrames));
  return *frames_.emplace_back(std::make_unique<Frame>(callee, frames_.size()));
}

/// Copies the arguments in, or the results back.
void Paths::pass(Frame& callee, Mask lanes, bool is_back) {
  Frame& caller = *callee.caller;
  const Function& function = *callee.routine.function;
  for (size_t i = 0; i < (is_back ? function.results : function.parameters); ++i) {
    const size_t inner = is_back ? i : function.results + i;
    const size_t outer = (*callee.arguments)[is_back ? function.parameters + i : i];
    const size_t bytes =
        std::min(function.variables[inner].bytes, caller.routine.function->variables[outer].bytes);
    auto [from, from_offset] = std::pair(&caller, caller.routine.offsets[outer]);
    auto [to, to_offset] = std::pair(&callee, callee.routine.offsets[inner]);
    if (is_back) {
      std::swap(from, to);
      std::swap(from_offset, to_offset);
    }
    for (Mask rest = bytes == 0 ? 0 : lanes; rest != 0; rest &= rest - 1) {
      const int lane = std::countr_zero(rest);
      const Reached source = from->reach(lane, from_offset, bytes);
      const Reached target = to->reach(lane, to_offset, bytes);
      std::memcpy(target.bytes, source.bytes, bytes);
      std::memcpy(target.taints, source.taints, bytes);
    }
  }
}

void Paths::call(Mask lanes, const Routine& callee, const Frame::Arguments& arguments) {
  Frame& frame = frame_for(callee);
  frame.caller = frame_;
  frame.resume = next_;
  frame.arguments = &arguments;
  frame.depth = frame_->depth + 1;
  frame.place = mix(place(), 1);
  frame.enter(lanes);
  pass(frame, lanes, false);
  others_.push_back({lanes, &frame, callee.steps.data()});
  if (lanes != warp_.active) {
    warp_.active &= ~lanes;
    return;
  }
  next_ = nullptr;
  spend_fuel();
}

void Paths::leave() {
  if (frame_->caller == nullptr) return exit();
  pass(*frame_, warp_.active, true);
  frame_->lanes &= ~warp_.active;
  others_.push_back({warp_.active, frame_->caller, frame_->resume});
  next_ = nullptr;
}

void Paths::exit() {
  warp_.async.check_exit(warp_);
  for (Frame* frame = frame_; frame != nullptr; frame = frame->caller)
    frame->lanes &= ~warp_.active;
  next_ = nullptr;
  warp_.wave().runnable &= ~uint64_t{warp_.active};
  warp_.exchange.release_complete(warp_);
  warp_.block.barriers.note_exit(warp_.executor, warp_.number);
  warp_.block.cluster->note_exit(warp_.block, warp_.number, warp_.active);
}

void Paths::park(uint64_t Wave::* state) {
  warp_.wave().runnable &= ~uint64_t{warp_.active};
  warp_.wave().*state |= warp_.active;
  suspend();
}

void Paths::yield() {
  has_yielded_ = true;
  suspend();
}

void Paths::rest(bool is_for_blocks, bool is_certain) {
  polls_.rest(warp_.executor, {0, is_for_blocks, is_certain}, first_thread(), warp_.pc);
  stand_aside();
}

void Paths::retry() {
  --next_;
  rest(false, true);
}

void Paths::note_progress() { polls_.note_progress(warp_.executor); }

void Paths::note(const Poll& poll) {
  if (polls_.note(warp_.executor, poll, first_thread(), warp_.pc)) stand_aside();
}

Frame* Paths::frame_at(uint32_t address) const {
  const uint32_t number = (address >> kFrameOffsetBits) - 1;
  return number < frames_.size() ? frames_[number].get() : nullptr;
}

}  // namespace kcts::emu::ptx
