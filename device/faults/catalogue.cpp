#include "device/faults/catalogue.hpp"

#include "device/launchers/plugins.hpp"

namespace kcts {
namespace {

/// A plug-in's functions get no context, so each fault needs functions of its own.
template <size_t kIndex>
Fault fault(const char* name, const char* op, const char* summary) {
  const auto offers = [](const char* asked) { return faults()[kIndex].op == asked ? 1 : 0; };
  const auto run = [](const kcts_call* call) {
    return run_with_fault(faults()[kIndex].name.c_str(), call);
  };
  kcts_plugin plugin = *portable_plugin();
  plugin.offers = offers;
  plugin.run = run;
  return {name, op, summary, plugin};
}

}  // namespace

const std::vector<Fault>& faults() {
  static const std::vector<Fault> all = {
#include "faults.inc"  // cmake/Faults.cmake writes `fault<INDEX>(name, op, summary),` for each
  };
  return all;
}

}  // namespace kcts
