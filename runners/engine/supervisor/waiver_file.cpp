// Reads expectations, and refuses what could never match: it would excuse nothing, in silence.
#include <algorithm>

#include "cases/text/pasted.hpp"
#include "runners/engine/supervisor/waiver.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

class Reader {
 public:
  explicit Reader(const WaiverScope& scope) : scope_(scope) {}

  std::optional<Waiver> read(const ExpectationEntry& entry) {
    Waiver waiver{.must_fail = entry.must_fail,
                  .is_intermittent = entry.is_intermittent,
                  .op = entry.op,
                  .target = entry.target,
                  .cases = entry.cases,
                  .kind = entry.kind,
                  .symptoms = entry.symptoms,
                  .reason = entry.reason,
                  .position = entry.position};
    try {
      if (!entry.tier.empty()) parse_tier(entry.tier);
      for (const std::string& text : entry.exceptions)
        waiver.exceptions.insert(Case::parse(text).text());
      read_cases(waiver, entry.witness);
      read_conditions(waiver, entry.where);
      check_target(waiver.target);
    } catch (const InputError& error) {
      refuse("{}: {}", waiver.position, error.what());
    }
    const bool applies = entry.is_for_implementation(scope_.implementation) &&
                         (entry.tier.empty() || scope_.tier.empty() ||
                          std::ranges::count(split(scope_.tier, '+'), entry.tier) > 0);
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
    return Attribute::choice(name, choices, "").canonical(value);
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
    for (const std::string& op : ops_with_cases({op_glob})) {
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

  const WaiverScope& scope_;
  std::map<std::string, std::map<std::string, Field>> fields_;  // by a glob of ops
  std::set<std::string> target_globs_;                          // those that were checked
};

}  // namespace

std::vector<Waiver> read_waivers(const std::string& path, const WaiverScope& scope) {
  Reader reader(scope);
  std::vector<Waiver> waivers;
  for (const ExpectationEntry& entry : read_expectation_file(path, scope.architectures)) {
    if (auto waiver = reader.read(entry)) waivers.push_back(std::move(*waiver));
  }
  return waivers;
}

}  // namespace kcts
