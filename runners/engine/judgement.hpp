#pragma once

#include "runners/results/result.hpp"

namespace kcts {

struct Judgement;

/// Adds what the tolerances say of the outputs, and settles the result.
void add_judgement(Result& result, const Judgement& judgement);

}  // namespace kcts
