#include "emulator/waves/undefined.hpp"

#include <fmt/core.h>

namespace kcts::emu {
namespace {

constexpr Taint kFirstOrigin = 3;

}  // namespace

Taint Origins::at(const void* pc, Kind kind, const std::function<std::string()>& what) {
  size_t index = 0;
  while (index < origins_.size() && origins_[index].pc != pc) ++index;
  if (index + kFirstOrigin >= kDerived) return kUnwrittenMemory;
  if (index == origins_.size()) origins_.push_back({pc, kind, what()});
  return static_cast<Taint>(index + kFirstOrigin);
}

void Origins::report(Machine& machine, Taint taint, const char* use, const void* pc) const {
  const int number = taint & ~kDerived;
  const Origin* origin = number >= kFirstOrigin ? &origins_.at(number - kFirstOrigin) : nullptr;
  const Kind kind = origin == nullptr ? Kind::undefined_value : origin->kind;
  if (machine.findings.has(kind)) return;
  const std::string what = origin != nullptr ? origin->what
                           : number == kUnwrittenMemory
                               ? "it comes from memory that nothing wrote"
                               : "it comes from a variable that nothing set";
  const std::string from =
      origin == nullptr ? "" : "\nit arose at " + machine.front_end->line_of(origin->pc);
  machine.findings.add(kind, fmt::format("an undefined value {}: {}", use, what),
                       machine.place(pc) + from);
}

}  // namespace kcts::emu
