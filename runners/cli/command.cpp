#include "runners/cli/command.hpp"

#include <cmath>

#include "support/error.hpp"
#include "support/quantities.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

double seconds_in(const std::string& text, const std::string& name, double least) {
  constexpr double kMost = 1e8;
  const double seconds = parse_seconds(text, name);
  require(seconds >= least && seconds <= kMost, "{} must be from {:g} to {:.0f} seconds, not {}",
          name, least, kMost, excerpt(text));
  return seconds;
}

}  // namespace

Option& OptionList::add(const std::string& name, const std::string& type, Option::Reader read,
                        const std::string& help) {
  return options_.emplace_back(Option{name, type, std::move(read), help});
}

Option& OptionList::flag(const std::string& name, bool& is_set, const std::string& help) {
  const auto read = [&is_set](const std::string&) { is_set = true; };
  Option& option = add(name, "", read, help);
  option.takes = Option::Takes::nothing;
  return option;
}

Option& OptionList::text(const std::string& name, std::string& value, const std::string& help) {
  const auto read = [&value](const std::string& text) { value = text; };
  return add(name, "TEXT", read, help);
}

Option& OptionList::texts(const std::string& name, std::vector<std::string>& values,
                          const std::string& help) {
  const auto read = [&values](const std::string& text) { values.push_back(text); };
  Option& option =
      add(name, "TEXT", read, name.starts_with('-') ? help + "; may be repeated" : help);
  option.takes = Option::Takes::many;
  return option;
}

Option& OptionList::count(const std::string& name, int64_t& number, int64_t most,
                          const std::string& help) {
  const auto read = [=, &number](const std::string& text) {
    number = parse_integer(trim(text), name);
    require(number >= 1 && number <= most, "{} must be from 1 to {}, not {}", name, most, number);
  };
  return add(name, "N", read, help);
}

Option& OptionList::time(const std::string& name, std::optional<double>& seconds, double least,
                         const std::string& help) {
  const auto read = [=, &seconds](const std::string& text) {
    seconds = seconds_in(text, name, least);
  };
  return add(name, "TIME", read, help);
}

Option& OptionList::time(const std::string& name, int64_t& seconds, double least,
                         const std::string& help) {
  const auto read = [=, &seconds](const std::string& text) {
    seconds = static_cast<int64_t>(std::ceil(seconds_in(text, name, least)));
  };
  return add(name, "TIME", read, help);
}

}  // namespace kcts
