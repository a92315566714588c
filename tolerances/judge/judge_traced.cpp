// What is particular to judging by a user's reference.
#include <utility>

#include "support/first_error.hpp"
#include "tolerances/judge/judge.hpp"

namespace kcts {

void OutputJudge::judge_traced(Slice slice, const std::byte* got, Tally& tally) const {
  tally.judgement.judged += slice.count;
  traced_->screen(slice, answer_.value.dtype(), got, tally.screening);
  if (!closer_) confirm(tally);
}

Screening OutputJudge::look_closer(Index element, Bits got) const {
  Screening screening;
  if (closer_ && traced_ != nullptr) {
    const auto* bytes = reinterpret_cast<const std::byte*>(&got);
    closer_->traced()->screen({element, 1}, answer_.value.dtype(), bytes, screening);
    screening.seen = 0;
  } else if (!closer_ || !closer_->accept(element, got)) {
    screening.outside.emplace_back(element, got);
  }
  return screening;
}

// A closer look at one element may take the terms of thousands of sums. Once a few are certainly
// wrong, the verdict stands, and the rest are only counted.
void OutputJudge::confirm(Tally& tally) const {
  constexpr Index kBatch = 16;
  constexpr Index kEnoughWrong = 8;
  const auto suspects = std::exchange(tally.screening.outside, {});
  const auto count_wrong = [&](const std::pair<Index, Bits>& wrong) {
    tally_wrong(wrong.first, answer_.value.bits(wrong.first), wrong.second, tally);
  };
  Index done = 0;
  for (; closer_ && done < std::ssize(suspects) && tally.wrong < kEnoughWrong; done += kBatch) {
    std::vector<Screening> looks(std::min(kBatch, std::ssize(suspects) - done));
    FirstError error;
#pragma omp parallel for schedule(dynamic)
    for (Index i = 0; i < std::ssize(looks); ++i) {
      error.guard(
          [&] { looks[i] = look_closer(suspects[done + i].first, suspects[done + i].second); });
    }
    error.rethrow();
    for (Screening& look : looks) {
      std::ranges::for_each(std::exchange(look.outside, {}), count_wrong);
      tally.screening.merge(look);
    }
  }
  for (; done < std::ssize(suspects); ++done) {
    count_wrong(suspects[done]);
    tally.unconfirmed += closer_ ? 1 : 0;
  }
}

std::string OutputJudge::weakness_of(const Screening& screening) const {
  if (!screening.is_weak() || !screening.example) return "";
  const Index element = *screening.example;
  const Interval range = (closer_ ? closer_->traced() : traced_)->interval(element);
  const std::string cause =
      screening.undecided > screening.loose
          ? "it follows from a tie or from a choice that kernels may make either way. Have the "
            "reference return that choice, or take it as an input, or sort with stable=True"
          : traced_->blame(element);
  return fmt::format(
      "a grossly wrong value would pass too for {} of {} elements of {}. {} is {:.6g}, and may be "
      "{:.6g} to {:.6g}; {}",
      screening.loose + screening.undecided, screening.seen, answer_.name,
      element_name(answer_.name, answer_.value.shape(), element), traced_->value(element),
      range.low, range.high, cause);
}

}  // namespace kcts
