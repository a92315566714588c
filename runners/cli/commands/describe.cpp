// `kcts describe`: an op's operands and attributes, the fields of its cases, and one such case.
#include <algorithm>

#include "cases/families/case_space.hpp"
#include "runners/cli/commands/commands.hpp"
#include "runners/cli/shared_options.hpp"
#include "runners/engine/description.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

struct DescribeOptions {
  std::string op;
  bool as_json = false;
  OwnOpOptions own;

  void declare(OptionList& list) {
    list.text("op", op, "One of `kcts list ops`").is_required = true;
    list.flag("--json", as_json, "Print the signature and the fields as JSON");
    own.declare(list);
  }
};

using Row = std::vector<std::string>;

Row operand_row(const Operand& operand) {
  const Types& types = operand.types;
  return {operand.label(), operand.shape.text(),
          types.any_of.empty() ? "as " + types.same_as : join(names_of(types.any_of), "|"),
          operand.meaning + (operand.is_optional ? " (optional)" : "")};
}

Row attribute_row(const Attribute& attribute) {
  const bool is_required = attribute.fallback.empty();
  std::string values = join(attribute.choices, "|");
  if (values.empty()) values = is_required ? "NUMBER" : attribute.fallback;
  if (attribute.type == Attribute::Type::list) values += " (a list)";
  std::string mark = is_required ? " (required)" : "";
  if (attribute.is_opt_in) {
    mark = " (opt-in)";
  } else if (!attribute.opt_in_values.empty()) {
    mark = fmt::format(" (opt-in from {} on)", attribute.opt_in_values.front());
  }
  return {attribute.name, values, attribute.meaning + mark};
}

template <class Item>
void print_table(const char* title, const std::vector<Item>& items, Row (*row_of)(const Item&)) {
  if (items.empty()) return;
  // One long list of choices should not push every meaning off the screen.
  constexpr size_t kWidestColumn = 36;
  std::vector<size_t> widths(row_of(items[0]).size());
  for (const Item& item : items) {
    const Row row = row_of(item);
    for (size_t i = 0; i + 1 < row.size(); ++i) {
      if (row[i].size() <= kWidestColumn) widths[i] = std::max(widths[i], row[i].size());
    }
  }
  fmt::print("\n{}:\n", title);
  for (const Item& item : items) {
    const Row row = row_of(item);
    for (size_t i = 0; i < row.size(); ++i) fmt::print("  {:{}}", row[i], widths[i]);
    fmt::print("\n");
  }
}

/// A case with small generated sizes and no empty tensor, whose other fields have their defaults
/// where the contract allows.
Case example_of(const std::string& op) {
  constexpr Index kBudget = 1024;
  constexpr Index kTries = 1000;
  const auto is_telling = [](const Case& c) {
    const Problem problem(c);
    const auto has_several = [](const Answer& answer) {
      return answer.value.size() > 1 && !(answer.is_unspecified && answer.is_unspecified(0));
    };
    const auto is_empty = [](const auto& input) { return input.second.size() == 0; };
    return std::ranges::any_of(problem.answers(), has_several) &&
           std::ranges::none_of(problem.call().inputs, is_empty);
  };
  for (Index i = 0; i < kTries; ++i) {
    Case example = case_space(op).draw(0, i, {kBudget});
    if (!is_telling(example)) continue;
    const std::vector<Attribute> fields = fields_of(op);
    for (const Attribute& field : std::span(fields).subspan(find_family(op).shape.size())) {
      try {
        const Case plainer = example.with({{field.name, field.fallback}});
        if (is_telling(plainer)) example = plainer;
      } catch (const InputError&) {
        continue;  // this field depends on another
      }
    }
    return example;
  }
  return {op, {}};
}

/// How lists are spelt, and the example again with many members, if the op has any.
void explain_lists(const Case& example) {
  std::vector<std::string> names;
  Settings many;
  for (const Attribute& field : fields_of(example.op())) {
    if (field.type != Attribute::Type::list) continue;
    names.push_back(field.name);
    many[field.name] = fmt::format("{}x40", std::ranges::max(example.list(field.name)));
  }
  if (names.empty()) return;
  fmt::print(
      "\nLists ({}) have an entry for each member, such as a group, a segment or a table:\n"
      "  8/0/5    three members\n"
      "  128x40   40 members, each with 128; 7/128x40 has one more in front\n",
      join(names, ", "));
  if (names.size() > 1) fmt::print("  128      beside a longer list, the same for every member\n");
  if (const Case larger = example.with(many); is_valid(larger))
    fmt::print("So this case has 40 members:\n  {}\n", larger.text());
}

/// Only the implementation's own process has the signature.
ExitStatus describe_own(const DescribeOptions& options) {
  constexpr Index kBudget = 1024;
  require(!options.as_json, "--json is for built-in ops; in Python, use kcts.describe");
  options.own.learn();
  const std::vector<Attribute>& fields = fields_of(options.op);
  fmt::print("{}: an op of {}\n", options.op, options.own.implementation);
  print_table("Fields of a case (the default comes first)", fields, attribute_row);
  fmt::print("\nA case for `kcts replay`:\n{}\n",
             case_space(options.op).draw(0, 0, {kBudget}).text());
  return kConforms;
}

ExitStatus describe(const DescribeOptions& options) {
  if (!options.own.implementation.empty() && registry<Op>().find(options.op) == nullptr)
    return describe_own(options);
  const Op& op = find_op(options.op);
  if (options.as_json) {
    fmt::print("{}\n", description_of(op.name));
    return kConforms;
  }
  fmt::print("{}: {}\n", op.name, op.summary);
  print_table("Inputs", op.inputs, operand_row);
  print_table("Outputs", op.outputs, operand_row);
  print_table("Attributes (the default comes first)", op.attributes, attribute_row);
  std::vector<Attribute> fields = fields_of(op.name);
  std::erase_if(fields, [&](const Attribute& field) {
    return std::ranges::count(op.attributes, field.name, &Attribute::name) > 0;
  });
  print_table("Other fields of a case (the default comes first)", fields, attribute_row);
  const Case example = example_of(op.name);
  explain_lists(example);
  fmt::print("\nA case for `kcts replay`, whose other fields have their defaults:\n{}\n",
             example.text());
  return kConforms;
}

}  // namespace

Command describe_command() {
  return make_command("describe", "Show an op's operands, attributes and case fields", describe);
}

}  // namespace kcts
