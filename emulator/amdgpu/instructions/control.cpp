// Branches, calls, waits, traps and messages.
#include <fmt/core.h>

#include "emulator/amdgpu/branches.hpp"
#include "emulator/amdgpu/decoder.hpp"
#include "emulator/amdgpu/memory_model.hpp"
#include "emulator/amdgpu/services.hpp"

namespace kcts::emu::amdgpu {
namespace {

/// Where a branch goes. Its step is looked up when it is first taken.
class Target {
 public:
  Target(const Decoder& decoder, size_t operand)
      : address_(target_of(decoder.statement, decoder.immediate(operand))),
        is_back_(address_ <= decoder.statement.address) {}

  void jump(Wavefront& wave) const {
    if (step_ == nullptr) step_ = wave.step_at(address_);
    wave.next = step_;
    if (is_back_) wave.spend_fuel();
  }

 private:
  const std::byte* address_;
  bool is_back_;
  mutable const Step* step_ = nullptr;
};

void branch(Decoder& decoder) {
  decoder.emit([target = Target(decoder, 0)](Wavefront& wave) { target.jump(wave); });
}

/// On whether SCC, VCC or EXEC has a bit set.
template <int kRegister, bool kIfSet>
void branch_on(Decoder& decoder) {
  const ScalarOperand condition = kRegister == kScc ? kSccOperand : decoder.lane_mask(kRegister);
  decoder.emit([condition, target = Target(decoder, 0)](Wavefront& wave) {
    const Scalar value = wave.read(condition);
    if (value.undefined != 0 && (value.bits & ~value.undefined) == 0) [[unlikely]]
      wave.report_undefined(value.taint, "decides a branch", wave.first_lane());
    if ((value.bits != 0) == kIfSet) target.jump(wave);
  });
}

void save_pc(Decoder& decoder) {
  decoder.emit([to = decoder.scalar_result(decoder.operand(0), Type::u64),
                after = reinterpret_cast<uintptr_t>(address_after(decoder.statement))](
                   Wavefront& wave) { wave.write(to, {after}); });
}

/// s_setpc_b64, and s_swappc_b64, which saves where to return to.
void jump_through(Decoder& decoder) {
  const bool saves = decoder.operand_count() > 1;
  decoder.emit(
      [from = decoder.scalar_source(decoder.operand(saves ? 1 : 0), Type::u64),
       to =
           saves ? decoder.scalar_result(decoder.operand(0), Type::u64) : ScalarOperand{kDiscarded},
       after = reinterpret_cast<uintptr_t>(address_after(decoder.statement))](Wavefront& wave) {
        const uint64_t address = wave.read_defined(from, "is a function's address");
        wave.write(to, {after});
        wave.jump(std::bit_cast<const std::byte*>(address));
        wave.spend_fuel();
      });
}

void call(Decoder& decoder) {
  save_pc(decoder);
  decoder.emit([target = Target(decoder, 1)](Wavefront& wave) { target.jump(wave); });
}

/// The most that each counter may be left with.
struct Counts {
  static constexpr int kAny = 64;

