#include "reference/contracts/any_order.hpp"

#include <algorithm>

#include "reference/contracts/any_value.hpp"

namespace kcts {
namespace {

/// Puts `members` in the order that agrees most with `observed`, from its element `first` on.
void follow(std::span<Bits> members, const Tensor& observed, Index first) {
  std::vector<Bits> sorted(members.begin(), members.end());
  std::sort(sorted.begin(), sorted.end());
  std::vector<Index> copies_used(sorted.size());  // counted at the first of equal members
  std::vector<bool> is_used(sorted.size());
  std::vector<Index> wrong_places;
  for (Index place = 0; place < std::ssize(members); ++place) {
    const Bits got = observed.bits(first + place);
    const auto [begin, end] = std::equal_range(sorted.begin(), sorted.end(), got);
    const Index rank = begin - sorted.begin();
    if (begin == end || copies_used[rank] == end - begin) {
      wrong_places.push_back(place);
    } else {
      is_used[rank + copies_used[rank]++] = true;
      members[place] = got;
    }
  }
  auto place = wrong_places.begin();
  for (size_t rank = 0; rank < sorted.size(); ++rank) {
    if (!is_used[rank]) members[*place++] = sorted[rank];
  }
}

}  // namespace

Answer in_any_order(const Call& call, Answer answer, const std::function<FreeRun(Index)>& run_of) {
  const std::optional<Tensor> got = observed(call, answer.name, answer.value.shape());
  if (!got) {
    answer.is_unspecified = [=](Index i) { return run_of(i).count > 1; };
    return answer;
  }
  const auto elements = std::make_shared<std::vector<Bits>>(answer.value.size());
  for (Index first = 0; first < answer.value.size();) {
    const std::span<Bits> members = std::span(*elements).subspan(first, run_of(first).count);
    for (Index i = 0; i < std::ssize(members); ++i) members[i] = answer.value.bits(first + i);
    if (members.size() > 1) follow(members, *got, first);
    first += std::ssize(members);
  }
  answer.value =
      Tensor(answer.value.dtype(), answer.value.shape(), [=](Index i) { return (*elements)[i]; });
  return answer;
}

}  // namespace kcts
