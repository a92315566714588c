#include "support/error.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

#include "support/text.hpp"

namespace kcts {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const bool same = std::tolower(static_cast<unsigned char>(letter)) ==
                        std::tolower(static_cast<unsigned char>(b[j - 1]));
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row.back();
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