  int loads = kAny;
  int stores = kAny;
  int lds = kAny;
  int scalar = kAny;
};

void emit_wait(Decoder& decoder, Counts most) {
  // Before RDNA4, one counter has both. Its value bounds what is left of each.
  if (decoder.family != Family::rdna4) most.scalar = most.lds;
  decoder.emit([most](Wavefront& wave) {
    wave.waits.wait(Queue::loads, most.loads);
    wave.waits.wait(Queue::stores, most.stores);
    wave.waits.wait(Queue::lds, most.lds);
    wave.waits.wait(Queue::scalar, most.scalar);
    wave.model->on_wait();
  });
}

void wait_for_counters(Decoder& decoder) {
  if (decoder.family == Family::rdna4) {  // there it waits for everything
    decoder.take_all();
    return emit_wait(decoder, {0, 0, 0, 0});
  }
  decoder.take("expcnt");
  emit_wait(decoder, {.loads = static_cast<int>(decoder.take_number("vmcnt", Counts::kAny)),
                      .lds = static_cast<int>(decoder.take_number("lgkmcnt", Counts::kAny))});
}

int count_in(const Decoder& decoder, int shift = 0) {
  if (decoder.operand_count() > 1 && decoder.operand(0).form != Operand::Form::none)
    Decoder::not_modelled("a count in a register");
  return static_cast<int>(decoder.immediate(decoder.operand_count() - 1) >> shift & 63);
}

/// LLVM's trap is number 2. A program's assertions and abort() end in it.
void trap(Decoder& decoder) {
  constexpr int64_t kDebugTrap = 3;
  if (decoder.immediate(0) == kDebugTrap) return;  // it does nothing without a debugger
  decoder.emit([](Wavefront& wave) {
    const std::string& said = failed_assertion();
    wave.fail(Kind::error, "the kernel stopped at a trap" + (said.empty() ? "" : ", after " + said),
              wave.first_lane());
  });
}

bool takes_message(Decoder& decoder, std::string_view name) {
  const Modifier* message = decoder.take("sendmsg");
  return message != nullptr && message->text == name;
}

void send_message(Decoder& decoder) {
  if (takes_message(decoder, "MSG_INTERRUPT"))
    return decoder.emit([](Wavefront& wave) { serve_hostcalls(wave); });
  if (!takes_message(decoder, "MSG_DEALLOC_VGPRS")) Decoder::not_modelled();
}

void read_clock(Decoder& decoder) {
  if (decoder.opcode().starts_with("s_sendmsg") && !takes_message(decoder, "MSG_RTN_GET_REALTIME"))
    Decoder::not_modelled();
  const Type type = decoder.opcode().ends_with("b32") ? Type::u32 : Type::u64;
  decoder.emit([to = decoder.scalar_result(decoder.operand(0), type)](Wavefront& wave) {
    wave.write(to, {wave.executor.read_clock()});
    wave.waits.issue(Queue::scalar, {static_cast<Slot>(to.first), to.is_wide ? 2 : 1});
  });
}

const InstructionFamily kFamily = {
    {"s_branch", branch},
    {"s_cbranch_scc0", branch_on<kScc, false>},
    {"s_cbranch_scc1", branch_on<kScc, true>},
    {"s_cbranch_vccz", branch_on<kVcc, false>},
    {"s_cbranch_vccnz", branch_on<kVcc, true>},
    {"s_cbranch_execz", branch_on<kExec, false>},
    {"s_cbranch_execnz", branch_on<kExec, true>},
    {"s_getpc_b64", save_pc},
    {"s_setpc_b64 s_swappc_b64", jump_through},
    {"s_call_b64", call},
    {"s_endpgm", [](Decoder& d) { d.emit([](Wavefront& wave) { wave.exit(); }); }},
    {"s_trap", trap},
    {"s_sendmsg", send_message},
    {"s_memtime s_memrealtime s_sendmsg_rtn_b32 s_sendmsg_rtn_b64", read_clock},
    {"s_sleep s_sleep_var", [](Decoder& d) { d.emit([](Wavefront& wave) { wave.yield(); }); }},
    {"s_waitcnt", wait_for_counters},
    {"s_wait_idle", [](Decoder& d) { emit_wait(d, {0, 0, 0, 0}); }},
    {"s_waitcnt_vmcnt s_wait_loadcnt", [](Decoder& d) { emit_wait(d, {.loads = count_in(d)}); }},
    {"s_waitcnt_vscnt s_wait_storecnt", [](Decoder& d) { emit_wait(d, {.stores = count_in(d)}); }},
    {"s_waitcnt_lgkmcnt s_wait_dscnt", [](Decoder& d) { emit_wait(d, {.lds = count_in(d)}); }},
    {"s_wait_kmcnt", [](Decoder& d) { emit_wait(d, {.scalar = count_in(d)}); }},
    {"s_wait_loadcnt_dscnt",
     [](Decoder& d) { emit_wait(d, {.loads = count_in(d, 8), .lds = count_in(d)}); }},
    {"s_wait_storecnt_dscnt",
     [](Decoder& d) { emit_wait(d, {.stores = count_in(d, 8), .lds = count_in(d)}); }},
    // These only affect timing, or wait for what no modelled instruction begins.
    {"s_nop s_clause s_delay_alu s_wait_alu s_waitcnt_depctr s_setprio s_wakeup s_icache_inv "
     "s_set_inst_prefetch_distance s_version s_incperflevel s_decperflevel s_ttracedata "
     "s_ttracedata_imm s_waitcnt_expcnt s_wait_expcnt s_wait_samplecnt s_wait_bvhcnt",
     [](Decoder& d) { d.take_all(); }},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
