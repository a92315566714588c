#include "runners/engine/worker/known_attributes.hpp"

#include "cases/search/constraints.hpp"
#include "device/backends/device.hpp"
#include "reference/contracts/op.hpp"
#include "runners/engine/worker/implementation.hpp"

namespace kcts {

Settings attributes_known_to(const kcts_plugin& plugin, const Case& c,
                             const Attributes& attributes) {
  const Constraints constraints(c.op(), constraints_of(plugin, c.op()));
  const std::string undeclared = constraints.undeclared_in(c);
  if (!undeclared.empty()) throw Unsupported("its constraints do not declare " + undeclared);
  Settings known = attributes.all();
  for (const Attribute& attribute : find_op(c.op()).attributes) {
    const bool is_named = constraints.names(attribute.name) ||
                          (attribute.yields_to_preset && constraints.names("preset"));
    if (attribute.is_opt_in && !is_named) known.erase(attribute.name);
  }
  return known;
}

}  // namespace kcts
