#include "reference/contracts/size_formula.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

/// Above every size, and low enough for sums not to overflow.
constexpr Index kTooLarge = Index{1} << 56;

bool is_number(const std::string& word) { return std::isdigit(word.front()) != 0; }

bool is_word(const std::string& word) {
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !word.empty() && std::ranges::all_of(word, is_letter);
}

Index saturating_product(Index a, Index b) {
  return a != 0 && b > kTooLarge / a ? kTooLarge : a * b;
}

/// Splits at the separators that stand outside all parentheses.
std::vector<std::string> split_outside(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  int depth = 0;
  for (const char c : text) {
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    if (c == separator && depth == 0) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

/// A formula in parentheses, which may end by taking a number off: `(M*K+1)` or `(B-1)`.
struct Inner {
  explicit Inner(std::string_view text)
      : parts(split_outside(text.substr(1, text.size() - 2), '-')), formula(parts.front()) {
    require(parts.size() <= 2, "'{}' subtracts twice", excerpt(text));
    if (parts.size() == 2) less = parse_integer(std::string(trim(parts.back())), "a size");
  }

  static bool is(std::string_view text) { return text.starts_with('(') && text.ends_with(')'); }

  std::vector<std::string> parts;
  SizeFormula formula;
  Index less = 0;
};

}  // namespace

SizeFormula::SizeFormula(std::string_view text) {
  const auto word = [&](std::string_view part) {
    std::string trimmed(trim(part));
    if (Inner::is(trimmed)) {
      names_.merge(Inner(trimmed).formula.names_);
      return trimmed;
    }
    require(is_word(trimmed) || trimmed == "...", "'{}' is not a size, such as 17*ceil(C/32)+1",
            excerpt(text));
    if (!is_number(trimmed)) names_.insert(trimmed);
    return trimmed;
  };
  for (const std::string& term : split_outside(text, '+')) {
    Product& product = terms_.emplace_back();
    for (const std::string& part : split_outside(term, '*')) {
      const std::string_view factor = trim(part);
      const size_t slash = factor.rfind('/');
      if (factor.starts_with("ceil(") && factor.ends_with(')') && slash != std::string::npos) {
        product.push_back({word(factor.substr(5, slash - 5)),
                           word(factor.substr(slash + 1, factor.size() - slash - 2))});
      } else {
        product.push_back({word(factor)});
      }
    }
  }
}

std::optional<Index> SizeFormula::value(const NamedSizes& sizes) const {
  if (!std::ranges::all_of(names_, [&](const std::string& name) { return sizes.contains(name); }))
    return std::nullopt;
  const auto number = [&](const std::string& word) {
    if (Inner::is(word)) {
      const Inner inner(word);
      return std::max<Index>(inner.formula.value(sizes).value_or(0) - inner.less, 0);
    }
    return is_number(word) ? parse_integer(word, "a size") : element_count(sizes.at(word).value);
  };
  Index sum = 0;
  for (const Product& term : terms_) {
    Index product = 1;
    for (const Factor& factor : term) {
      const Index divisor = number(factor.divisor);
      require(divisor > 0, "{} must be above 0", factor.divisor);
      product = saturating_product(product, ceil_div(number(factor.dividend), divisor));
    }
    sum += product;
  }
  return sum;
}

bool SizeFormula::solve(Index size, const std::string& source, NamedSizes& sizes) const {
  const auto open =
      std::ranges::find_if(names_, [&](const std::string& name) { return !sizes.contains(name); });
  if (open == names_.end()) return value(sizes) == size;
  Index& guess = sizes.emplace(*open, NamedSize{{size}, source}).first->second.value.front();
  if (terms_.size() == 1 && terms_[0].size() == 1 && terms_[0][0].divisor == "1" &&
      !Inner::is(terms_[0][0].dividend)) {
    return true;
  }
  // A formula never falls as a name rises.
  Index low = 0;
  for (Index high = kMostElements; low < high;) {
    guess = (low + high) / 2;
    value(sizes) < size ? low = guess + 1 : high = guess;
  }
  guess = low;
  return value(sizes) == size;
}

}  // namespace kcts
