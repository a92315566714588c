// Branches, calls, and the ends of threads. The builder deals with guards.
#include "emulator/machine/wording.hpp"
#include "emulator/ptx/addresses.hpp"
#include "emulator/ptx/decoder.hpp"
#include "emulator/ptx/routine_builder.hpp"
#include "emulator/ptx/system_calls.hpp"

namespace kcts::emu::ptx {
namespace {

using Form = Operand::Form;

/// The active lanes that have the same value in a register as the first has.
template <class T>
Mask like_first(const Warp& warp, Slot slot) {
  const LaneOf<T>* values = warp.lanes<T>(slot);
  Mask same = 0;
  for_each_lane(warp.active, [&](int lane) {
    if (values[lane] == values[warp.first_lane()]) same |= Mask{1} << lane;
  });
  return same;
}

bool define_bra(Decoder& d) {
  d.take("uni");
  d.emit([to = d.builder.label_of(d.immediate(0))](Warp& warp) { warp.paths.jump(*to); });
  return true;
}

bool define_brx(Decoder& d) {
  d.take("idx");
  d.take("uni");
  if (d.operand(1).form != Form::list) d.malformed("it needs a list of .branchtargets");
  std::vector<const Label*> targets;
  for (const Operand& target : d.operand(1).parts)
    targets.push_back(d.builder.label_of(target.value));
  d.emit([targets, index = d.source(d.operand(0))](Warp& warp) {
    warp.require_defined(index, "decides a branch");
    for (bool is_last = false; !is_last;) {
      const uint32_t chosen = warp.lanes(index)[warp.first_lane()];
      if (chosen >= targets.size())
        warp.fail(Kind::error, "a branch's index is past its targets", warp.first_lane());
      const Mask lanes = like_first<uint32_t>(warp, index);
      is_last = lanes == warp.active;
      warp.paths.skip(lanes, *targets[chosen]);
    }
  });
  return true;
}

void call(Warp& warp, Mask lanes, size_t index, const Frame::Arguments& arguments) {
  const std::vector<Function>& functions = warp.program.module.syntax().functions;
  if (index >= functions.size() || functions[index].is_kernel)
    warp.fail(Kind::out_of_bounds, "a call through a pointer to no function", warp.first_lane());
  const Function& function = functions[index];
  const Routine* routine = warp.program.routine_of(index);
  if (routine == nullptr || function.has_register_parameters) {
    warp.not_modelled("a call of " + readable_name(std::string(function.name)) +
                      (routine == nullptr ? ", which the module does not define"
                                          : ", whose parameters are registers"));
  }
  if (arguments.size() != function.parameters + function.results)
    warp.fail(Kind::error, "a call's arguments do not match its function's", warp.first_lane());
  warp.paths.call(lanes, *routine, arguments);
}

bool define_call(Decoder& d) {
  d.take("uni");
  const size_t at = d.operand(0).form == Form::list ? 1 : 0;
  Frame::Arguments arguments;
  const auto add = [&](const Operand& list) {
    if (list.form != Form::list) d.malformed("its arguments must be in parentheses");
    for (const Operand& part : list.parts) {
      if (d.space_of(part) != Space::local) d.not_modelled("it passes registers");
      arguments.push_back(part.index);
    }
  };
  if (at + 1 < d.operand_count()) add(d.operand(at + 1));
  if (at == 1) add(d.operand(0));

  const Operand& callee = d.operand(at);
  if (callee.form == Form::function) {
    const Function& function = d.builder.program.module.syntax().functions[callee.index];
    if (arguments.size() != function.parameters + function.results)
      d.malformed("its arguments do not match its function's");
    if (const SystemCall system = find_system_call(function)) {
      d.emit([=](Warp& warp) { run_system_call(warp, system, arguments); });
    } else {
      d.emit([arguments, index = callee.index](Warp& warp) {
        call(warp, warp.active, index, arguments);
      });
    }
    return true;
  }
  d.emit([arguments, pointer = d.source<uint64_t>(callee)](Warp& warp) {
    warp.require_defined(pointer, "is an address");
    for (bool is_last = false; !is_last;) {
      const uint64_t address = warp.lanes<uint64_t>(pointer)[warp.first_lane()];
      const Mask lanes = like_first<uint64_t>(warp, pointer);
      is_last = lanes == warp.active;
      call(warp, lanes, (address - kFunctionWindow) / kFunctionBytes, arguments);
    }
  });
  return true;
}

template <void (Paths::*kAction)()>
bool define_plain(Decoder& d) {
  d.take_one_of({"uni", "u32"});
  d.emit([](Warp& warp) { (warp.paths.*kAction)(); });
  return true;
}

bool define_trap(Decoder& d) {
  d.emit([what = std::string("the kernel stopped at ") +
                 (d.opcode() == "trap" ? "a trap" : "a breakpoint")](Warp& warp) {
    warp.fail(Kind::error, what, warp.first_lane());
  });
  return true;
}

/// Launches take turns, so the grid that this one depends on has ended.
bool define_griddepcontrol(Decoder& d) { return d.take_one_of({"launch_dependents", "wait"}) >= 0; }

/// Registers are not counted, so there are always enough.
bool define_setmaxnreg(Decoder& d) {
  d.converge();
  return d.take_one_of({"inc", "dec"}) >= 0 && d.take("sync") && d.take("aligned") && d.take("u32");
}

const InstructionFamily kFamily = {
    {"bra", define_bra},
    {"brx", define_brx},
    {"call", define_call},
    {"ret", define_plain<&Paths::leave>},
    {"exit", define_plain<&Paths::exit>},
    {"nanosleep", define_plain<&Paths::yield>},
    {"trap", define_trap},
    {"brkpt", define_trap},
    {"griddepcontrol", define_griddepcontrol},
    {"setmaxnreg", define_setmaxnreg},
};

}  // namespace
}  // namespace kcts::emu::ptx
