#include "device/backends/device.hpp"

#include <bit>

#include "support/error.hpp"

namespace kcts {
namespace {

std::vector<kcts_argument> arguments_of(const kcts_launch& request) {
  if (request.args != nullptr) return {{request.args, request.args_bytes, 1}};
  if (request.size <= offsetof(kcts_launch, argument_count)) return {};  // built before lists
  std::vector arguments(request.arguments, request.arguments + request.argument_count);
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].data == nullptr || !std::has_single_bit(arguments[i].alignment)) {
      throw RunError(fmt::format(
          "a launch's argument {} needs data, and an alignment that is a power of two", i));
    }
  }
  return arguments;
}

}  // namespace

bool launch_for_plugin(Device& device, const kcts_launch& request) {
  const std::vector<kcts_argument> arguments = arguments_of(request);
  Launch launch{{request.name, nullptr},
                std::to_array(request.grid),
                std::to_array(request.block),
                request.shared_bytes,
                arguments,
                request.file,
                request.line};
  // A launch past a limit is wrong whether or not its kernel was built for this device.
  if (!device.admits(launch)) return false;
  launch.kernel = device.find_kernel(device.load({request.images, request.emulated}), request.name);
  return device.launch(launch);
}

}  // namespace kcts
