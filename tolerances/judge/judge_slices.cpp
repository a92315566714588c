// Quick ways through elements that are plainly right. Any other element is left to judge.cpp, so
// these find no fault of their own.
#include "reference/numbers/bulk_rounding.hpp"
#include "tolerances/judge/judge.hpp"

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

void OutputJudge::judge_exact(Slice slice, const std::byte* got, Tally& tally) const {
  const DType dtype = answer_.value.dtype();
  SliceBytes want;
  answer_.value.read(slice, want.data());
  const bool all_same = std::memcmp(got, want.data(), slice.count * width_) == 0 ||
                        (!tolerance_.nan_payloads_matter && is_within_f32(dtype) &&
                         same_numbers(dtype, got, want.data(), slice.count));
  if (!all_same) return judge_each(slice, got, tally);
  tally.judgement.judged += slice.count;
}

Index OutputJudge::judge_sums(const Sums& of_output, Slice slice, const std::byte* got,
                              Tally& tally) const {
  const auto& [limits, power] = of_output;
  const Analysis& analysis = limits.analysis();
  thread_local std::array<Sum, kMostSums> sums;
  const Index most = std::min(slice.count, kMostSums);
  const Index count = analysis.neighbours(slice.first, std::span(sums).first(most));
  if (answer_.is_unspecified && answer_.is_unspecified(slice.first)) return count;
  std::array<double, kMostSums> values;
  for (Index i = 0; i < count; ++i) values[i] = sums[i].value();
  SliceBytes rounded;
  encode_all(answer_.value.dtype(), std::span(values.data(), count), Saturation::none,
             rounded.data());

  const Group group = analysis.group ? analysis.group(slice.first) : Group{};
  const Index part = power.part_of(slice.first);
  Power::Marks& marks = tally.power.marks_of(part);
  for (Index i = 0; i < count; ++i) {
    const Index element = slice.first + i;
    const Bits bits = load_bits(got + i * width_, width_);
    const Sum& sum = sums[i];
    if (sum.length <= 1 && sums_at(element) == nullptr) {
      judge_bits(element, bits, tally);
      continue;
    }
    if (power.cares_for(sum.length, marks)) power.weigh({element, sum}, part, marks, tally.power);
    if (bits == load_bits(&rounded[i * width_], width_) &&
        (group.size == 0 || !is_sampled(element, sum, group))) {
      ++tally.judgement.judged;  // the exact sum, rounded once, is within any limit and uses none
    } else {
      judge_sum(of_output, {element, sum}, bits, group, tally);
    }
  }
  return count;
}

void OutputJudge::judge(Slice slice, const std::byte* got, Tally& tally) const {
  if (traced_ != nullptr) return judge_traced(slice, got, tally);
  const Analysis* sums = sums_ ? &sums_->limits.analysis() : nullptr;
  for (Index done = 0; done < slice.count; done += kLongestSlice) {
    const Slice part = slice.part(done, kLongestSlice);
    const std::byte* bytes = got + done * width_;
    const bool worthwhile = part.count >= kShortestWorthwhile;
    if (worthwhile && !answer_.is_unspecified && !allowed_ &&
        (sums == nullptr ||
         (sums->adds_nothing && sums->adds_nothing(part.first, part.at(part.count - 1) + 1)))) {
      judge_exact(part, bytes, tally);
    } else if (worthwhile && sums_ && sums->neighbours && part.step == 1) {
      for (Index i = 0; i < part.count;) {
        i += judge_sums(*sums_, part.part(i, kMostSums), bytes + i * width_, tally);
      }
    } else {
      judge_each(part, bytes, tally);
    }
  }
}

}  // namespace kcts
