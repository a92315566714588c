#include "runners/engine/supervisor/patience.hpp"

#include <algorithm>

namespace kcts {
namespace {

/// While no call has shown how long compiling takes, a few may be unlucky and hang.
constexpr int64_t kTimeoutsBeforeAnyAnswer = 3;
/// Now and then the whole limit is given again, in case the timeouts are only slow compiles. At the
/// default limit, that about doubles the cost of many hangs.
constexpr int64_t kTimeoutsBetweenTries = 32;

}  // namespace

bool Patience::is_whole(const Key& key) {
  const std::scoped_lock lock(mutex_);
  const OpHistory& op = subjects_[key.subject].ops[key.op];
  return op.timeouts % kTimeoutsBetweenTries == 0 ||
         (!op.computed && op.timeouts < kTimeoutsBeforeAnyAnswer);
}

double Patience::allowance(const Key& key) {
  const std::scoped_lock lock(mutex_);
  return 2 * subjects_[key.subject].longest_call;
}

void Patience::note_answer(const Key& key, double seconds, bool computed) {
  const std::scoped_lock lock(mutex_);
  History& history = subjects_[key.subject];
  history.longest_call = std::max(history.longest_call, seconds);
  history.ops[key.op].computed |= computed;
}

void Patience::note_timeout(const Key& key) {
  const std::scoped_lock lock(mutex_);
  ++subjects_[key.subject].ops[key.op].timeouts;
}

}  // namespace kcts
