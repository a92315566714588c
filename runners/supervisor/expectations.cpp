#include "runners/supervisor/expectations.hpp"

#include <algorithm>

#include "support/text.hpp"
#include "support/toml.hpp"

namespace kcts {

Expectations::Expectations(const std::string& path) {
  const toml::table document = parse_versioned_toml(read_text_file(path), path);
  const TomlTable root(document, {"version", "waive", "expect"});
  for (const std::string list : {"expect", "waive"}) {
    if (root.find(list) == nullptr) continue;
    for (const toml::node& node : as_array(*root.find(list))) {
      const TomlTable table(node, {"op", "target", "case", "where", "kind", "reason"});
      table.require_keys({"reason"});
      Entry& entry = entries_.emplace_back();
      entry.must_fail = list == "expect";
      table.read("op", entry.op);
      table.read("target", entry.target);
      table.read("case", entry.case_text);
      table.read("reason", entry.reason);
      std::string kind;
      table.read_choice("kind", kind, {kKindNames.begin(), kKindNames.end()});
      if (!kind.empty()) entry.kind = parse_kind(kind);
      std::string where;
      table.read("where", where);
      try {
        if (!where.empty()) entry.fields = parse_settings(split(where, ','));
        if (entry.case_text.find_first_of("*?[") == std::string::npos) {
          entry.case_text = Case::parse(entry.case_text).text();
        }
        std::map<std::string, bool> known_fields;
        for (const std::string& op : matching_ops({entry.op})) {
          for (const Attribute& field : fields_of(op)) known_fields[field.name] = true;
        }
        for (const auto& field : entry.fields) find_named(known_fields, field.first, "field");
      } catch (const InputError& error) {
        refuse("{}: {}", position_of(node), error.what());
      }
    }
  }
}

bool Expectations::Entry::covers(const Job& job) const {
  const auto holds = [&](const auto& field) {
    return job.c.all().contains(field.first) && matches_glob(field.second, job.c.word(field.first));
  };
  return matches_glob(op, job.c.op()) && matches_glob(target, job.target.text()) &&
         matches_glob(case_text, job.c.text()) && std::all_of(fields.begin(), fields.end(), holds);
}

void Expectations::apply(const Job& job, Result& result) const {
  std::vector<Finding> unexcused = result.findings;
  std::string reason;
  for (const Entry& entry : entries_) {
    if (!entry.covers(job)) continue;
    if (result.status == Status::pass && entry.must_fail) {
      result.status = Status::xpass;
      result.reason = entry.reason;
    }
    const auto excused = [&](const Finding& finding) {
      return !entry.kind || finding.kind == entry.kind;
    };
    if (std::erase_if(unexcused, excused) > 0 && reason.empty()) reason = entry.reason;
  }
  if (!is_failure(result.status)) return;
  if (unexcused.empty()) {
    result.status = Status::xfail;
    result.reason = reason;
  } else {
    result.findings = unexcused;
  }
}

}  // namespace kcts
