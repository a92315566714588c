#pragma once

#include <map>
#include <mutex>
#include <set>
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

/// An entry that is not listed is found by its name, but is never among the names.
enum class Listed : bool { no, yes };

/// Entries by their names. Any thread may add one at any time. None changes or goes, so references
/// to them stay valid.
template <class Entry>
class Registry {
 public:
  /// Refuses a name that is taken.
  void add(const Entry& entry, Listed listed = Listed::yes) {
    const std::scoped_lock lock(mutex_);
    require(entries_.emplace(entry.name, entry).second, "'{}' is registered twice", entry.name);
    if (listed == Listed::yes) listed_.insert(entry.name);
  }

  /// Null if there is none.
  [[nodiscard]] const Entry* find(const std::string& name) const {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(name);
    return found == entries_.end() ? nullptr : &found->second;
  }

  /// Refuses an unknown name as an unknown `what`.
  [[nodiscard]] const Entry& at(const std::string& name, std::string_view what) const {
    const Entry* entry = find(name);
    if (entry == nullptr) refuse_unknown(what, name, names());
    return *entry;
  }

  [[nodiscard]] std::vector<std::string> names() const {
    const std::scoped_lock lock(mutex_);
    return {listed_.begin(), listed_.end()};
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::set<std::string> listed_;
};

template <class Entry>
Registry<Entry>& registry() {
  static Registry<Entry> all;
  return all;
}

/// Define one at namespace scope to add an entry as the program starts.
template <class Entry>
struct Registration {
  explicit Registration(const Entry& entry, Listed listed = Listed::yes) {
    registry<Entry>().add(entry, listed);
  }
};

}  // namespace kcts
