#include "cases/tensors/kept.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts {

Kept Kept::between(Index size, Index first, Index end) {
  Kept kept(size);
  kept.add(first, end);
  return kept;
}

Kept Kept::parse(const std::string& text, Index size) {
  Kept kept(size);
  if (text.empty()) return kept;
  Index least = 0;
  for (const std::string& run : split(text.substr(1), '+')) {
    const std::vector<std::string> ends = split(run, '-');
    const Index first = parse_integer(ends.front(), "a position in cuts");
    const Index last = parse_integer(ends.back(), "a position in cuts");
    require(ends.size() <= 2 && least <= first && first <= last && last < size,
            "the cut '{}' must rise, and stay below {}", excerpt(text), size);
    kept.add(first, least = last + 1);
  }
  return kept;
}

std::string Kept::text() const {
  std::string text;
  for (const auto [first, end] : runs_)
    text += first + 1 == end ? fmt::format("+{}", first) : fmt::format("+{}-{}", first, end - 1);
  return text;
}

void Kept::add(Index first, Index end) {
  first = std::max(first, runs_.empty() ? 0 : runs_.back().end);
  end = std::min(end, size_);
  if (first >= end) return;
  if (runs_.empty() || runs_.back().end < first) {
    runs_.push_back({first, first});
    before_.push_back(count());
  }
  runs_.back().end = end;
  before_.back() += end - first;
}

void Kept::add_product(const Kept& outer, const Kept& inner, Index start) {
  const Index width = inner.size();
  for (const auto [first, end] : outer.runs_) {
    if (inner.is_whole()) {
      add(start + first * width, start + end * width);
      continue;
    }
    for (Index row = first; row < end; ++row) {
      for (const Run run : inner.runs_)
        add(start + row * width + run.first, start + row * width + run.end);
    }
  }
}

size_t Kept::run_from(Index position) const {
  return std::ranges::upper_bound(runs_, position, {}, &Run::end) - runs_.begin();
}

Index Kept::rank(Index position) const {
  if (position >= size_) return count() + (position - size_);
  const size_t run = run_from(position);
  return before_[run] + (run < runs_.size() ? std::max<Index>(position - runs_[run].first, 0) : 0);
}

Index Kept::at(Index rank) const {
  const size_t run = std::ranges::upper_bound(before_, rank) - before_.begin() - 1;
  return runs_.at(run).first + rank - before_[run];
}

Kept Kept::part(Index first, Index end) const {
  Kept kept(end - first);
  for (size_t i = run_from(first); i < runs_.size() && runs_[i].first < end; ++i)
    kept.add(runs_[i].first - first, runs_[i].end - first);
  return kept;
}

Kept Kept::inverse() const {
  Kept others(size_);
  Index from = 0;
  for (const auto [first, end] : runs_) {
    others.add(from, first);
    from = end;
  }
  others.add(from, size_);
  return others;
}

Kept Kept::common(const Kept& other) const {
  Kept both(size_);
  for (const auto [first, end] : runs_) {
    for (const Kept within = other.part(first, end); const Run run : within.runs_)
      both.add(first + run.first, first + run.end);
  }
  return both;
}

Kept Kept::then(const Kept& next) const {
  Kept left(size_);
  for (const auto [first, end] : next.runs_) {
    const Index from = at(first);
    for (const Kept within = part(from, at(end - 1) + 1); const Run run : within.runs_)
      left.add(from + run.first, from + run.end);
  }
  return left;
}

}  // namespace kcts
