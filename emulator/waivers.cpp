#include "emulator/waivers.hpp"

#include <algorithm>

#include "support/text.hpp"
#include "support/toml.hpp"

namespace kcts::emu {
namespace {

std::vector<std::string> globs_of(const toml::node* node) {
  if (node == nullptr) return {"*"};
  std::vector<std::string> globs;
  const auto add = [&](const toml::node& glob) {
    require(glob.is_string(), "{}: a symptom must be a string", position_of(glob));
    globs.push_back(glob.value_or(std::string()));
  };
  if (!node->is_array()) add(*node);
  if (node->is_array()) std::ranges::for_each(as_array(*node), add);
  require(!globs.empty(), "{}: the list of symptoms is empty", position_of(*node));
  return globs;
}

}  // namespace

void Waivers::add_file(const std::string& path, const std::string& program) {
  const toml::table document = parse_versioned_toml(read_text_file(path), path);
  const TomlTable root(document, {"version", "waive", "expect"});
  const std::vector<std::string> for_cases = {"op", "case", "where", "tier", "witness"};
  std::vector<std::string> keys = {"target", "impl", "kind", "symptom", "except", "reason"};
  keys.insert(keys.end(), for_cases.begin(), for_cases.end());
  for (const char* list : {"expect", "waive"}) {
    if (root.find(list) == nullptr) continue;
    for (const toml::node& node : as_array(*root.find(list))) {
      const TomlTable table(node, keys);
      table.require_keys({"reason"});
      Entry entry;
      std::string implementation = "*";
      table.read("impl", implementation);
      table.read("target", entry.target);
      table.read_choice("kind", entry.kind, {kKindNames.begin(), kKindNames.end()});
      table.read("reason", entry.reason);
      entry.symptoms = globs_of(table.find("symptom"));
      entry.position = position_of(node);
      entry.must_fail = list == std::string_view("expect");
      require(!trim(entry.reason).empty(), "{}: the reason is empty", entry.position);
      const auto is_given = [&](const std::string& key) { return table.find(key) != nullptr; };
      if (std::ranges::none_of(for_cases, is_given) && matches_glob(implementation, program))
        entries_.push_back(entry);
    }
  }
}

void Waivers::visit(const std::string& target) {
  for (Entry& entry : entries_) entry.is_visited |= matches_glob(entry.target, target);
}

std::optional<std::string> Waivers::excuse(const Finding& finding, const std::string& target) {
  std::optional<std::string> reason;
  for (Entry& entry : entries_) {
    const auto is_listed = [&](const std::string& symptom) {
      return std::ranges::any_of(
          entry.symptoms, [&](const std::string& glob) { return matches_glob(glob, symptom); });
    };
    if (!matches_glob(entry.target, target) || !std::ranges::all_of(finding.symptoms, is_listed) ||
        !(entry.kind.empty() || entry.kind == name_of(finding.kind))) {
      continue;
    }
    entry.is_used = true;
    if (!reason) reason = entry.reason;
  }
  return reason;
}

std::vector<std::string> Waivers::stale() const {
  std::vector<std::string> lines;
  for (const Entry& entry : entries_) {
    if (entry.must_fail && entry.is_visited && !entry.is_used)
      lines.push_back(
          fmt::format("{} is stale, as nothing matched it: {}", entry.position, entry.reason));
  }
  return lines;
}

}  // namespace kcts::emu
