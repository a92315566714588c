// `kcts describe`: an op's operands and attributes, the fields of its cases, and one such case.
#include <algorithm>

#include "cases/families/case_space.hpp"
#include "runners/cli/commands/commands.hpp"
#include "runners/engine/description.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

struct DescribeOptions {
  std::string op;
  bool as_json = false;

  void declare(OptionList& list) {
    list.text("op", op, "One of `kcts list ops`").is_required = true;
    list.flag("--json", as_json, "Print the signature and the fields as JSON");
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
  return {attribute.name, values, attribute.meaning + (is_required ? " (required)" : "")};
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

ExitStatus describe(const DescribeOptions& options) {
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
  print_table("Other fields of a case", fields, attribute_row);
  fmt::print("\nA case for `kcts replay`:\n{}\n", example_of(op.name).text());
  return kConforms;
}

}  // namespace

Command describe_command() {
  return make_command("describe", "Show an op's operands, attributes and case fields", describe);
}

}  // namespace kcts
