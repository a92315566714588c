#include "runners/engine/worker/devices.hpp"

#include <set>

#include "device/backends/images.hpp"
#include "device/interface/images.hpp"
#include "runners/engine/worker/cards.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

[[noreturn]] void fail_to_find_gpus(const std::vector<std::string>& causes) {
  throw RunError(fmt::format("{}. To test with no GPU, give --target cpu or --target {}",
                             join(causes, "; "), kDefaultEmulatedTargets.front()));
}

}  // namespace

std::unique_ptr<Device> open_device(const Target& target, const Architectures& architectures) {
  if (target.kind == "cpu") return open_cpu(architectures.find(target.arch));
  if (target.is_emulated()) return open_emulator(architectures.find(target.arch));
  const GpuBackend* backend = registry<GpuBackend>().find(target.kind);
  if (backend == nullptr) {
    throw RunError(fmt::format("this build of kcts has no {} back end", target.kind));
  }
  return backend->open(target.index, architectures);
}

std::vector<Target> present_gpus() {
  std::vector<Target> gpus;
  // Of a vendor that has no usable GPU here. They matter only if no other has, since a processor's
  // own graphics, or a half-installed ROCm, is often found beside a working card.
  std::vector<std::string> troubles;
  for (const std::string kind : {"cuda", "hip"}) {
    const GpuBackend* backend = registry<GpuBackend>().find(kind);
    const bool is_built = backend != nullptr;
    int count = 0;
    try {
      if (is_built) count = backend->count();
    } catch (const RunError& error) {
      troubles.push_back(fmt::format("the driver for {}:N is broken: {}", kind, error.what()));
      if (sign_of_card(kind)) fail_to_find_gpus(troubles);
      continue;
    }
    for (int index = 0; index < count; ++index) gpus.push_back({kind, index, ""});
    if (count > 0) continue;
    if (const auto sign = sign_of_card(kind)) {
      troubles.push_back(
          is_built
              ? fmt::format("{}, but the driver for {}:N is missing or finds no GPU", *sign, kind)
              : fmt::format("{}, but this build of kcts has no {} back end", *sign, kind));
    }
  }
  if (gpus.empty() && !troubles.empty()) fail_to_find_gpus(troubles);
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

bool has_compiled_kernels(const Architecture& arch) {
  return image_in(builtin_images(), image_name(arch)) != nullptr;
}

std::vector<std::string> default_compiled_targets(const Architectures& architectures) {
  std::vector<std::string> names = kDefaultEmulatedTargets;
  std::erase_if(names, [&](const std::string& name) {
    return !has_compiled_kernels(architectures.find(Target::parse(name, architectures).arch));
  });
  return names.empty() ? kDefaultEmulatedTargets : names;
}

}  // namespace kcts
