#include "tolerances/traces/numbers.hpp"

#include <algorithm>
#include <numeric>

#include "reference/numbers/vectorised.hpp"

namespace kcts::traces {
namespace {

std::vector<std::unique_ptr<Block>>& spare_blocks() {
  thread_local std::vector<std::unique_ptr<Block>> spare;
  return spare;
}

}  // namespace

Number Choices::one_of(double value, std::vector<double> members) {
  std::sort(members.begin(), members.end());
  members.erase(std::unique(members.begin(), members.end()), members.end());
  if (members.size() == 1) return Number::exact(members.front());
  Number number{value, members.front(), members.back(), kOpen};
  if (number.width() + 1 == static_cast<double>(members.size())) return number;
  const std::scoped_lock lock(mutex_);
  sets_.push_back(std::move(members));
  number.flags |= sets_.size() << kSetShift;
  return number;
}

const std::vector<double>& Choices::set_of(const Number& number) const {
  const std::scoped_lock lock(mutex_);
  return sets_[(number.flags >> kSetShift) - 1];
}

std::optional<std::vector<double>> Choices::members_of(const Number& number, double most) const {
  if (number.flags >> kSetShift != 0) return set_of(number);
  if ((number.flags & kMayBeNan) != 0 || !(number.high - number.low < most)) return std::nullopt;
  std::vector<double> all(static_cast<size_t>(number.width()) + 1);
  std::iota(all.begin(), all.end(), number.low);
  return all;
}

bool Choices::holds(const Number& number, double value) const {
  if (number.flags >> kSetShift == 0) return number.range().holds(value);
  return std::ranges::binary_search(set_of(number), value);
}

void Lanes::fill(Index count, const Number& number) const {
  vectorised([=, to = *this] {
    const auto repeat = [count](auto* first, auto member) {
      const Index own = count;
#pragma omp simd
      for (Index i = 0; i < own; ++i) first[i] = member;
    };
    repeat(to.value, number.value);
    repeat(to.low, number.low);
    repeat(to.high, number.high);
    repeat(to.flags, number.flags);
  });
}

void Lanes::copy_from(const Lanes& other, Index count) const {
  std::copy_n(other.value, count, value);
  std::copy_n(other.low, count, low);
  std::copy_n(other.high, count, high);
  std::copy_n(other.flags, count, flags);
}

Scratch::Scratch() : Lanes{} {
  auto& spare = spare_blocks();
  if (spare.empty()) spare.push_back(std::make_unique<Block>());
  block_ = std::move(spare.back());
  spare.pop_back();
  static_cast<Lanes&>(*this) = block_->lanes();
}

Scratch::~Scratch() { spare_blocks().push_back(std::move(block_)); }

Places::Places(std::span<const Index> elements)
    : Slice{elements.front(), std::ssize(elements),
            elements.size() > 1 ? elements[1] - elements[0] : 1} {
  bool is_even = step >= 0;
  for (Index i = 2; i < count; ++i) is_even &= elements[i] == at(i);
  if (!is_even) list = elements.data();
}

}  // namespace kcts::traces
