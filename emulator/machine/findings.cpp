#include "emulator/machine/findings.hpp"

#include <algorithm>
#include <utility>

namespace kcts::emu {

void Findings::enter_kernel(std::string_view name, std::string_view launched) {
  name = name.substr(0, name.find('<'));
  name = name.substr(0, name.find_last_not_of(") ") + 1);
  name.remove_prefix(name.find_last_of(":(*& ") + 1);
  kernel_ = name;
  title_ = launched.find(name) == std::string_view::npos ? name : launched;
  found_ = kinds_by_kernel_[kernel_].found;
}

bool Findings::add(Kind kind, const std::string& what, const std::string& where) {
  Kinds& kinds = kinds_by_kernel_[kernel_];
  if (!has(kind)) {
    kinds.found = found_ |= bit_of(kind);
    Finding finding{kind, what + "\nin " + title_ + " at " + where, {"in " + kernel_}};
    if (listener && listener(finding)) {
      kinds.waived |= bit_of(kind);
    } else {
      kept_.push_back(std::move(finding));
    }
  }
  return (kinds.waived & bit_of(kind)) != 0;
}

void Findings::act_as_silicon(bool on) {
  hidden_ = 0;
  for (const Kind kind : {Kind::barrier_divergence, Kind::wave_mask, Kind::wave_source, Kind::race,
                          Kind::same_value_race, Kind::uninitialised_shared, Kind::early_exit,
                          Kind::widened_atomic}) {
    hidden_ |= on ? bit_of(kind) : 0;
  }
}

std::vector<Finding> Findings::take() {
  std::ranges::stable_sort(kept_, {}, &Finding::kind);
  found_ = 0;
  kinds_by_kernel_.clear();
  return std::exchange(kept_, {});
}

}  // namespace kcts::emu
