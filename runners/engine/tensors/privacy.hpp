#pragma once

#include "runners/results/result.hpp"

namespace kcts {

/// What may be written down of a result on real tensors: what went wrong and where, with no value.
/// Nothing that an implementation has said is kept, as it may quote one.
Result without_values(Result result);

}  // namespace kcts
