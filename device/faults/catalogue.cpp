#include "device/faults/catalogue.hpp"

#include "device/launchers/plugins.hpp"

namespace kcts {

// cmake/Faults.cmake writes this line for each fault whose kernels it has compiled.
#define KCTS_FAULT_IMAGES(name, images) const kcts_image* images();
#include "fault_images.inc"
#undef KCTS_FAULT_IMAGES

namespace {

const kcts_image* images_of([[maybe_unused]] const std::string& fault) {
#define KCTS_FAULT_IMAGES(name, images) \
  if (fault == (name)) return images();
#include "fault_images.inc"
  return nullptr;
}

kcts_status run_fault(size_t index, bool is_compiled, const kcts_call* call) {
  const std::string& name = faults()[index].name;
  return run_with_fault({name.c_str(), is_compiled, is_compiled ? images_of(name) : nullptr}, call);
}

/// A plug-in's functions get no context, so each fault needs functions of its own.
template <size_t kIndex>
Fault fault(const char* name, const char* op, const char* summary) {
  const auto offers = [](const char* asked) { return faults()[kIndex].op == asked ? 1 : 0; };
  kcts_plugin plugin = *portable_plugin();
  plugin.offers = offers;
  kcts_plugin compiled = plugin;
  plugin.run = [](const kcts_call* call) { return run_fault(kIndex, false, call); };
  compiled.run = [](const kcts_call* call) { return run_fault(kIndex, true, call); };
  return {name, op, summary, plugin, compiled};
}

}  // namespace

const std::vector<Fault>& faults() {
  static const std::vector<Fault> all = {
#include "faults.inc"  // cmake/Faults.cmake writes `fault<INDEX>(name, op, summary),` for each
  };
  return all;
}

}  // namespace kcts
