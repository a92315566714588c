// Cache bits, read as LLVM's memory model for each chip writes them.
#include "emulator/amdgpu/decoder.hpp"
#include "emulator/amdgpu/idioms.hpp"
#include "emulator/amdgpu/memory_model.hpp"

namespace kcts::emu::amdgpu {
namespace {

/// A volatile access has the bits of an atomic one at the widest scope.
enum class Mark : uint8_t { none, block, device, widest };

Mark take_mark(Decoder& d, AccessKind kind) {
  const auto bit = [&](std::string_view name) { return d.take(name) != nullptr; };
  const bool glc = bit("glc");
  const bool slc = bit("slc");
  const bool dlc = bit("dlc");
  const bool scc = bit("scc");
  const bool sc0 = bit("sc0");
  const bool sc1 = bit("sc1");
  const bool nt = bit("nt");
  d.take("th");
  if (const Modifier* scope = d.take("scope")) {
    return scope->text == "SCOPE_SYS"   ? Mark::widest
           : scope->text == "SCOPE_DEV" ? Mark::device
                                        : Mark::block;
  }
  // Before RDNA4 an atomic's bits say only whether it returns, or reaches other devices.
  if (kind != AccessKind::read && kind != AccessKind::write) return Mark::device;
  if (sc1) return sc0 ? Mark::widest : Mark::device;
  if (sc0) return nt ? Mark::none : Mark::block;
  if (d.family == Family::rdna3) {
    if (kind == AccessKind::read) return !glc ? Mark::none : dlc ? Mark::widest : Mark::device;
    return (glc || dlc) && !slc ? Mark::widest : Mark::none;
  }
  return scc || (glc && !slc) ? Mark::widest : Mark::none;
}

}  // namespace

Traffic Traffic::take(Decoder& d, AccessKind kind, bool returns) {
  const Mark mark = take_mark(d, kind);
  Traffic traffic{.kind = kind,
                  .is_marked = mark != Mark::none,
                  .is_volatile = mark == Mark::widest,
                  .scope = mark == Mark::block ? Scope::block : Scope::device,
                  .returns = returns};
  const Statement& statement = d.statement;
  const Idioms idioms(d.routine.statements,
                      d.routine.statements.size() - d.routine.following.size() - 1);
  if (kind == AccessKind::write) {
    traffic.summed_loads = idioms.summed_loads();
    return traffic;
  }
  traffic.may_be_widened = idioms.may_be_widened();
  bool may_poll = traffic.is_marked || statement.opcode.starts_with("ds_") ||
                  (d.family == Family::cdna2 && !statement.opcode.starts_with("s_"));
  if (kind == AccessKind::read) {
    traffic.tests_for_update = idioms.tests_for_update() || idioms.seeds_a_swap();
  } else {
    traffic.is_swap = amdgpu::is_swap(statement);
    traffic.signals = !is_on_floats(statement) && !idioms.swaps_a_float();
    traffic.steers = may_poll = returns && traffic.signals;
  }
  const auto polling = may_poll ? idioms.polling(!traffic.is_marked) : Idioms::Polling::no;
  traffic.polls = polling != Idioms::Polling::no;
  traffic.only_waits = polling == Idioms::Polling::only;
  return traffic;
}

}  // namespace kcts::emu::amdgpu
