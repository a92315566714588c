#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/error.hpp"

namespace kcts {

template <class Map>
std::vector<std::string> keys_of(const Map& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.emplace_back(entry.first);
  return keys;
}

/// The entry called `name`; refuses with the nearest name if there is none.
template <class Map>
const auto& find_named(const Map& map, const std::string& name, std::string_view what) {
  const auto found = map.find(name);
  if (found == map.end()) refuse_unknown(what, name, keys_of(map));
  return found->second;
}

/// Everything of one type that source files have registered, by name.
template <class Entry>
std::map<std::string, Entry>& registry() {
  static std::map<std::string, Entry> entries;
  return entries;
}

/// Define one at namespace scope to add an entry. A name that is taken stops the program as it
/// starts.
template <class Entry>
struct Registration {
  explicit Registration(const Entry& entry) {
    require(registry<Entry>().emplace(entry.name, entry).second, "'{}' is registered twice",
            entry.name);
  }
};

}  // namespace kcts
