#include "runners/supervisor/expectations.hpp"

#include <algorithm>

#include "support/mix.hpp"
#include "support/text.hpp"
#include "support/toml.hpp"

namespace kcts {
namespace {

/// A misspelt field or value would match nothing, and say nothing.
void require_possible(const Settings& fields, const std::string& op_glob) {
  std::map<std::string, std::vector<std::string>> choices;
  std::map<std::string, bool> is_free;
  for (const std::string& op : matching_ops({op_glob})) {
    for (const Attribute& field : fields_of(op)) {
      is_free[field.name] |= field.choices.empty();
      std::vector<std::string>& known = choices[field.name];
      std::copy_if(field.choices.begin(), field.choices.end(), std::back_inserter(known),
                   [&](const std::string& word) {
                     return std::count(known.begin(), known.end(), word) == 0;
                   });
    }
  }
  for (const auto& [name, glob] : fields) {
    if (!find_named(is_free, name, "field"))
      matching_names(choices[name], {glob}, "value of " + name);
  }
}

}  // namespace

Expectations::Expectations(const std::vector<std::string>& paths, const std::string& implementation,
                           const std::string& tier) {
  for (const std::string& path : paths) add_file(path, implementation, tier);
}

void Expectations::add_file(const std::string& path, const std::string& implementation,
                            const std::string& tier) {
  const toml::table document = parse_versioned_toml(read_text_file(path), path);
  const TomlTable root(document, {"version", "waive", "expect"});
  for (const std::string list : {"expect", "waive"}) {
    if (root.find(list) == nullptr) continue;
    for (const toml::node& node : as_array(*root.find(list))) {
      const TomlTable table(
          node, {"op", "target", "impl", "tier", "case", "where", "kind", "witness", "reason"});
      table.require_keys({"reason"});
      const auto text_of = [&](const char* key, std::string value) {
        table.read(key, value);
        return value;
      };
      Entry entry{list == "expect",
                  text_of("op", "*"),
                  text_of("target", "*"),
                  text_of("case", "*"),
                  {},
                  {},
                  {},
                  text_of("reason", ""),
                  position_of(node)};
      std::string kind;
      table.read_choice("kind", kind, {kKindNames.begin(), kKindNames.end()});
      if (!kind.empty()) entry.kind = parse_kind(kind);
      std::string only_tier = tier;
      table.read_choice("tier", only_tier, kTierNames);
      const std::string where = text_of("where", "");
      std::string witness = text_of("witness", "");
      try {
        if (!where.empty()) entry.fields = parse_settings(split(where, ','));
        require_possible(entry.fields, entry.op);
        if (entry.case_text.find_first_of("*?[") == std::string::npos) {
          entry.case_text = Case::parse(entry.case_text).text();
          if (entry.must_fail && witness.empty()) witness = entry.case_text;
        }
        if (!witness.empty()) require_valid(entry.witness.emplace(Case::parse(witness)));
        require(!entry.witness || matches_glob(entry.op, entry.witness->op()),
                "the case is not of the op '{}'", entry.op);
      } catch (const InputError& error) {
        refuse("{}: {}", entry.position, error.what());
      }
      if (matches_glob(text_of("impl", "*"), implementation) && (tier.empty() || tier == only_tier))
        entries_.push_back(entry);
    }
  }
}

bool Expectations::Entry::is_for(const Job& job) const {
  return matches_glob(op, job.c.op()) && matches_glob(target, job.target.text());
}

bool Expectations::Entry::is_witness(const Job& job) const {
  return witness && witness->op() == job.c.op() && witness->all() == job.c.all();
}

bool Expectations::Entry::covers(const Job& job) const {
  const auto holds = [&](const auto& field) {
    return job.c.all().contains(field.first) && matches_glob(field.second, job.c.word(field.first));
  };
  return is_for(job) &&
         (is_witness(job) || (std::all_of(fields.begin(), fields.end(), holds) &&
                              (case_text == "*" || matches_glob(case_text, job.c.text()))));
}

void Expectations::apply(const Job& job, Result& result) const {
  std::vector<Finding> unexcused = result.findings;
  std::string reason;
  for (const Entry& entry : entries_) {
    if (!entry.covers(job)) continue;
    if (result.status == Status::pass && (entry.must_fail || entry.is_witness(job))) {
      result.status = Status::xpass;
      result.reason =
          fmt::format("{} is stale, as this case passes: {}", entry.position, entry.reason);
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
    result.map.reset();
  } else {
    result.findings = unexcused;
  }
}

std::vector<Case> Expectations::witnesses(const Target& target) const {
  std::vector<Case> cases;
  for (const Entry& entry : entries_) {
    if (entry.witness && matches_glob(entry.target, target.text())) cases.push_back(*entry.witness);
  }
  return cases;
}

std::vector<std::string> Expectations::unmatched(std::span<const Job> jobs) const {
  std::vector<std::string> lines;
  for (const Entry& entry : entries_) {
    if (!entry.must_fail || entry.witness) continue;
    // A pattern that starts with an op's name is for that op.
    const std::string case_op = entry.case_text.substr(0, entry.case_text.find(':'));
    const bool names_op = registry<Op>().contains(case_op);
    const auto in_scope = [&](const Job& job) {
      return entry.is_for(job) && (!names_op || job.c.op() == case_op);
    };
    if (std::any_of(jobs.begin(), jobs.end(), in_scope) &&
        std::none_of(jobs.begin(), jobs.end(), [&](const Job& job) { return entry.covers(job); })) {
      lines.push_back(fmt::format("{} matches no case: {}", entry.position, entry.reason));
    }
  }
  return lines;
}

uint64_t Expectations::digest() const {
  uint64_t digest = 0;
  for (const Entry& e : entries_) {
    digest = stream_key(
        digest, fmt::format("{} {} {} {} {} {}", e.must_fail, e.op, e.target, e.case_text,
                            e.kind ? name_of(*e.kind) : "", e.witness ? e.witness->text() : ""));
    for (const auto& [name, glob] : e.fields) digest = stream_key(stream_key(digest, name), glob);
  }
  return digest;
}

}  // namespace kcts
