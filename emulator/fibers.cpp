#include "emulator/fibers.hpp"

#include <sys/mman.h>

#include <cstring>

#include "support/error.hpp"

// What kernels read as threadIdx, blockIdx, blockDim, gridDim and warpSize.
extern "C" {
kcts::emu::Dim3 kcts_emu_thread_index, kcts_emu_block_index, kcts_emu_block_size,
    kcts_emu_grid_size;
int kcts_emu_wave_size = 32;
bool kcts_emu_first_thread;
kcts::emu::AmdFeatures kcts_emu_amd_features;
}

namespace kcts::emu {
namespace {

namespace context = boost::context::detail;

constexpr size_t kStackBytes = size_t{1} << 20;  // reports are written on these stacks too
constexpr size_t kGuardBytes = size_t{1} << 16;

Fibers* instance = nullptr;

}  // namespace

Fibers::Fibers(Execution& run) : run_(run) {
  const size_t bytes = kArgumentBytes + (kMostThreads + 1) * kStackBytes;
  void* mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) throw RunError("cannot map the emulator's stacks");
  madvise(mapping, bytes, MADV_NOHUGEPAGE);
  memory_ = {static_cast<std::byte*>(mapping), bytes};
  for (size_t i = 0; i <= kMostThreads; ++i) {
    mprotect(&memory_[kArgumentBytes + i * kStackBytes], kGuardBytes, PROT_NONE);
  }
  instance = this;
}

void Fibers::begin_launch() {
  std::memcpy(memory_.data(), run_.launch.args, std::min(run_.launch.args_bytes, kArgumentBytes));
  for (int thread = 0; thread < run_.threads; ++thread) {
    indices_[thread] = unflatten(thread, run_.launch.block);
  }
  kcts_emu_first_thread = true;
  kcts_emu_block_size = run_.launch.block;
  kcts_emu_grid_size = run_.launch.grid;
  kcts_emu_wave_size = static_cast<int>(run_.arch.wave);
  const Architecture& arch = run_.arch;
  const AmdFp8 flavour = arch.fp8 == "fnuz"  ? AmdFp8::fnuz
                         : arch.fp8 == "ocp" ? AmdFp8::ocp
                                             : AmdFp8::none;
  kcts_emu_amd_features = {run_.is_amd ? flavour : AmdFp8::none, arch.fp8_mfma, arch.fp8_saturates};
}

void Fibers::begin_block() {
  std::fill_n(contexts_.begin(), run_.threads, nullptr);
  free_stacks_.clear();
  stacks_used_ = 0;
  abandoned_ = false;
  kcts_emu_block_index = unflatten(run_.block, run_.launch.grid);
}

Fibers::Paused Fibers::pause() const {
  Paused paused{{}, free_stacks_, stacks_used_};
  for (int wave = 0; wave < std::ssize(run_.waves); ++wave) {
    for_each_lane(run_.waves[wave].live(), [&](int lane) {
      const int thread = run_.thread_at(wave, lane);
      // A context is the thread's stack pointer.
      paused.stacks.push_back(
          {thread, tops_[thread], {static_cast<std::byte*>(contexts_[thread]), tops_[thread]}});
    });
  }
  return paused;
}

void Fibers::resume(const Paused& paused) {
  begin_block();
  free_stacks_ = paused.free_stacks;
  stacks_used_ = paused.stacks_used;
  for (const auto& [thread, top, bytes] : paused.stacks) {
    tops_[thread] = top;
    contexts_[thread] = std::memcpy(top - bytes.size(), bytes.data(), bytes.size());
  }
}

void Fibers::make_current(int thread) {
  run_.thread = thread;
  running_thread = &run_.states[thread];
  kcts_emu_thread_index = indices_[thread];
}

void Fibers::switch_away(Context* save) {
  Context next = scheduler_;
  if (!queue_.empty()) {
    make_current(queue_.front());
    queue_ = queue_.subspan(1);
    next = contexts_[run_.thread];
  }
  if (next == nullptr) {
    if (free_stacks_.empty()) {
      // Staggered, or the tops of all stacks would compete for the same cache sets.
      const size_t stagger = static_cast<size_t>(stacks_used_) * 576 % kGuardBytes;
      newest_stack_ = memory_.data() + kArgumentBytes + ++stacks_used_ * kStackBytes - stagger;
    } else {
      newest_stack_ = free_stacks_.back();
      free_stacks_.pop_back();
    }
    next = context::make_fcontext(newest_stack_, kStackBytes - 2 * kGuardBytes, thread_main);
  }
  const context::transfer_t from = context::jump_fcontext(next, static_cast<void*>(save));
  if (from.data != nullptr) *static_cast<Context*>(from.data) = from.fctx;
}

void Fibers::thread_main(context::transfer_t from) {
  Fibers& self = *instance;
  if (from.data != nullptr) *static_cast<Context*>(from.data) = from.fctx;
  std::byte* const stack = self.newest_stack_;
  while (true) {
    self.tops_[self.run_.thread] = stack;
    self.run_.launch.entry(self.memory_.data());
    if (self.queue_.empty() || self.contexts_[self.queue_.front()] != nullptr) break;
    self.make_current(self.queue_.front());
    self.queue_ = self.queue_.subspan(1);
  }
  // The next context exists already, so this stack is not reused before we have left it.
  self.free_stacks_.push_back(stack);
  self.switch_away(nullptr);
  __builtin_unreachable();
}

void Fibers::run(std::span<const int> threads) {
  queue_ = threads;
  running_ = true;
  switch_away(&scheduler_);
  running_ = false;
  running_thread = nullptr;
}

void Fibers::wait() { switch_away(&contexts_[run_.thread]); }

void Fibers::abandon() {
  abandoned_ = true;
  queue_ = {};
  switch_away(nullptr);
  __builtin_unreachable();
}

}  // namespace kcts::emu
