#include "device/backends/without.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace kcts {

Without::Without(const std::vector<std::string>& names) {
  const std::vector<std::string> known(std::begin(kNativePathNames), std::end(kNativePathNames));
  for (std::string name : names) {
    std::ranges::replace(name, '_', '-');  // as the table of architectures spells its keys
    const auto found = std::ranges::find(known, name);
    if (found == known.end()) refuse_unknown("feature", name, known);
    bits_ |= 1U << (found - known.begin());
  }
}

std::vector<const char*> Without::names() const {
  std::vector<const char*> all;
  for (size_t i = 0; i < std::size(kNativePathNames); ++i) {
    if (has(static_cast<NativePath>(i))) all.push_back(kNativePathNames[i]);
  }
  return all;
}

}  // namespace kcts
