// HIP's shuffles and votes have no mask: the lanes that take part follow from the control flow.
#include "lockstep.hpp"

#include <hip/hip_runtime.h>

#include "twins.hpp"

namespace {

constexpr int kLanes = 64;

template <auto kBody>
__global__ void apply(int* out) {
  out[threadIdx.x] = kBody(static_cast<int>(threadIdx.x));
}

template <auto kBody>
std::vector<int> run() {
  int* out = device_zeros(kLanes);
  hipLaunchKernelGGL(apply<kBody>, 1, kLanes, 0, nullptr, out);
  return {out, out + kLanes};
}

__device__ int defined_last();
__device__ __forceinline__ int active() { return __popcll(__ballot(1)); }
__device__ __attribute__((noinline)) int active_by_call() { return active(); }

template <class T>
__device__ constexpr T twice(T value) {
  return __builtin_is_constant_evaluated() ? 2 * value : value + __shfl_xor(value, 1);
}
static_assert(twice(2) == 4);

// NOLINTBEGIN(bugprone-branch-clone,misc-redundant-expression): the arms are alike on purpose

__device__ int both_arms(int lane) {
  if (lane < 10) return active();
  return active();
}

__device__ int after_a_branch(int lane) {
  int sum = 0;
  if (lane < 10) sum = defined_last();
  return sum + 100 * active_by_call();
}

__device__ int same_wrapper_after_a_branch(int lane) {
  int sum = 0;
  if (lane < 10) {
    sum = active_by_call();
  } else if (lane < 30) {
    sum = active_by_call();
  }
  return sum + 100 * active_by_call();
}

__device__ int uneven_loop(int lane) {
  int sum = 0;
  for (int i = 0; i < lane % 3; ++i) sum += active();
  return sum + 100 * active();
}

__device__ int branch_at_the_end_of_a_loop(int lane) {
  int sum = 0;
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    sum += active();
    if (lane < 10) sum += active();
  }
  return sum;
}

__device__ int continues(int lane) {
  int sum = 0;
  for (int i = 0; i < 2; ++i) {
    if (lane < 10 ? i == 0 : i == 1) continue;
    sum += active();
  }
  return sum;
}

__device__ int breaks(int lane) {
  int sum = 0;
  while (true) {
    sum += active();
    if (lane < 10 || sum > 64) break;
  }
  return sum + 1000 * active();
}

__device__ int votes_to_go_on(int lane) {
  int sum = 0;
  int left = lane % 4;
  do {
    if (left > 0) sum += active();
  } while (__any(--left > 0));
  return sum;
}

__device__ int nested_loops(int lane) {
  int sum = 0;
  for (int i = 0; i < 2; ++i)
    for (int j = 0; j <= (lane < 10 ? i : 1 - i); ++j) sum += active_by_call();
  return sum;
}

__device__ int only_if(bool holds) {
  if (!holds) return 0;
  return active();
}

__device__ int two_calls_in_a_statement(int lane) {
  return only_if(lane < 10) + only_if(lane >= 5);
}

__device__ int switches(int lane) {
  int sum = 0;
  switch (lane % 4) {
    case 0:
      sum += active();
      [[fallthrough]];
    case 1:
      sum += active();
      break;
    default:
      sum += 2 * active();
  }
  return sum + 100 * active();
}

__device__ int conditional(int lane) {
  const int sum = lane < 10 ? active() : lane < 30 ? active() : active();
  return sum + 100 * active();
}

__device__ int short_circuit(int lane) {
  const bool few = lane < 10 && active() == 10;
  return (few ? 1 : 0) + 100 * active();
}

__device__ int jumps_forward(int lane) {
  int sum = 0;
  if (lane < 10) goto done;
  sum = defined_last();
done:
  return sum + 100 * active();
}

template <class Work>
__device__ int in_two_arms(int lane, Work work) {
  if (lane < 10) return work();
  return work();
}

__device__ int through_a_lambda(int lane) {
  return in_two_arms(lane, [&] { return active() + lane; });
}

struct Counter {
  __device__ explicit Counter(int by) : weight{by} {}
  __device__ int operator()() const { return weight * active(); }
  int weight;
};

__device__ int through_a_functor(int lane) { return in_two_arms(lane, Counter(2)); }

