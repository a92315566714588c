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
  return {name,
          op,
          summary,
          {KCTS_ABI_VERSION, sizeof(kcts_plugin), "portable", offers, run, nullptr, nullptr}};
}

}  // namespace

const std::vector<Fault>& faults() {
  static const std::vector<Fault> all = {
#include "faults.inc"  // cmake/Faults.cmake writes `fault<INDEX>(name, op, summary),` for each
  };
  return all;
}

}  // namespace kcts
