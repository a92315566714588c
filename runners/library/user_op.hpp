#pragma once

#include <kcts/tracing.h>

#include <nlohmann/json.hpp>

namespace kcts {

/// Registers the Op, the Family and the tolerance rule of an op that a user has declared in Python.
/// python/kcts/_signature.py writes the JSON.
void define_user_op(const nlohmann::json& json, kcts_tracer tracer);

}  // namespace kcts
