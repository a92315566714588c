#include "runners/engine/description.hpp"

#include <nlohmann/json.hpp>

#include "cases/families/case_space.hpp"

namespace kcts {

using OrderedJson = nlohmann::ordered_json;

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the macro's
NLOHMANN_JSON_SERIALIZE_ENUM(Attribute::Type, {{Attribute::Type::choice, "choice"},
                                               {Attribute::Type::integer, "integer"},
                                               {Attribute::Type::real, "real"},
                                               {Attribute::Type::list, "list"}})

namespace {

OrderedJson null_if_empty(const std::string& text) {
  return text.empty() ? OrderedJson() : OrderedJson(text);
}

OrderedJson json_of(const Operand& operand) {
  return {{"name", operand.name},
          {"shape", operand.shape.text()},
          {"types", names_of(operand.types.any_of)},
          {"same_type_as", null_if_empty(operand.types.same_as)},
          {"list", operand.is_list},
          {"optional", operand.is_optional},
          {"inline", operand.is_inline},
          {"meaning", operand.meaning}};
}

OrderedJson json_of(const Attribute& attribute) {
  return {{"name", attribute.name},
          {"type", attribute.type},
          {"default", null_if_empty(attribute.fallback)},
          {"choices", attribute.choices},
          {"signed", attribute.is_signed},
          {"opt_in", attribute.is_opt_in},
          {"opt_in_values", attribute.opt_in_values},
          {"meaning", attribute.meaning}};
}

template <class Item>
OrderedJson json_of(const std::vector<Item>& items) {
  OrderedJson array = OrderedJson::array();
  for (const Item& item : items) array.push_back(json_of(item));
  return array;
}

}  // namespace

std::string description_of(const std::string& op) {
  const Signature& signature = find_op(op);
  OrderedJson fields = json_of(fields_of(op));
  for (size_t i = 0; i < fields.size(); ++i) {
    fields[i]["size"] = i < case_space(op).size_count;
    fields[i]["sets_rank"] = fields_of(op)[i].sets_rank;
    fields[i]["multiple"] = fields_of(op)[i].multiple;
    fields[i]["least"] = fields_of(op)[i].least;
  }
  return OrderedJson{{"name", signature.name},
                     {"summary", signature.summary},
                     {"inputs", json_of(signature.inputs)},
                     {"outputs", json_of(signature.outputs)},
                     {"attributes", json_of(signature.attributes)},
                     {"fields", fields}}
      .dump();
}

CaseSpace described_fields(const std::string& description) {
  const OrderedJson json = OrderedJson::parse(description);
  CaseSpace space{};
  space.name = json.at("name");
  for (const OrderedJson& field : json.at("fields")) {
    const OrderedJson& fallback = field.at("default");
    space.fields.push_back({.name = field.at("name"),
                            .type = field.at("type"),
                            .fallback = fallback.is_null() ? "" : fallback.get<std::string>(),
                            .meaning = field.at("meaning"),
                            .choices = field.at("choices"),
                            .is_signed = field.at("signed"),
                            .is_opt_in = field.at("opt_in"),
                            .sets_rank = field.at("sets_rank"),
                            .opt_in_values = field.at("opt_in_values"),
                            .multiple = field.at("multiple"),
                            .least = field.at("least")});
    if (field.at("size").get<bool>()) ++space.size_count;
  }
  return space;
}

}  // namespace kcts
