#include "cases/search/far_twins.hpp"

#include <algorithm>

#include "cases/families/case_space.hpp"
#include "support/mix.hpp"

namespace kcts {
namespace {

bool allows(const Attribute& field, const char* value) {
  return std::ranges::count(field.choices, value) > 0;
}

/// Its kernels may have nothing to do.
bool has_empty_size(const Case& c) {
  return std::ranges::any_of(case_space(c.op()).sizes(), [&](const Attribute& size) {
    return size.fallback != "0" && std::ranges::max(c.list(size.name)) == 0;
  });
}

/// Only a built-in op has such operands, which programs read in a loop.
bool is_on_host(const std::string& op, const std::string& operand) {
  const Op* known = registry<Op>().find(op);
  return known != nullptr && known->find(operand)->is_inline;
}

/// One change for each layout field, and for each operand that has none.
std::vector<Settings> far_changes(const Case& c, uint64_t key) {
  std::vector<Settings> changes;
  for (const Attribute& field : fields_of(c.op())) {
    if (field.name == "spaced") {
      for (const std::string& operand : std::span(field.choices).subspan(1)) {
        if (!is_on_host(c.op(), operand))
          changes.push_back({{"spaced", operand}, {"spacing", "far"}});
      }
    } else if (field.name != "spacing" && allows(field, "far")) {
      const bool is_transposed =
          c.word(field.name) == "transposed" ||
          (c.word(field.name) != "dense" && stream_key(key, field.name) % 2 == 0);
      changes.push_back({{field.name, is_transposed && allows(field, "far_t") ? "far_t" : "far"}});
    }
  }
  return changes;
}

}  // namespace

std::vector<Case> far_twins(const Case& c, const Constraints& constraints, bool each_alone) {
  std::vector<Case> twins;
  if (has_empty_size(c)) return twins;
  const uint64_t key = stream_key(0, c.text());
  std::vector<Settings> changes = far_changes(c, key);
  // Only one operand can be spaced, and the last that is tried stays.
  if (!changes.empty())
    std::rotate(changes.begin(), changes.begin() + static_cast<Index>(key % changes.size()),
                changes.end());
  for (const Settings& change : changes) {
    const Case twin = (each_alone || twins.empty() ? c : twins.back()).with(change);
    if (!constraints.hold_for(twin)) continue;
    if (!each_alone) twins.clear();
    twins.push_back(twin);
  }
  std::erase_if(twins, [](const Case& twin) { return !is_valid(twin); });
  return twins;
}

}  // namespace kcts
