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
  const Module module = device.load({request.images, request.emulated});
  return device.launch({device.find_kernel(module, request.name), std::to_array(request.grid),
                        std::to_array(request.block), request.shared_bytes, arguments, request.file,
                        request.line});
}

}  // namespace kcts
