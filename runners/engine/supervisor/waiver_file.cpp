// Reads expectations, and refuses what could never match: it would excuse nothing, in silence.
#include <algorithm>

#include "cases/text/pasted.hpp"
#include "runners/engine/supervisor/waiver.hpp"
#include "runners/results/paths.hpp"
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

class Reader {
 public:
  explicit Reader(const WaiverScope& scope) : scope_(scope) {}

  std::optional<Waiver> read(const toml::node& node, bool must_fail) {
    const TomlTable table(node, {"op", "target", "impl", "tier", "case", "where", "except", "kind",
                                 "symptom", "witness", "reason"});
    table.require_keys({"reason"});
    const auto text_of = [&](const char* key, std::string value) {
      table.read(key, value);
      return value;
    };
    Waiver waiver{.must_fail = must_fail,
                  .op = text_of("op", ""),
                  .target = text_of("target", "*"),
                  .cases = strings_of(table, "case"),
                  .symptoms = strings_of(table, "symptom"),
                  .reason = text_of("reason", ""),
                  .position = position_of(node)};
    std::string kind;
    table.read_choice("kind", kind, {kKindNames.begin(), kKindNames.end()});
    if (!kind.empty()) waiver.kind = parse_kind(kind);
    std::string tier = scope_.tier;
    table.read_choice("tier", tier, kTierNames);
    const std::string witness = text_of("witness", "");
    const std::string where = text_of("where", "");
    const std::vector<std::string> exceptions = strings_of(table, "except");
    try {
      require(!trim(waiver.reason).empty(), "the reason is empty; say what the bug is");
      for (const std::string& text : exceptions) waiver.exceptions.insert(Case::parse(text).text());
      read_cases(waiver, witness);
      read_conditions(waiver, where);
      check_target(waiver.target);
    } catch (const InputError& error) {
      refuse("{}: {}", waiver.position, error.what());
    }
    const bool applies =
        is_implementation(text_of("impl", "*")) && (scope_.tier.empty() || scope_.tier == tier);
    return applies ? std::optional(std::move(waiver)) : std::nullopt;
  }

 private:
  /// The attributes of one name, in several ops.
  using Field = std::vector<const Attribute*>;

  /// The spelling that a case would have. Refuses a value, or a glob, that none can have.
  static std::string spelt(const std::string& value, const Field& field) {
    std::vector<std::string> choices;
    for (const Attribute* attribute : field) {
      if (is_glob(value) && attribute->choices.empty()) return value;
      for (const std::string& word : attribute->choices) {
        if (std::ranges::count(choices, word) == 0) choices.push_back(word);
      }
    }
    const std::string& name = field.front()->name;
    if (is_glob(value)) return matching_names(choices, {value}, "value of " + name), value;
    const auto number =
        std::ranges::find_if(field, [](const Attribute* a) { return a->choices.empty(); });
    if (number != field.end() && std::ranges::count(choices, value) == 0)
      return (*number)->canonical(value);
    return Attribute::choice(name, choices).canonical(value);
  }

  static void read_cases(Waiver& waiver, const std::string& witness) {
    for (std::string& text : waiver.cases) {
      if (!is_glob(text)) text = parse_pasted(text).c.text();
    }
    if (!witness.empty()) {
      waiver.witness = parse_pasted(witness).c;
    } else if (waiver.must_fail && !waiver.cases.empty() && !is_glob(waiver.cases.front())) {
      waiver.witness = Case::parse(waiver.cases.front());
    }
    if (waiver.op.empty()) waiver.op = waiver.witness ? waiver.witness->op() : "*";
    if (!waiver.witness) return;
    require_valid(*waiver.witness);
    require(matches_glob(waiver.op, waiver.witness->op()), "the case is not of the op '{}'",
            waiver.op);
  }

  void read_conditions(Waiver& waiver, const std::string& where) {
    const std::map<std::string, Field>& fields = fields_for(waiver.op);
    if (where.empty()) return;
    for (const std::string& text : split(where, ',')) {
      Condition& condition = waiver.conditions.emplace_back(Condition::parse(text));
      const Field& field = find_named(fields, condition.field, "field");
      require(!condition.globs.empty() ||
                  std::ranges::any_of(field, [](const Attribute* a) { return a->choices.empty(); }),
              "{} is not a number", condition.field);
      for (std::string& value : condition.globs) value = spelt(value, field);
    }
  }

  const std::map<std::string, Field>& fields_for(const std::string& op_glob) {
    std::map<std::string, Field>& fields = fields_[op_glob];
    if (!fields.empty()) return fields;
    for (const std::string& op : matching_ops({op_glob})) {
      for (const Attribute& attribute : fields_of(op)) fields[attribute.name].push_back(&attribute);
    }
    return fields;
  }

  void check_target(std::string& target) {
    if (scope_.architectures == nullptr) return;
    if (!is_glob(target)) {
      target = Target::parse(target, *scope_.architectures).text();
    } else if (target_globs_.insert(target).second) {
      std::vector<std::string> known = emulated_targets(*scope_.architectures);
      known.insert(known.end(), {"cpu", "cuda:0", "hip:0"});
      for (int i = 1; i < 1024; ++i) {
        if (matches_glob(target, fmt::format("cuda:{}", i)) ||
            matches_glob(target, fmt::format("hip:{}", i)))
          return;
      }
      matching_names(known, {target}, "target");
    }
  }

  /// An entry that spells out a path is for the file of that name, wherever it is.
  [[nodiscard]] bool is_implementation(const std::string& glob) const {
    const std::string name = implementation_name(scope_.implementation);
    return matches_glob(glob, name) || matches_glob(glob, scope_.implementation) ||
           implementation_name(glob) == name;
  }

  const WaiverScope& scope_;
  std::map<std::string, std::map<std::string, Field>> fields_;  // by a glob of ops
  std::set<std::string> target_globs_;                          // those that were checked
};

}  // namespace

std::vector<Waiver> read_waivers(const std::string& path, const WaiverScope& scope) {
  const toml::table document = parse_versioned_toml(read_text_file(path), path);
  const TomlTable root(document, {"version", "waive", "expect"});
  Reader reader(scope);
  std::vector<Waiver> waivers;
  for (const std::string list : {"expect", "waive"}) {
    if (root.find(list) == nullptr) continue;
    for (const toml::node& node : as_array(*root.find(list))) {
      if (auto waiver = reader.read(node, list == "expect")) waivers.push_back(std::move(*waiver));
    }
  }
  return waivers;
}

}  // namespace kcts
