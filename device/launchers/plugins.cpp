#include "device/launchers/plugins.hpp"

#include <map>
#include <stdexcept>
#include <string>

#include "device/launchers/launcher.hpp"

namespace kcts {
namespace {

struct Launchers {
  void (*portable)(Host&) = nullptr;
  const char* constraints = nullptr;
  bool (*tuned)(Host&) = nullptr;
  /// Patched copies of `portable`, by the name of the fault.
  std::map<std::string, void (*)(Host&)> faulty;
};

std::map<std::string, Launchers>& by_op() {
  static std::map<std::string, Launchers> all;
  return all;
}

template <class Launch>
void set_once(Launch& slot, Launch launch, const std::string& op) {
  if (slot != nullptr) throw std::logic_error("two launchers are registered for the op " + op);
  slot = launch;
}

int offers(const char* op) {
  return by_op().contains(op) && by_op().at(op).portable != nullptr ? 1 : 0;
}
const char* constraints_of(const char* op) { return by_op().at(op).constraints; }

template <bool kIsCompiled>
kcts_status run_portable(const kcts_call* call) {
  Host host(call, {.is_compiled = kIsCompiled});
  by_op().at(call->op).portable(host);
  return host.finish();
}

template <bool kIsCompiled>
kcts_status run_tuned_first(const kcts_call* call) {
  Host host(call, {.is_compiled = kIsCompiled});
  const auto tuned = by_op().at(call->op).tuned;
  const bool ran = tuned != nullptr && tuned(host) && host.status() != KCTS_UNSUPPORTED;
  return ran ? host.finish() : run_portable<kIsCompiled>(call);
}

constexpr kcts_plugin plugin_of(const char* name, kcts_status (*run)(const kcts_call*)) {
  return {KCTS_ABI_VERSION, sizeof(kcts_plugin), name, offers, run, constraints_of, nullptr};
}

}  // namespace

bool register_launcher(const char* fault, const char* op, void (*launch)(Host&),
                       const char* constraints) {
  Launchers& launchers = by_op()[op];
  if (*fault != '\0') return launchers.faulty.emplace(fault, launch).second;
  set_once(launchers.portable, launch, op);
  launchers.constraints = constraints;
  return true;
}

bool register_tuned_launcher(const char* op, bool (*launch)(Host&)) {
  set_once(by_op()[op].tuned, launch, op);
  return true;
}

const kcts_plugin* builtin_plugin() {
  static constexpr kcts_plugin plugin = plugin_of("builtin", run_tuned_first<false>);
  return &plugin;
}

const kcts_plugin* portable_plugin() {
  static constexpr kcts_plugin plugin = plugin_of("portable", run_portable<false>);
  return &plugin;
}

const kcts_plugin* compiled_plugin() {
  static constexpr kcts_plugin plugin = plugin_of("compiled", run_tuned_first<true>);
  return &plugin;
}

kcts_status run_with_fault(const KernelSet& kernels, const kcts_call* call) {
  const Launchers& launchers = by_op().at(call->op);
  const auto patched = launchers.faulty.find(kernels.fault);
  Host host(call, kernels);
  (patched == launchers.faulty.end() ? launchers.portable : patched->second)(host);
  return host.finish();
}

}  // namespace kcts
