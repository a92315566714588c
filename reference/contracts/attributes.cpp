#include "reference/contracts/attributes.hpp"

#include <algorithm>
#include <cmath>

#include "reference/tensors/tensor.hpp"
#include "support/registry.hpp"
#include "support/text.hpp"

namespace kcts {

namespace {

int64_t parse_count(std::string_view text, const std::string& name) {
  const int64_t number = parse_integer(text, name);
  require(number >= 0, "{} must not be negative, but is {}", name, number);
  require(number <= kMostElements, "{} = {} is past the limit of 2^40", name, number);
  return number;
}

/// The word for a boolean as Python prints it, or for a type as PyTorch and NumPy name it.
std::string_view own_word(std::string_view word) {
  static const std::map<std::string_view, std::string_view> kWords = {
      {"True", "true"},     {"False", "false"},        {"float32", "f32"},
      {"fp32", "f32"},      {"float16", "f16"},        {"fp16", "f16"},
      {"bfloat16", "bf16"}, {"int32", "i32"},          {"int64", "i64"},
      {"uint8", "u8"},      {"float4_e2m1fn", "e2m1"}, {"float4_e2m1fn_x2", "e2m1"}};
  for (const std::string_view prefix : {"torch.", "float8_"}) {
    if (word.starts_with(prefix)) word.remove_prefix(prefix.size());
  }
  return kWords.contains(word) ? kWords.at(word) : word;
}

}  // namespace

std::vector<int64_t> parse_list(const std::string& text, const std::string& name) {
  constexpr int64_t kLongest = 1 << 20;
  std::vector<int64_t> values;
  for (const std::string& part : split(text, '/')) {
    const size_t times = part.find('x');
    const int64_t count =
        times == std::string::npos ? 1 : parse_count(part.substr(times + 1), name);
    require(count > 0 && std::ssize(values) + count <= kLongest,
            "{} must have from 1 to 2^20 entries", name);
    values.insert(values.end(), count, parse_count(part.substr(0, times), name));
  }
  return values;
}

std::string list_text(const std::vector<int64_t>& values) {
  std::vector<std::string> parts;
  for (auto run = values.begin(); run != values.end();) {
    const auto end = std::find_if(run, values.end(), [&](int64_t value) { return value != *run; });
    const int64_t count = end - run < 3 ? 1 : end - run;
    parts.push_back(count == 1 ? std::to_string(*run) : fmt::format("{}x{}", *run, count));
    run += count;
  }
  return join(parts, "/");
}

Attribute Attribute::choice(std::string name, const std::vector<std::string>& choices,
                            std::string meaning) {
  return {std::move(name), Type::choice, choices.front(), std::move(meaning), choices};
}

Attribute Attribute::flag(std::string name, std::string meaning) {
  return choice(std::move(name), {"false", "true"}, std::move(meaning));
}

Attribute Attribute::dtype(std::string name, const DTypes& choices, std::string meaning) {
  return choice(std::move(name), names_of(choices), std::move(meaning));
}

Attribute Attribute::integer(std::string name, std::string fallback, std::string meaning) {
  return {std::move(name), Type::integer, std::move(fallback), std::move(meaning)};
}

Attribute Attribute::real(std::string name, std::string fallback, std::string meaning) {
  return {std::move(name), Type::real, std::move(fallback), std::move(meaning)};
}

Attribute Attribute::list(std::string name, std::string fallback, std::string meaning) {
  return {std::move(name), Type::list, std::move(fallback), std::move(meaning)};
}

Attribute Attribute::with_sign() const {
  Attribute changed = *this;
  changed.is_signed = true;
  return changed;
}

Attribute Attribute::required() const {
  Attribute changed = *this;
  changed.fallback.clear();
  return changed;
}

Attribute Attribute::opt_in(std::vector<std::string> samples) const {
  Attribute changed = *this;
  changed.is_opt_in = true;
  changed.opt_in_values = std::move(samples);
  if (!choices.empty()) changed.opt_in_values = choices;
  for (std::string& value : changed.opt_in_values) value = canonical(value);
  std::erase(changed.opt_in_values, fallback);
  return changed;
}

Attribute Attribute::gaining(const std::vector<std::string>& more) const {
  Attribute changed = *this;
  changed.choices.insert(changed.choices.end(), more.begin(), more.end());
  changed.opt_in_values = more;
  return changed;
}

bool Attribute::needs_opt_in(const std::string& value) const {
  return is_opt_in ? value != fallback : std::ranges::count(opt_in_values, value) > 0;
}

std::string Attribute::canonical(const std::string& value) const {
  if (type == Type::choice) {
    if (std::count(choices.begin(), choices.end(), value) > 0) return value;
    std::string word(own_word(value));
    if (std::count(choices.begin(), choices.end(), word) == 0) {
      refuse_unknown("value of " + name, value, choices);
    }
    return word;
  }
  if (type == Type::integer)
    return std::to_string(is_signed ? parse_integer(value, name) : parse_count(value, name));
  if (type == Type::list) return list_text(parse_list(value, name));
  const double number = parse_real(value, name);
  require(is_signed || (std::isfinite(number) && !std::signbit(number)),
          "{} must be finite and not negative, but is {}", name, value);
  return fmt::format("{}", number);
}

Settings parse_settings(const std::vector<std::string>& words) {
  Settings settings;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    require(equals != std::string::npos && equals > 0, "expected key=value, not '{}'",
            excerpt(word));
    const std::string key = word.substr(0, equals);
    const bool fresh = settings.emplace(key, word.substr(equals + 1)).second;
    require(fresh, "'{}' is given twice", excerpt(key));
  }
  return settings;
}

Attributes Attributes::as_stated(const std::vector<Attribute>& known, const Settings& given) {
  Attributes all;
  for (const Attribute& attribute : known) all.values_[attribute.name] = attribute.fallback;
  for (const auto& setting : given) find_named(all.values_, setting.first, "attribute");
  for (const Attribute& attribute : known) {
    std::string& value = all.values_[attribute.name];
    if (given.contains(attribute.name)) value = attribute.canonical(given.at(attribute.name));
    if (value.empty()) {
      refuse("the attribute {} is missing: give {}={}", attribute.name, attribute.name,
             attribute.choices.empty() ? "NUMBER" : join(attribute.choices, "|"));
    }
  }
  return all;
}

Attributes::Attributes(const std::vector<Attribute>& known, const Settings& given)
    : Attributes(as_stated(known, given)) {
  const auto preset = std::ranges::find_if(known, [](auto& one) { return one.implies != nullptr; });
  if (preset == known.end()) return;
  stated_ = values_;
  const Settings implied = preset->implies(stated_);
  for (const Attribute& attribute : known) {
    if (implied.contains(attribute.name) && stated_.at(attribute.name) == attribute.fallback)
      values_[attribute.name] = attribute.canonical(implied.at(attribute.name));
  }
}

int64_t Attributes::integer(const std::string& name) const {
  return parse_integer(word(name), name);
}

double Attributes::real(const std::string& name) const { return parse_real(word(name), name); }

}  // namespace kcts
