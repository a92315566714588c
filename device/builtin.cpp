#include "device/builtin.hpp"

#include <map>

#include "device/kernels/registry.hpp"
#include "support/error.hpp"

namespace kcts {
namespace {

using OpTable = std::map<std::string, BuiltinOp>;

std::map<std::string, OpTable>& variants() {
  static std::map<std::string, OpTable> all;
  return all;
}

const OpTable* chosen = nullptr;

int offers(const char* op) { return chosen->contains(op) ? 1 : 0; }
const char* constraints(const char* op) {
  const bool is_sound = chosen == &variants().at("");  // faults keep the cases that all others get
  return is_sound && std::string_view(op) == "quantize_mx" ? "amax_nan=keep|drop" : nullptr;
}

kcts_status run(const kcts_call* call) { return chosen->at(call->op)(call); }

kcts_status run_tuned_first(const kcts_call* call) {
  const OpTable& tuned = variants()[kTuned];
  const kcts_status status = tuned.contains(call->op) ? tuned.at(call->op)(call) : KCTS_UNSUPPORTED;
  return status == KCTS_UNSUPPORTED ? run(call) : status;
}

}  // namespace

bool register_builtin(const char* variant, const char* op, BuiltinOp run) {
  require(variants()[variant].emplace(op, run).second, "two kernels are registered for the op {}",
          op);
  return true;
}

std::map<std::string, size_t>& builtin_kernels() {
  static std::map<std::string, size_t> all;
  return all;
}

bool register_kernel(const char* fault, const char* name, size_t argument_bytes) {
  return *fault == '\0' && builtin_kernels().emplace(name, argument_bytes).second;
}

const kcts_plugin* portable_plugin(const std::string& fault) {
  static const kcts_plugin plugin = {
      KCTS_ABI_VERSION, sizeof(kcts_plugin), "portable", offers, run, constraints, nullptr};
  chosen = &variants().at(fault);
  return &plugin;
}

const kcts_plugin* builtin_plugin() {
  static const kcts_plugin plugin = {KCTS_ABI_VERSION, sizeof(kcts_plugin), "builtin", offers,
                                     run_tuned_first,  constraints,         nullptr};
  chosen = &variants().at("");
  return &plugin;
}

}  // namespace kcts
