#pragma once

#include "runners/engine/supervisor/sought_failure.hpp"
#include "runners/engine/supervisor/triage.hpp"

namespace kcts {

/// Shrinks a failure on real tensors, on a worker of its own.
class TensorShrinker {
 public:
  TensorShrinker(const WorkerSetup& setup, const Expectations& expectations, Job job,
                 const Result& failure, std::chrono::seconds longest);

  /// Cuts the tensors down. `result` becomes that of the smallest case.
  Shrunk shrink(Result& result);
  /// A generated case that is no larger than `c`, and fails as `result` does. That becomes its own.
  std::optional<Case> generated_alike(const Case& c, Result& result);

 private:
  Result run(const Case& c, Request request);
  Result look_in(const Case& c);
  Result confirm_in(const Case& c);

  const Expectations& expectations_;
  Job job_;
  SoughtFailure sought_;
  double timeout_;
  Worker worker_;
};

}  // namespace kcts
