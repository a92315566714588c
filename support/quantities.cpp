#include "support/quantities.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

constexpr double kMinute = 60;
constexpr double kHour = 60 * kMinute;
constexpr double kDay = 24 * kHour;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

struct Amount {
  double number;
  std::string unit;  // in lower case
};

/// Takes a number that has no sign, and the word after it, from the front of `text`.
std::optional<Amount> take_amount(std::string_view& text) {
  text = trim(text);
  if (text.empty() || (!is_digit(text[0]) && text[0] != '.')) return std::nullopt;
  Amount amount{};
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), amount.number);
  if (error != std::errc()) return std::nullopt;
  text = trim(text.substr(stop - text.begin()));
  for (; !text.empty() && !is_digit(text[0]) && text[0] != ' '; text.remove_prefix(1))
    amount.unit += static_cast<char>(std::tolower(static_cast<unsigned char>(text[0])));
  return amount;
}

std::optional<double> seconds_in(const std::string& unit) {
  const std::vector<std::pair<double, const char*>> units = {{1e-3, "ms msec"},
                                                             {1, "s sec secs second seconds"},
                                                             {kMinute, "m min mins minute minutes"},
                                                             {kHour, "h hr hrs hour hours"},
                                                             {kDay, "d day days"}};
  for (const auto& [seconds, names] : units) {
    if (std::ranges::count(split(names, ' '), unit) != 0) return seconds;
  }
  return std::nullopt;
}

/// Units come largest first, and a number with none stands alone.
std::optional<double> seconds_with_units(std::string_view text) {
  double total = 0;
  double last = HUGE_VAL;
  do {
    const std::optional<Amount> amount = take_amount(text);
    if (!amount) return std::nullopt;
    if (amount->unit.empty() && last == HUGE_VAL && text.empty()) return amount->number;
    const std::optional<double> unit = seconds_in(amount->unit);
    if (!unit || *unit >= last) return std::nullopt;
    total += amount->number * *unit;
    last = *unit;
  } while (!text.empty());
  return total;
}

std::optional<double> seconds_on_clock(std::string_view text) {
  const size_t dash = text.find('-');
  const bool has_days = dash != std::string_view::npos;
  std::vector<std::string> fields = split(has_days ? text.substr(dash + 1) : text, ':');
  if (fields.size() > 3 || (!has_days && fields.size() < 2)) return std::nullopt;
  if (has_days) fields.emplace(fields.begin(), text.substr(0, dash));
  const std::vector<double> units = {kDay, kHour, kMinute, 1};
  size_t place = has_days ? 0 : units.size() - fields.size();
  double total = 0;
  for (const std::string& field : fields) {
    if (field.empty() || !std::ranges::all_of(field, is_digit)) return std::nullopt;
    total += std::strtod(field.c_str(), nullptr) * units[place++];
  }
  return total;
}

std::optional<double> bytes_in(std::string_view text) {
  const std::optional<Amount> amount = take_amount(text);
  if (!amount || !text.empty()) return std::nullopt;
  const std::string& unit = amount->unit;
  if (unit.empty() || unit == "b") return amount->number;
  const size_t power = std::string_view("kmgtpe").find(unit[0]);
  const std::vector<std::string> endings = {"", "b", "i", "ib"};
  if (power == std::string_view::npos || std::ranges::count(endings, unit.substr(1)) == 0)
    return std::nullopt;
  return std::ldexp(amount->number, 10 * static_cast<int>(power + 1));
}

}  // namespace

double parse_seconds(std::string_view text, std::string_view what) {
  if (const auto seconds = seconds_with_units(text)) return *seconds;
  if (const auto seconds = seconds_on_clock(trim(text))) return *seconds;
  refuse("{} must be a time, such as 90, 30s, 1h30m or 00:10:00, not '{}'", what, excerpt(text));
}

int64_t parse_bytes(std::string_view text, std::string_view what) {
  const std::optional<double> bytes = bytes_in(text);
  if (!bytes || *bytes < 1)
    refuse("{} must be a size of a byte or more, such as 512MiB or 1.5G, not '{}'", what,
           excerpt(text));
  require(*bytes < 0x1p63, "{}: {} is out of range", what, excerpt(text));
  return static_cast<int64_t>(*bytes);
}

double parse_share(std::string_view text, std::string_view what) {
  std::string_view rest = text;
  const std::optional<Amount> amount = take_amount(rest);
  if (amount && rest.empty() && (amount->unit.empty() || amount->unit == "%")) {
    const double share = amount->number / (amount->unit.empty() ? 1 : 100);
    if (share <= 1) return share;
  }
  refuse("{} must be from 0 to 1, or from 0% to 100%, not '{}'", what, excerpt(text));
}

}  // namespace kcts
