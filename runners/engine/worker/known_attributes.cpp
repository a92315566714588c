#include "runners/engine/worker/known_attributes.hpp"

#include "cases/search/constraints.hpp"
#include "device/backends/device.hpp"
#include "runners/engine/worker/implementation.hpp"

namespace kcts {

Settings attributes_known_to(const kcts_plugin& plugin, const std::string& op,
                             const Attributes& attributes) {
  Settings known = attributes.all();
  for (const Attribute& attribute : find_op(op).attributes) {
    const std::string& name = attribute.name;
    if (!attribute.is_opt_in) continue;
    const std::string text = offered_ops(plugin).at(op);
    const std::string& value = attributes.word(name);
    const bool is_named = text.find(name) != std::string::npos;
    if (is_named ? !Constraints(op, text).allow(name, value) : value != attribute.fallback)
      throw Unsupported(fmt::format("its constraints do not declare {}={}", name, value));
    if (!is_named) known.erase(name);
  }
  return known;
}

}  // namespace kcts
