#include "emulator/source/fibers.hpp"

#include <sys/mman.h>

#include <cstring>
#include <utility>

#include "emulator/machine/defect.hpp"
#include "support/error.hpp"

// What kernels read as threadIdx, blockIdx, blockDim, gridDim and warpSize.
#pragma GCC visibility push(default)
extern "C" {
kcts::emu::Dim3 kcts_emu_thread_index, kcts_emu_block_index, kcts_emu_block_size,
    kcts_emu_grid_size;
int kcts_emu_wave_size = 32;
bool kcts_emu_first_thread;
bool kcts_emu_has_defect;
kcts::emu::AmdFeatures kcts_emu_amd_features;
}
#pragma GCC visibility pop

namespace kcts::emu {
namespace {

namespace context = boost::context::detail;

constexpr size_t kStackBytes = size_t{1} << 20;  // reports are written on these stacks too
constexpr size_t kGuardBytes = size_t{1} << 16;

}  // namespace

void Fibers::map_stacks() {
  const size_t bytes = kMostArgumentBytes + (kMostThreads + 1) * kStackBytes;
  void* mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) throw RunError("cannot map the emulator's stacks");
  madvise(mapping, bytes, MADV_NOHUGEPAGE);
  memory_ = {static_cast<std::byte*>(mapping), bytes};
  for (size_t i = 0; i <= kMostThreads; ++i) {
    mprotect(&memory_[kMostArgumentBytes + i * kStackBytes], kGuardBytes, PROT_NONE);
  }
}

Fibers::~Fibers() {
  if (!memory_.empty()) munmap(memory_.data(), memory_.size());
}

void Fibers::begin_launch() {
  if (memory_.empty()) map_stacks();  // a gibibyte of addresses, which host code never needs
  std::memcpy(memory_.data(), machine_.launch.args,
              std::min(machine_.launch.args_bytes, kMostArgumentBytes));
  Defect* const defect = machine_.defect;
  kcts_emu_has_defect = defect != nullptr;
  if (defect != nullptr) defect->on_launch(machine_, memory_.first(machine_.launch.args_bytes));
  for (int thread = 0; thread < machine_.threads; ++thread) {
    indices_[thread] = unflatten(thread, machine_.launch.block);
    if (defect != nullptr) defect->on_thread_index(machine_, indices_[thread]);
  }
  are_threads_reusable_ = false;
  kcts_emu_first_thread = true;
  kcts_emu_block_size = machine_.launch.block;
  kcts_emu_grid_size = machine_.launch.grid;
  kcts_emu_wave_size = static_cast<int>(machine_.arch.wave);
  const Architecture& arch = machine_.arch;
  const AmdFp8 flavour = arch.fp8 == "fnuz"  ? AmdFp8::fnuz
                         : arch.fp8 == "ocp" ? AmdFp8::ocp
                                             : AmdFp8::none;
  const AmdWmma wmma = arch.wmma == "rdna3"   ? AmdWmma::rdna3
                       : arch.wmma == "rdna4" ? AmdWmma::rdna4
                                              : AmdWmma::none;
  kcts_emu_amd_features = {machine_.is_amd ? flavour : AmdFp8::none, arch.fp8_mfma,
                           arch.fp8_saturates, wmma};
}

void Fibers::note_kernel_entered() { kcts_emu_first_thread = false; }

void Fibers::begin_block() {
  // Threads that ran to their end have left their paths and loops.
  if (!std::exchange(are_threads_reusable_, false)) threads.clear();
  threads.resize(machine_.threads);
  clear_stacks();
}

void Fibers::clear_stacks() {
  std::fill_n(waiting_.begin(), machine_.threads, nullptr);
  free_stacks_.clear();
  stacks_used_ = 0;
  abandoned_ = false;
  kcts_emu_block_index = unflatten(machine_.block.index, machine_.launch.grid);
  if (machine_.defect != nullptr) machine_.defect->on_block_index(machine_, kcts_emu_block_index);
}

Fibers::Paused Fibers::pause() {
  Paused paused{{}, free_stacks_, stacks_used_, std::exchange(threads, {})};
  for (int wave = 0; wave < std::ssize(machine_.block.waves); ++wave) {
    for_each_lane(machine_.block.waves[wave].live(), [&](int lane) {
      const int thread = machine_.thread_at(wave, lane);
      // A continuation is the thread's stack pointer.
      paused.stacks.push_back(
          {thread, tops_[thread], {static_cast<std::byte*>(waiting_[thread]), tops_[thread]}});
    });
  }
  return paused;
}

void Fibers::resume(Paused paused) {
  clear_stacks();
  threads = std::move(paused.threads);
  are_threads_reusable_ = false;
  free_stacks_ = std::move(paused.free_stacks);
  stacks_used_ = paused.stacks_used;
  for (const auto& [thread, top, bytes] : paused.stacks) {
    tops_[thread] = top;
    waiting_[thread] = std::memcpy(top - bytes.size(), bytes.data(), bytes.size());
  }
}

void Fibers::make_current(int thread) {
  machine_.thread = thread;
  running.thread = &threads[thread];
  kcts_emu_thread_index = indices_[thread];
}

void Fibers::switch_away(Continuation* save) {
  Continuation next = scheduler_;
  if (!queue_.empty()) {
    make_current(queue_.front());
    queue_ = queue_.subspan(1);
    next = waiting_[machine_.thread];
  }
  if (next == nullptr) {
    if (free_stacks_.empty()) {
      // Staggered, or the tops of all stacks would compete for the same cache sets.
      const size_t stagger = static_cast<size_t>(stacks_used_) * 576 % kGuardBytes;
      newest_stack_ = memory_.data() + kMostArgumentBytes + ++stacks_used_ * kStackBytes - stagger;
    } else {
      newest_stack_ = free_stacks_.back();
      free_stacks_.pop_back();
    }
    next = context::make_fcontext(newest_stack_, kStackBytes - 2 * kGuardBytes, thread_main);
  }
  origin_ = save;
  save_origin(context::jump_fcontext(next, this).fctx);
}

/// Only the side that a switch arrives at learns where the other can be resumed.
void Fibers::save_origin(Continuation origin) const {
  if (origin_ != nullptr) *origin_ = origin;
}

void Fibers::thread_main(context::transfer_t from) {
  Fibers& self = *static_cast<Fibers*>(from.data);
  self.save_origin(from.fctx);
  std::byte* const stack = self.newest_stack_;
  while (true) {
    self.tops_[self.machine_.thread] = stack;
    self.machine_.launch.entry(self.memory_.data());
    if (self.queue_.empty() || self.waiting_[self.queue_.front()] != nullptr) break;
    self.make_current(self.queue_.front());
    self.queue_ = self.queue_.subspan(1);
  }
  // The next thread has a stack already, so this stack is not reused before we have left it.
  self.free_stacks_.push_back(stack);
  self.switch_away(nullptr);
  __builtin_unreachable();
}

void Fibers::run(std::span<const int> queue) {
  queue_ = queue;
  running_ = true;
  switch_away(&scheduler_);
  running_ = false;
  running.thread = nullptr;
}

void Fibers::wait() { switch_away(&waiting_[machine_.thread]); }

void Fibers::abandon() {
  abandoned_ = true;
  queue_ = {};
  switch_away(nullptr);
  __builtin_unreachable();
}

}  // namespace kcts::emu
