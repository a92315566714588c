#include "runners/worker/devices.hpp"

#include <set>

namespace kcts {

std::unique_ptr<Device> open_device(const Target& target, const Architectures& architectures) {
  if (target.kind == "cpu") return open_cpu(architectures.find(target.arch));
  if (target.is_emulated()) return open_emulator(architectures.find(target.arch));
  const auto backend = registry<GpuBackend>().find(target.kind);
  if (backend == registry<GpuBackend>().end()) {
    throw RunError(fmt::format("this build of kcts has no {} back end", target.kind));
  }
  return backend->second.open(target.index, architectures);
}

std::vector<Target> present_gpus() {
  std::vector<Target> gpus;
  for (const auto& [kind, backend] : registry<GpuBackend>()) {
    for (int index = 0, count = backend.count(); index < count; ++index)
      gpus.push_back({kind, index, ""});
  }
  return gpus;
}

std::vector<Target> choose_targets(const std::vector<std::string>& names,
                                   const Architectures& architectures) {
  std::vector<Target> targets = names.empty() ? present_gpus() : std::vector<Target>();
  if (!targets.empty()) return targets;
  std::set<std::string> seen;
  for (const std::string& name : names.empty() ? kDefaultEmulatedTargets : names) {
    const Target target = Target::parse(name, architectures);
    if (seen.insert(target.text()).second) targets.push_back(target);
  }
  return targets;
}

}  // namespace kcts
