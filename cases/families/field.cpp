#include "cases/families/field.hpp"

#include "cases/fills/fills.hpp"
#include "cases/fills/layout.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

using Role = Field::Role;

void append(Names& names, const Names& more) {
  names.insert(names.end(), more.begin(), more.end());
}

Field about(const std::string& name, Role role, Names operands) {
  return {Attribute{name, Attribute::Type::choice, "", ""}, role,
          operands.empty() ? Names{name} : std::move(operands)};
}

const DTypes& types_of(const Operand& operand, const Signature& signature) {
  const Operand* model = signature.find(operand.types.same_as);
  return operand.types.any_of.empty() && model != nullptr ? types_of(*model, signature)
                                                          : operand.types.any_of;
}

Names layouts_for(const Field& field, const Signature& signature) {
  Names layouts = kDistinctLayouts;
  const auto may_alias = [&](const Operand& input) {
    return field.covers(input.name) && std::ranges::count(field.ordered, input.name) == 0;
  };
  if (std::ranges::any_of(signature.inputs, may_alias)) append(layouts, kAliasingLayouts);
  append(layouts, kFarLayouts);
  return layouts;
}

Names ranks_for(const Field& field, const ShapePattern& shape) {
  Names ranks = {std::to_string(field.base_rank)};
  for (size_t rank = 0; rank <= ShapePattern::kMostRank; ++rank) {
    if (shape.takes_rank(rank) && std::to_string(rank) != ranks.front())
      ranks.push_back(std::to_string(rank));
  }
  return ranks;
}

}  // namespace

Field Field::mostly(std::string value, int percent) const {
  Field changed = *this;
  changed.favourite = std::move(value);
  changed.favour = percent;
  return changed;
}

Field Field::never_drawn() const {
  Field changed = *this;
  changed.is_drawn = false;
  return changed;
}

Field Field::with_ordered(Names more) const {
  Field changed = *this;
  std::erase(changed.operands, name);  // which stood in for an empty list
  append(changed.operands, more);
  changed.ordered = std::move(more);
  return changed;
}

bool Field::covers(std::string_view operand) const {
  return std::ranges::count(operands, list_of(operand)) > 0;
}

Names Field::drawn_values() const {
  if (!is_drawn || is_opt_in || role == Role::size) return {};
  Names values = choices;
  std::erase_if(values, [&](const std::string& value) {
    return needs_opt_in(value) ||
           (role == Role::layout && std::ranges::count(kFarLayouts, value) > 0);
  });
  if (type == Type::choice) return values;
  if (!fallback.empty()) values.push_back(fallback);
  for (const std::string& sample : samples) {
    if (canonical(sample) != fallback) values.push_back(canonical(sample));
  }
  return values;
}

Field size_field(const std::string& name, const std::string& meaning, const Sizing& sizing,
                 const std::string& fallback) {
  Field field(Attribute::integer(name, fallback, meaning), Role::size);
  field.sizing = sizing;
  return field;
}

Field list_field(const std::string& name, const std::string& meaning, const Sizing& sizing) {
  Field field = size_field(name, meaning, sizing);
  field.type = Attribute::Type::list;
  return field;
}

Field count_field(const std::string& name, const std::string& fallback, const std::string& meaning,
                  Names samples) {
  return attribute_field(Attribute::integer(name, fallback, meaning), std::move(samples))
      .mostly(fallback, 70);
}

Field type_field(const std::string& name, Names operands) {
  return about(name, Role::type, std::move(operands));
}

Field layout_field(const std::string& name, Names operands) {
  // Fast paths need several dense operands at once.
  return about(name, Role::layout, std::move(operands)).mostly("dense", 30);
}

Field fill_field(const Names& fills, Names operands, const std::string& name) {
  Field field = about(name, Role::fill, std::move(operands));
  field.choices = fills;
  // Exact sums, peaks that test scales, the ends of a format, and else elements that all differ.
  const bool rounds = std::ranges::count(fills, "ties") > 0;
  for (const char* telling :
       {"integers", "peaks", rounds ? "edges" : "bits", "normal", "factors"}) {
    if (std::ranges::count(fills, telling) > 0) return field.mostly(telling, 30);
  }
  return field;
}

