#include "runners/engine/worker/benchmark.hpp"

namespace kcts {
namespace {

/// Twice the largest cache of any GPU, the MI300's. Calls take copies of the tensors in turn, so
/// that this much has passed through the caches before a copy is used again.
constexpr Index kRotatedBytes = Index{1} << 29;
constexpr Index kMostSets = 64;

constexpr size_t kLeastWarmUps = 3;
constexpr size_t kLeastCalls = 5;
constexpr size_t kMostCalls = 200;
constexpr auto kEnoughTime = std::chrono::seconds(1);

Timing summary_of(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  const size_t tenth = times.size() / 10;
  return {.calls = std::ssize(times),
          .median = (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2,
          .low = times[tenth],
          .high = times[times.size() - 1 - tenth]};
}

}  // namespace

Result benchmark(Subject& subject, const Case& c, const ExecuteOptions& options) {
  Device& device = *subject.device;
  std::deque<Execution> sets;
  const Problem& problem = sets.emplace_back(subject, c, options).problem();
  if (device.is_lazy()) throw Unsupported("the emulator runs only a sample of a case this large");
  Result result = sets.front().test();
  if (result.status != Status::pass) return result;

  const Index wanted = ceil_div(kRotatedBytes, std::max<Index>(problem.traffic(), 1));
  while (std::ssize(sets) < std::min(wanted, kMostSets) &&
         static_cast<size_t>(problem.bytes()) < device.free_bytes() / 2) {
    sets.emplace_back(subject, c, options);
  }

  Stopwatch stopwatch(device);
  std::vector<double> times;
  const size_t warm_ups = std::max(sets.size(), kLeastWarmUps);
  auto deadline = std::chrono::steady_clock::now();
  const auto is_enough = [&] {
    return times.size() >= (std::chrono::steady_clock::now() < deadline ? kMostCalls : kLeastCalls);
  };
  for (size_t i = 0; !is_enough(); ++i) {
    if (i == warm_ups) deadline = std::chrono::steady_clock::now() + kEnoughTime;
    if (Result again = sets[i % sets.size()].call(&stopwatch); again.status != Status::pass)
      return again;
    if (i >= warm_ups) times.push_back(stopwatch.seconds());
  }
  result.timing = summary_of(times);
  result.timing.sets = std::ssize(sets);
  sets.clear();
  result.timing.copy_speed = device.copy_speed();
  return result;
}

}  // namespace kcts
