#pragma once

#include <bit>
#include <memory>

#include "emulator/amdgpu/program.hpp"
#include "emulator/amdgpu/waits.hpp"
#include "emulator/waves/block.hpp"
#include "emulator/waves/polls.hpp"

namespace kcts::emu::amdgpu {

class MemoryModel;
class WaveMemory;

/// What the hardware gives a wave as it starts.
class Start {
 public:
  /// Calls `allot`, sets the registers that the kernel asks for, EXEC, `mode` and `private_bytes`,
  /// and jumps to the entry.
  virtual void set_up(Wavefront& wave) const = 0;

 protected:
  ~Start() = default;
};

/// One wave, as its instructions see it. Vector instructions act on the lanes in `active`.
class Wavefront final : public WaveState {
 public:
  Wavefront(Program& code, const Start& start, WaveExecutor& wave_executor, ResidentBlock& resident,
            int wave);
  ~Wavefront() override;

  void begin() override;
  void run() override;
  /// Makes this many vector and accumulation registers undefined.
  void allot(int vectors, int accumulators);

  // Vector registers. `row` and `lanes_of` check nothing.

  [[nodiscard]] uint32_t* row(Slot slot) const { return rows_[slot].lanes.data(); }
  [[nodiscard]] const uint32_t* lanes_of(Source from) const {
    return from.constant != nullptr ? from.constant : row(from.slot);
  }
  /// Writes the active lanes, and leaves the shadow to the caller.
  void write(Slot slot, const uint32_t* values) const { write(slot, values, active); }
  void write(Slot slot, const uint32_t* values, Mask which) const;
  /// Copies the active lanes with their shadow, and checks both registers' waits.
  void move(Slot to, Source from);

  [[nodiscard]] Taint taint_of(Slot slot, int lane) const {
    return (shadows[slot].undefined >> lane & 1) != 0 ? shadows[slot].taint : 0;
  }
  /// Makes the active lanes defined, except for `undefined`. It does not check for waits.
  void define(Slot slot, Mask undefined = 0, Taint taint = 0) {
    Shadow& shadow = shadows[slot];
    shadow.undefined = (shadow.undefined & ~active) | undefined;
    if (undefined != 0) shadow.taint = taint;
  }
  /// Reports a register that a load is yet to write.
  void require_landed(Slot slot, Halves halves = Halves::both, const char* verb = "used") const {
    if ((shadows[slot].pending & static_cast<uint32_t>(halves)) != 0) [[unlikely]]
      waits.report(slot, false, verb);
  }
  /// Also reports undefined lanes that are active. `use` is like "is an address".
  void require_defined(Slot slot, const char* use) {
    require_landed(slot);
    if (const Mask undefined = shadows[slot].undefined & active) [[unlikely]]
      report_undefined(shadows[slot].taint, use, std::countr_zero(undefined));
  }

  // Scalar registers. These check for waits.

  [[nodiscard]] Scalar read(const ScalarOperand& from) const {
    if (from.first < 0) return {from.constant};
    const ScalarRegister& low = landed(from.first, "used");
    if (!from.is_wide) return {low.bits, low.undefined, low.taint};
    const ScalarRegister& high = landed(from.first + 1, "used");
    return {uint64_t{high.bits} << 32 | low.bits, uint64_t{high.undefined} << 32 | low.undefined,
            low.undefined != 0 ? low.taint : high.taint};
  }
  uint64_t read_defined(const ScalarOperand& from, const char* use) {
    const Scalar value = read(from);
    if (value.undefined != 0) [[unlikely]]
      report_undefined(value.taint, use, first_lane());
    return value.bits;
  }
  /// Writing EXEC sets `active`.
  void write(const ScalarOperand& to, Scalar value) {
    put(to.first, value.bits, value.undefined, value.taint);
    if (to.is_wide) put(to.first + 1, value.bits >> 32, value.undefined >> 32, value.taint);
    if (to.first >> 1 == kExec >> 1) take_exec();
  }
  [[nodiscard]] Mask exec() const {
    return (Mask{scalars[kExec + 1].bits} << 32 | scalars[kExec].bits) & all_lanes;
  }

  // Control.

  /// Fails if no instruction starts there.
  const Step* step_at(const std::byte* address);
  void jump(const std::byte* address) { next = step_at(address); }
  /// For each backward branch and call. Now and then it lets other waves run.
  void spend_fuel() {
    machine.steps += lanes;
    if (polls.spend_fuel(executor, thread(0), pc)) yield();
  }
  /// Lets others run. The wave goes on at `next` once its lanes are runnable.
  void yield();
  void exit();

  // Findings, at the running instruction.

  [[nodiscard]] int thread(int lane) const { return number * lanes + lane; }
  [[nodiscard]] int first_lane() const { return active == 0 ? 0 : std::countr_zero(active); }
  [[nodiscard]] std::string place(int lane) const;
  void report(Kind kind, const std::string& what, int lane) const;
  void report_undefined(Taint taint, const char* use, int lane);
  [[noreturn]] void fail(Kind kind, const std::string& what, int lane) const;
  [[noreturn]] void not_modelled(const std::string& what) const;
  [[nodiscard]] Wave& wave() const { return machine.block.waves[number]; }

  /// EXEC, which DPP narrows for one instruction. Code may enable lanes that a partial wave lacks.
  Mask active = 0;
  const Step* next = nullptr;  // null stops the wave's turn
  const void* pc = nullptr;
  Mode mode;
  uint32_t private_bytes = 0;  // of each lane
  const Family family;
  const int lanes;
  const Mask all_lanes;
  const int number;  // in its block

  Program& program;
  WaveExecutor& executor;
  Machine& machine;
  ResidentBlock& block;
  std::array<ScalarRegister, kScalars> scalars;
  std::array<Shadow, kSlots> shadows;
  Waits waits;
  Polls polls;
  std::unique_ptr<WaveMemory> memory;
  std::unique_ptr<MemoryModel> model;

 private:
  const ScalarRegister& landed(int index, const char* verb) const {
    if (scalars[index].pending != 0) [[unlikely]]
      waits.report(index, true, verb);
    return scalars[index];
  }
  void put(int index, uint32_t bits, uint32_t undefined, Taint taint) {
    scalars[index] = {bits, undefined, landed(index, "overwritten").pending, taint};
  }
  void take_exec();

  const Start& start_;
  std::unique_ptr<void, void (*)(void*)> storage_;
  Row* rows_;
  const Step* resume_ = nullptr;
};

}  // namespace kcts::emu::amdgpu
