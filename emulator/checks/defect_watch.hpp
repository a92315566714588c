#pragma once

#include <optional>

#include "emulator/machine/defect.hpp"
#include "emulator/machine/observer.hpp"

namespace kcts::emu {

/// Shows each access to the chip's defect, if it has one.
class DefectWatch : public Observer {
 public:
  [[gnu::always_inline]] void on_access(Machine& machine, const Access& access) {
    if (machine.defect != nullptr) [[unlikely]]
      show(machine, access);
  }
  void on_stored(Machine& machine, int /*thread*/) { finish(machine); }
  void on_launch_end(Machine& machine) { finish(machine); }

 private:
  [[gnu::noinline]] void show(Machine& machine, Access access) {
    // A copy announces its store and its load before it makes either, so only the first counts.
    if (awaited_ || !machine.defect->before_access(machine, access)) return;
    awaited_ = access;
    machine.front_end->await_store();
  }

  void finish(Machine& machine) {
    if (awaited_) machine.defect->after_access(machine, *awaited_);
    awaited_.reset();
  }

  std::optional<Access> awaited_;
};

}  // namespace kcts::emu
