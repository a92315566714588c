#include "emulator/waves/memory_barrier.hpp"

#include <utility>

namespace kcts::emu {
namespace {

void end_all(std::vector<Transfer>& transfers) {
  for (const Transfer& transfer : std::exchange(transfers, {})) transfer.memory->end(transfer);
}

}  // namespace

bool MemoryBarrier::arrive(int64_t count, const Knowledge& released) {
  if (count > pending_) complete_signals();
  if (count > pending_) return false;
  gathered_.learn(released);
  pending_ -= count;
  advance_if_complete();
  return true;
}

void MemoryBarrier::expect_bytes(int64_t bytes) {
  if (pending_ == 0 && bytes > 0) complete_signals();  // they are for the next phase
  bytes_ += bytes;
  advance_if_complete();
}

void MemoryBarrier::complete_signals() {
  const uint32_t awaited = phase_;
  auto signal = signals_.begin();
  for (; signal != signals_.end() && phase_ == awaited; ++signal) {
    end_all(signal->transfers);
    gathered_.learn(signal->released);
    bytes_ -= signal->bytes;
    pending_ -= signal->arrivals;
    advance_if_complete();
  }
  signals_.erase(signals_.begin(), signal);
}

void MemoryBarrier::complete_copies_of(int thread) {
  for (Signal& signal : signals_) {
    if (signal.copier == thread) end_all(signal.transfers);
  }
}

void MemoryBarrier::advance_if_complete() {
  if (pending_ != 0 || bytes_ != 0) return;
  ++phase_;
  pending_ = expected_;
  completed_ = gathered_;
}

}  // namespace kcts::emu
