#include "runners/engine/tensors/stated_settings.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace kcts {
namespace {

constexpr const char* kUser = "the arguments";

std::vector<std::string> inline_inputs(const Signature& signature) {
  std::vector<std::string> names;
  for (const Operand& input : signature.inputs) {
    if (input.is_inline) names.push_back(input.name);
  }
  return names;
}

std::vector<Index> integers_of(const Tensor& tensor) {
  std::vector<Index> values(tensor.size());
  for (Index i = 0; i < tensor.size(); ++i) values[i] = tensor.integer(i);
  return values;
}

}  // namespace

StatedSettings::StatedSettings(const Op& op, const Settings& words) : op_(op) {
  for (const auto& [name, value] : words) add(name, value, kUser);
}

const Attribute* StatedSettings::attribute_named(const std::string& name) const {
  const auto found = std::ranges::find(op_.attributes, name, &Attribute::name);
  return found == op_.attributes.end() ? nullptr : &*found;
}

void StatedSettings::add(const std::string& name, std::string value, const std::string& source) {
  if (const Attribute* attribute = attribute_named(name)) {
    value = attribute->canonical(value);
  } else if (std::ranges::count(inline_inputs(op_), name) > 0) {
    std::ranges::replace(value, ',', '/');
    value = list_text(parse_list(value, name));
  } else {
    std::vector<std::string> known = inline_inputs(op_);
    for (const Attribute& other : op_.attributes) known.push_back(other.name);
    refuse_unknown("attribute", name, known);
  }
  const Statement& first = statements_.try_emplace(name, Statement{value, source}).first->second;
  require(first.value == value, "{}={}, from {}, conflicts with {}={}, from {}", name,
          excerpt(value), source, name, excerpt(first.value), first.source);
}

void StatedSettings::add_dump(const TensorFile& file, bool holds_inputs) {
  const Case c = Case::parse(file.metadata.at("case"));
  if (c.op() != op_.name) {
    // One op's outputs may be another's inputs.
    const auto is_dumped = [&](const Operand& input) {
      return !input.names_in(file.tensors).empty();
    };
    require(holds_inputs && std::ranges::none_of(find_op(c.op()).inputs, is_dumped),
            "it is a dump of {}, which conflicts with the op {}", c.op(), op_.name);
    return;
  }
  if (!case_) case_ = Statement{c.text(), file.path};
  require(case_->value == c.text(), "it is a dump of {}, which conflicts with {}, a dump of {}",
          excerpt(c.text()), case_->source, excerpt(case_->value));
  for (const Attribute& attribute : op_.attributes)
    add(attribute.name, c.word(attribute.name), "the case in " + file.path);
}

void StatedSettings::add_metadata(const TensorFile& file, bool holds_inputs) {
  const auto entry = [&](const char* key) {
    return file.metadata.contains(key) ? file.metadata.at(key) : "";
  };
  // Other programs may use the same keys in their own ways.
  if (file.is_from_kcts() ? !entry("case").empty() : matches_glob("*:v1:*", entry("case")))
    add_dump(file, holds_inputs);
  if (!file.is_from_kcts() || entry("op").empty()) return;
  if (entry("op") != op_.name) {
    require(holds_inputs, "it holds outputs of {}, which conflicts with the op {}",
            excerpt(entry("op")), op_.name);
    return;
  }
  std::vector<std::string> words = split(entry("attributes"), ' ');
  std::erase(words, "");
  for (const auto& [name, value] : parse_settings(words))
    add(name, value, "the metadata of " + file.path);
}

void StatedSettings::add_output_types(const Tensors& outputs) {
  for (const Operand& declared : op_.outputs) {
    const std::string& output = declared.name;
    const std::string& name = declared.types.same_as;
    const Attribute* attribute = attribute_named(name);
    if (attribute == nullptr || statements_.contains(name) || !outputs.contains(output)) continue;
    DTypes types;
    for (const std::string& choice : attribute->choices) types.push_back(parse_dtype(choice));
    const auto as_bytes = std::ranges::find_first_of(types, std::array{DType::e2m1, DType::e8m0});
    const DType of_bytes = as_bytes == types.end() ? DType::u8 : *as_bytes;
    if (as_bytes != types.end()) types.push_back(DType::u8);
    require_type(outputs.at(output), output, types);
    const DType type = outputs.at(output).dtype();
    add(name, std::string(name_of(type == DType::u8 ? of_bytes : type)),
        fmt::format("the type of '{}'", output));
  }
}

Settings StatedSettings::all() const {
  Settings settings;
  for (const auto& [name, statement] : statements_) settings[name] = statement.value;
  return settings;
}

Attributes StatedSettings::attributes(bool judges_outputs) const {
  Settings settings = all();
  std::erase_if(settings, [&](const auto& entry) { return !attribute_named(entry.first); });
  for (const Attribute& attribute : op_.attributes) {
    if (judges_outputs && !attribute.when_checking.empty() && !settings.contains("preset"))
      settings.emplace(attribute.name, attribute.when_checking);
  }
  Attributes attributes(op_.attributes, settings);
  for (const auto& [name, value] : attributes.all()) {
    const auto stated = statements_.find(name);
    if (stated == statements_.end() || stated->second.source != kUser) continue;
    require(stated->second.value == value,
            "{}={} is the default, in whose place preset={} puts {}. Leave one of them out", name,
            stated->second.value, settings.contains("preset") ? settings.at("preset") : "default",
            value);
  }
  return attributes;
}

void StatedSettings::add_inline_inputs(Tensors& inputs) const {
  for (const std::string& name : inline_inputs(op_)) {
    if (!statements_.contains(name)) continue;
    const Statement& statement = statements_.at(name);
    const std::vector<Index> values = parse_list(statement.value, name);
    inputs.emplace(name, Tensor::of_integers(DType::i64, values));
    const Tensor& held = inputs.at(name);
    require_type(held, name, kIndexTypes);
    require(held.size() == std::ssize(values) && integers_of(held) == values,
            "the tensor '{}' conflicts with {}={}, from {}", name, name, excerpt(statement.value),
            statement.source);
  }
}

Settings StatedSettings::metadata() const {
  std::vector<std::string> words;
  for (const auto& [name, statement] : statements_) words.push_back(name + "=" + statement.value);
  return {{"op", op_.name}, {"attributes", join(words, " ")}};
}

std::string StatedSettings::notes() const {
  std::map<std::string, std::vector<std::string>> by_source;
  for (const auto& [name, statement] : statements_) {
    const Attribute* attribute = attribute_named(name);
    if (statement.source != kUser &&
        (attribute == nullptr || statement.value != attribute->fallback))
      by_source[statement.source].push_back(name + "=" + excerpt(statement.value));
  }
  std::string text;
  for (const auto& [source, words] : by_source)
    text += fmt::format("  with {}, from {}\n", join(words, " "), source);
  return text;
}

}  // namespace kcts
