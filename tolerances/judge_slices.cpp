// Quick ways through elements that are plainly right. Any other element is left to judge.cpp, so
// these find no fault of their own.
#include "reference/bulk_rounding.hpp"
#include "tolerances/judge.hpp"

namespace kcts {
namespace {

constexpr Index kShortestWorthwhile = 4;
constexpr Index kMostSums = 256;

using SliceBytes = std::array<std::byte, kLongestSlice * sizeof(Bits)>;

}  // namespace

void OutputJudge::judge_each(Slice slice, const std::byte* got, Tally& tally) const {
  for (Index i = 0; i < slice.count; ++i) {
    judge(slice.at(i), load_bits(got + i * width_, width_), tally);
  }
}

bool OutputJudge::all_same(const std::byte* got, const std::byte* want, Index count) const {
  const DType dtype = answer_.value.dtype();
  return std::memcmp(got, want, count * width_) == 0 ||
         (!tolerance_.nan_payloads_matter && is_within_f32(dtype) &&
          same_numbers(dtype, got, want, count));
}

void OutputJudge::judge_exact(Slice slice, const std::byte* got, Tally& tally) const {
  SliceBytes want;
  answer_.value.read(slice, want.data());
  if (!all_same(got, want.data(), slice.count)) return judge_each(slice, got, tally);
  tally.verdict.judged += slice.count;
  for (size_t i = 0; i < trivial_.size(); ++i) {
    Verdict::Trivial& output = tally.verdict.trivial[i];
    if (!output.passes) continue;
    // All are the trivial value if the first is, and each is the same as the next.
    if (!same(trivial_[i], load_bits(want.data(), width_)) ||
        !all_same(want.data(), want.data() + width_, slice.count - 1)) {
      output = {false, false};
    }
  }
}

Index OutputJudge::judge_sums(const Summation& summation, Slice slice, const std::byte* got,
                              Tally& tally) const {
  thread_local std::array<Sum, kMostSums> sums;
  const Index most = std::min(slice.count, kMostSums);
  const Index count = summation.neighbours(slice.first, std::span(sums).first(most));
  if (answer_.is_unspecified && answer_.is_unspecified(slice.first)) return count;
  std::array<double, kMostSums> values;
  for (Index i = 0; i < count; ++i) values[i] = sums[i].value();
  SliceBytes rounded;
  encode_all(answer_.value.dtype(), std::span(values.data(), count), Saturation::none,
             rounded.data());

  const Group group = summation.group ? summation.group(slice.first) : Group{};
  const auto& trivial = tally.verdict.trivial;
  for (Index i = 0; i < count; ++i) {
    const Index element = slice.first + i;
    const Bits bits = load_bits(got + i * width_, width_);
    const Sum& sum = sums[i];
    const bool sampled = group.size != 0 && is_sampled(element, sum, group);
    if (sum.length <= 1 && summation_at(element) == nullptr) {
      tally_one(element, bits, judge_exact(element, bits, tally.verdict), tally);
    } else if (bits == load_bits(&rounded[i * width_], width_) && !trivial[0].passes &&
               !trivial[1].passes && !sampled) {
      ++tally.verdict.judged;  // the exact sum, rounded once, is within any bound and uses none
    } else {
      tally_one(element, bits, judge_sum(summation, sum, element, bits, tally, sampled), tally);
    }
  }
  return count;
}

void OutputJudge::judge(Slice slice, const std::byte* got, Tally& tally) const {
  const std::optional<Summation>& sums = answer_.summation;
  for (Index done = 0; done < slice.count; done += kLongestSlice) {
    const Slice part = slice.part(done, kLongestSlice);
    const std::byte* bytes = got + done * width_;
    const bool worthwhile = part.count >= kShortestWorthwhile;
    if (worthwhile && !answer_.is_unspecified &&
        (!sums ||
         (sums->adds_nothing && sums->adds_nothing(part.first, part.at(part.count - 1) + 1)))) {
      judge_exact(part, bytes, tally);
    } else if (worthwhile && sums && sums->neighbours && part.step == 1) {
      for (Index i = 0; i < part.count;) {
        i += judge_sums(*sums, part.part(i, kMostSums), bytes + i * width_, tally);
      }
    } else {
      judge_each(part, bytes, tally);
    }
  }
}

}  // namespace kcts