template <class Work>
constexpr int with_no_mark(Work work) {
  return work();
}

__device__ int through_a_constexpr_helper(int lane) {
  const auto count = [] { return active(); };
  if (lane < 10) return with_no_mark(count);
  if (lane < 30) return with_no_mark(count);
  return with_no_mark([] { return active(); });
}

__device__ int given(int lanes = active()) { return lanes; }

__device__ int in_a_default_argument(int lane) {
  int sum = 0;
  if (lane < 10) sum = given();
  return sum + 100 * given();
}

__device__ int (*const kCounters[])() = {active_by_call, defined_last};

__device__ int through_a_table(int lane) {
  int sum = 0;
  if (lane < 10) sum = kCounters[1]();
  return sum + 100 * kCounters[0]();
}

__device__ int shuffles_after_a_branch(int lane) {
  int value = lane;
  if (lane < 32) value = twice(value);
  return twice(value) + __shfl(value, 63 - lane);
}

// NOLINTEND(bugprone-branch-clone,misc-redundant-expression)

__device__ int defined_last() { return __popcll(__activemask()); }

int shuffled(int lane) {
  const auto value = [](int of) { return of < 32 ? of + (of ^ 1) : of; };
  return value(lane) + value(lane ^ 1) + value(63 - lane);
}

int by_third(int lane, int first, int second, int third) {
  return lane < 10 ? first : lane < 30 ? second : third;
}

}  // namespace

std::vector<Shape> shapes() {
  return {
      {"BothArms", run<both_arms>, [](int lane) { return lane < 10 ? 10 : 54; }},
      {"AfterABranch", run<after_a_branch>, [](int lane) { return lane < 10 ? 6410 : 6400; }},
      {"SameWrapperAfterABranch", run<same_wrapper_after_a_branch>,
       [](int lane) { return 6400 + by_third(lane, 10, 20, 0); }},
      {"UnevenLoop", run<uneven_loop>,
       [](int lane) { return 6400 + (lane % 3 > 0 ? 42 : 0) + (lane % 3 > 1 ? 21 : 0); }},
      {"BranchAtTheEndOfALoop", run<branch_at_the_end_of_a_loop>,
       [](int lane) { return 3 * (lane < 10 ? 74 : 64); }},
      {"Continue", run<continues>, [](int lane) { return lane < 10 ? 10 : 54; }},
      {"Break", run<breaks>, [](int lane) { return 64000 + (lane < 10 ? 64 : 118); }},
      {"VoteInTheCondition", run<votes_to_go_on>,
       [](int lane) { return std::vector{0, 48, 80, 96}[lane % 4]; }},
      {"NestedLoops", run<nested_loops>, [](int lane) { return 128 + (lane < 10 ? 10 : 54); }},
      {"TwoCallsInAStatement", run<two_calls_in_a_statement>,
       [](int lane) { return (lane < 10 ? 10 : 0) + (lane >= 5 ? 59 : 0); }},
      {"Switch", run<switches>,
       [](int lane) { return 6400 + std::vector{48, 32, 64, 64}[lane % 4]; }},
      {"Conditional", run<conditional>, [](int lane) { return 6400 + by_third(lane, 10, 20, 34); }},
      {"ShortCircuit", run<short_circuit>, [](int lane) { return lane < 10 ? 6401 : 6400; }},
      {"ForwardGoto", run<jumps_forward>, [](int lane) { return lane < 10 ? 6400 : 6454; }},
      {"Lambda", run<through_a_lambda>, [](int lane) { return lane + (lane < 10 ? 10 : 54); }},
      {"Functor", run<through_a_functor>, [](int lane) { return lane < 10 ? 20 : 108; }},
      {"ConstexprHelper", run<through_a_constexpr_helper>,
       [](int lane) { return by_third(lane, 10, 20, 34); }},
      {"DefaultArgument", run<in_a_default_argument>,
       [](int lane) { return lane < 10 ? 6410 : 6400; }},
      {"TableOfFunctions", run<through_a_table>, [](int lane) { return lane < 10 ? 6410 : 6400; }},
      {"ShuffleAfterABranch", run<shuffles_after_a_branch>, shuffled}};
}