Field rank_field(Index base, Names sizes, Names operands, const std::string& name) {
  Field field = about(name, Role::rank, std::move(operands));
  field.base_rank = base;
  field.run_sizes = std::move(sizes);
  field.sets_rank = true;
  return field.mostly(std::to_string(base), 55);
}

Field pattern_field() {
  // This one starts with the highest index.
  return Field(Attribute::choice("pattern", kIndexPatterns, "the order and spread of the indices"))
      .mostly("reversed", 0);
}

Field completed(Field field, const Signature& signature) {
  if (field.operands.empty()) return field;
  std::erase_if(field.operands, [&](auto& name) { return signature.find(name) == nullptr; });
  require(!field.operands.empty(), "the field {} names no operand of {}", field.name,
          signature.name);
  const Operand& first = *signature.find(field.operands.front());
  const char* noun = "values";
  if (field.role == Role::type) {
    noun = "type";
    DTypes dtypes = types_of(first, signature);
    if (dtypes.size() > 1) std::erase(dtypes, DType::u8);  // only another name for a type's bytes
    if (field.choices.empty()) field.choices = names_of(dtypes);
  } else if (field.role == Role::layout) {
    noun = "layout";
    if (field.choices.empty()) field.choices = layouts_for(field, signature);
  } else if (field.role == Role::rank) {
    noun = "rank";
    field.choices = ranks_for(field, first.shape);
  }
  field.fallback = field.choices.front();
  field.meaning = fmt::format("the {} of {}", noun,
                              field.role == Role::rank ? first.name : join(field.operands, ", "));
  return field;
}

Field attribute_field(const Attribute& attribute, Names samples) {
  Field field(attribute);
  field.samples = std::move(samples);
  if (attribute.type == Attribute::Type::choice) return field;
  if (attribute.type == Attribute::Type::real) {
    // In f32 the third is subnormal, each type rounds the fourth its own way, and f16 has no 1e9.
    append(field.samples, {"3", "1e-12", "1e-40", "0.1", "1e9"});
    if (attribute.is_signed) append(field.samples, {"-0", "-2.5", "-1e39", "inf", "-inf", "nan"});
  }
  return attribute.fallback.empty() ? field : field.mostly(attribute.fallback, 60);
}

Field retyped_field(const Fields& fields, const Signature& signature) {
  Names choices = {"none"};
  // Where an input's type depends on other fields, the family says itself when it comes as bytes.
  const bool adds_bytes = std::ranges::count(fields, "as_bytes", &Field::name) == 0;
  for (const Operand& input : signature.inputs) {
    const DTypes& types = input.types.any_of;
    const auto has_own_field = [&](const Field& field) {
      return field.role == Role::type && field.operands == Names{input.name};
    };
    const bool members_may_differ = input.is_list && input.types.same_as.empty();
    if (types == kIndexTypes
            ? members_may_differ || std::ranges::none_of(fields, has_own_field)
            : adds_bytes && types.size() > 1 && std::ranges::count(types, DType::u8) > 0) {
      choices.push_back(input.name);
    }
  }
  return Field(Attribute::choice("retyped", choices,
                                 "an input that has the other integer type, or comes as bytes"))
      .mostly("none", 60);
}

Field spaced_field(const Fields& fields, const Signature& signature) {
  Names choices = {"none"};
  for (const auto* operands : {&signature.inputs, &signature.outputs}) {
    for (const Operand& operand : *operands) {
      const auto lays_out = [&](const Field& field) {
        return field.role == Role::layout && field.covers(operand.name);
      };
      if (operand.shape.text() != "[]" && std::ranges::none_of(fields, lays_out))
        choices.push_back(operand.name);
    }
  }
  return Field(Attribute::choice("spaced", choices, "an operand that has the layout in `spacing`"))
      .mostly("none", 85);
}

}  // namespace kcts
