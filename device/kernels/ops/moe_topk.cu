#include "device/interface/ops/moe_topk.hpp"
#include "device/kernels/octets.cuh"

namespace kcts::kernels::moe_topk {

constexpr int kNobody = 0x7FFFFFFF;

KCTS_INLINE float infinity() { return float_of(0x7F800000); }

/// An expert or a group. Ties go to the lower index, so that all candidates are in one order.
struct Candidate {
  float key;
  int index;

  [[nodiscard]] __device__ bool beats(const Candidate& other) const {
    return key > other.key || (key == other.key && index < other.index);
  }
};

/// A NaN would neither beat nor be beaten.
static __device__ __forceinline__ float ordered(float key) {
  return isnan(key) ? -infinity() : key;
}

/// The lanes that share a token all make one, and call `next_best` together.
class Token {
 public:
  __device__ Token(const Args& args, int64_t row)
      : args_(args), row_(row), lanes_(octet_lanes(kTokenLanes)) {
    if (!args.is_softmax) return;
    for (int64_t e = lane(); e < args.logits.cols; e += kTokenLanes)
      largest_ = fmaxf(largest_, load(args.logits, row, e));
    largest_ = lanes_max(largest_, lanes_, kTokenLanes);
    for (int64_t e = lane(); e < args.logits.cols; e += kTokenLanes)
      total_ += expf(load(args.logits, row, e) - largest_);
    total_ = sum_over_lanes(total_, lanes_, kTokenLanes);
  }

  static __device__ int lane() { return static_cast<int>(threadIdx.x % kTokenLanes); }

  [[nodiscard]] __device__ float score(int64_t expert) const {
    const float logit = load(args_.logits, row_, expert);
    return args_.is_softmax ? __fdiv_rn(expf(logit - largest_), total_)
                            : __fdiv_rn(1, 1 + expf(-logit));
  }

  [[nodiscard]] __device__ float key(int64_t expert) const {
    return ordered(score(expert) + (args_.bias.bytes != 0 ? load(args_.bias, 0, expert) : 0));
  }

  [[nodiscard]] __device__ float group_key(int64_t group, int64_t size) const {
    float best = -infinity();
    float second = best;
    for (int64_t e = group * size; e < (group + 1) * size; ++e) {
      const float value = key(e);
      second = fmaxf(second, fminf(best, value));
      best = fmaxf(best, value);
    }
    return args_.bias.bytes != 0 ? ordered(best + second) : best;
  }

  /// The best of `count` candidates that `last` beats.
  template <class CandidateAt>
  __device__ Candidate next_best(const Candidate& last, int64_t count, CandidateAt at) const {
    Candidate best{-infinity(), kNobody};
    for (int64_t i = lane(); i < count; i += kTokenLanes) {
      const Candidate one = at(static_cast<int>(i));
      if (last.beats(one) && one.beats(best)) best = one;
    }
    for (int offset = kTokenLanes / 2; offset > 0; offset /= 2) {
      const Candidate other{__shfl_xor_sync(lanes_, best.key, offset),
                            __shfl_xor_sync(lanes_, best.index, offset)};
      if (other.beats(best)) best = other;
    }
    return best;
  }

 private:
  const Args& args_;
  int64_t row_;
  LaneMask lanes_;
  float largest_ = -infinity();
  float total_ = 0;
};

static __device__ inline uint64_t kept_groups(const Args& args, const Token& token, int size) {
  if (args.kept_groups == args.groups) return ~uint64_t{0};
  uint64_t kept = 0;
  Candidate last{infinity(), -1};
  for (int i = 0; i < args.kept_groups; ++i) {
    last = token.next_best(last, args.groups, [&](int group) {
      return Candidate{token.group_key(group, size), group};
    });
    kept |= uint64_t{1} << last.index;
  }
  return kept;
}

KCTS_KERNEL void moe_topk_kernel(const Args args) {
  const auto size = static_cast<int>(args.logits.cols / args.groups);
  for (int64_t row = first_thread() / kTokenLanes; row < args.logits.rows;
       row += all_threads() / kTokenLanes) {
    const Token token(args, row);
    const uint64_t kept = kept_groups(args, token, size);
    Candidate last{infinity(), -1};
    float sum = 0;
    for (int64_t i = 0; i < args.ids.cols; ++i) {
      last = token.next_best(last, args.logits.cols, [&](int e) {
        return (kept >> e / size & 1) != 0 ? Candidate{token.key(e), e}
                                           : Candidate{-infinity(), kNobody};
      });
      sum += token.score(last.index);
      if (i % kTokenLanes == Token::lane()) store_bits(args.ids, row, i, last.index);
    }
    for (int64_t i = Token::lane(); i < args.ids.cols; i += kTokenLanes) {
      const float score = token.score(load_bits(args.ids, row, i));
      store(args.weights, row, i,
            (args.renormalizes ? __fdiv_rn(score, sum) : score) * args.routed_scale);
    }
  }
}
KCTS_EXPORT(moe_topk_kernel);

}  // namespace kcts::kernels::moe_topk
