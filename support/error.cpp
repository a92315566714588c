#include "support/error.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

#include "support/text.hpp"

namespace kcts {
namespace {

/// Counts insertions, deletions, changes and swaps of neighbours. Case does not count.
size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    cost[i][0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      cost[i][j] = std::min(
          {cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i - 1, j) && same(i, j - 1))
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost.back().back();
}

}  // namespace

std::string suggestion(std::string_view given, const std::vector<std::string>& known) {
  if (known.empty()) return "there are none";
  constexpr size_t kMostListed = 16;
  const std::string_view word = given.substr(0, 64);
  const auto nearest = std::min_element(known.begin(), known.end(), [&](auto& a, auto& b) {
    return edit_distance(word, a) < edit_distance(word, b);
  });
  const std::string list = "known: " + join(known, ", ");
  if (known.size() > kMostListed) return fmt::format("did you mean '{}'?", *nearest);
  const bool near = 3 * edit_distance(word, *nearest) <= 2 * std::max(word.size(), nearest->size());
  return near ? fmt::format("did you mean '{}'? ({})", *nearest, list) : list;
}

void refuse_unknown(std::string_view what, std::string_view given,
                    const std::vector<std::string>& known) {
  refuse("unknown {} '{}'; {}", what, excerpt(given), suggestion(given, known));
}

}  // namespace kcts
