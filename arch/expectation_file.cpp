#include "arch/expectation_file.hpp"

#include <algorithm>
#include <filesystem>

#include "support/text.hpp"
#include "support/toml.hpp"

namespace kcts {
namespace {

/// A string, or an array of them.
std::vector<std::string> strings_of(const TomlTable& table, const std::string& key) {
  const toml::node* node = table.find(key);
  std::vector<std::string> strings;
  if (node == nullptr) return strings;
  if (!node->is_array()) return table.read(key, strings.emplace_back()), strings;
  require(node->is_homogeneous(toml::node_type::string),
          "{}: '{}' must be a string, or an array of one or more", position_of(*node), key);
  for (const toml::node& element : as_array(*node)) strings.emplace_back(element.value_or(""));
  return strings;
}

std::optional<Kind> kind_of(const TomlTable& table) {
  std::string name;
  table.read_choice("kind", name, {kKindNames.begin(), kKindNames.end()});
  if (name.empty()) return std::nullopt;
  return static_cast<Kind>(std::ranges::find(kKindNames, name) - kKindNames.begin());
}

std::string canonical_target(const std::string& target, const Architectures& architectures) {
  const std::string prefix = "emu:";
  if (is_glob(target) || !target.starts_with(prefix)) return target;
  return prefix + architectures.canonical(target.substr(prefix.size()));
}

ExpectationEntry read_entry(const toml::node& node) {
  const TomlTable table(node, {"op", "target", "impl", "tier", "case", "where", "except", "kind",
                               "symptom", "witness", "reason", "intermittent"});
  table.require_keys({"reason"});
  ExpectationEntry entry;
  entry.position = position_of(node);
  table.read("reason", entry.reason);
  table.read("impl", entry.implementation);
  table.read("target", entry.target);
  entry.kind = kind_of(table);
  entry.symptoms = strings_of(table, "symptom");
  table.read("op", entry.op);
  table.read("tier", entry.tier);
  table.read("where", entry.where);
  table.read("witness", entry.witness);
  entry.cases = strings_of(table, "case");
  entry.exceptions = strings_of(table, "except");
  table.read("intermittent", entry.is_intermittent);
  require(!trim(entry.reason).empty(), "{}: the reason is empty; say what the bug is",
          entry.position);
  require(table.find("tier") == nullptr || !entry.tier.empty(), "{}: the tier is empty",
          entry.position);
  return entry;
}

}  // namespace

bool ExpectationEntry::is_for_implementation(const std::string& path) const {
  const std::string name = std::filesystem::path(path).filename();
  return matches_glob(implementation, name) || matches_glob(implementation, path) ||
         std::filesystem::path(implementation).filename() == name;
}

bool ExpectationEntry::selects_cases() const {
  return !(op.empty() && tier.empty() && where.empty() && witness.empty() && cases.empty()) ||
         is_intermittent;
}

std::vector<ExpectationEntry> read_expectation_file(const std::string& path,
                                                    const Architectures* architectures) {
  const toml::table document = parse_versioned_toml(read_text_file(path), path);
  const TomlTable root(document, {"version", "waive", "expect"});
  std::vector<ExpectationEntry> entries;
  for (const std::string list : {"expect", "waive"}) {
    if (root.find(list) == nullptr) continue;
    for (const toml::node& node : as_array(*root.find(list))) {
      ExpectationEntry& entry = entries.emplace_back(read_entry(node));
      entry.must_fail = list == "expect";
      require(!entry.is_intermittent || (!entry.must_fail && entry.witness.empty()),
              "{}: an intermittent failure may not come, so it takes a [[waive]] with no witness",
              entry.position);
      if (architectures != nullptr) entry.target = canonical_target(entry.target, *architectures);
    }
  }
  return entries;
}

}  // namespace kcts
