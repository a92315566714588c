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

/// Without what a whole family of names shares, such as `--` or `emu:`.
std::string_view own_part(std::string_view name) {
  name = name.substr(name.find(':') + 1);
  return name.substr(std::min(name.find_first_not_of('-'), name.size()));
}

/// The one name that `word` is a slip of the fingers away from, or else a part of; or null.
const std::string* meant(std::string_view word, const std::vector<std::string>& known) {
  constexpr size_t kMostSlips = 2;
  constexpr size_t kShortestPart = 4;
  std::vector<const std::string*> nearest;
  std::vector<const std::string*> holders;
  size_t least = kMostSlips;
  for (const std::string& name : known) {
    if (own_part(word).size() >= kShortestPart && name.find(own_part(word)) != std::string::npos)
      holders.push_back(&name);
    const size_t slips = edit_distance(word, name);
    if (slips > least || 3 * slips > std::max(own_part(word).size(), own_part(name).size()))
      continue;
    if (slips < least) nearest.clear();
    least = slips;
    if (nearest.empty() || *nearest.front() != name) nearest.push_back(&name);
  }
  const auto& candidates = nearest.empty() ? holders : nearest;
  return candidates.size() == 1 ? candidates.front() : nullptr;
}

}  // namespace

std::string suggestion(std::string_view given, const std::vector<std::string>& known) {
  if (known.empty()) return "there are none";
  constexpr size_t kMostBesideHint = 16;
  constexpr ptrdiff_t kMostListed = 64;
  const std::string* hint = meant(given.substr(0, 64), known);
  const auto end = known.begin() + std::min(std::ssize(known), kMostListed);
  std::string list = "known: " + join({known.begin(), end}, ", ");
  if (end != known.end()) list += fmt::format(", and {} more", known.end() - end);
  if (hint == nullptr) return list;
  return known.size() > kMostBesideHint ? fmt::format("did you mean '{}'?", *hint)
                                        : fmt::format("did you mean '{}'? ({})", *hint, list);
}

void refuse_unknown(std::string_view what, std::string_view given,
                    const std::vector<std::string>& known) {
  refuse("unknown {} '{}'; {}", what, excerpt(given), suggestion(given, known));
}

}  // namespace kcts
