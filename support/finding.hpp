#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>

namespace kcts {

/// Kinds of failure. Causes come before their effects: a case is filed under its first kind.
enum class Kind : uint8_t {
  crash,
  timeout,
  not_modelled,
  launch_limit,
  total_threads,
  shared_limit,
  out_of_bounds,
  use_after_free,
  misaligned,
  barrier_divergence,
  wave_mask,
  wave_source,
  never_ends,
  missing_wait,
  race,
  same_value_race,
  uninitialised_shared,
  undefined_value,
  early_exit,
  widened_atomic,
  error,
  stray_write,
  wrong_value,
  aggregate_error,
};

inline constexpr std::array<std::string_view, 24> kKindNames = {"crash",
                                                                "timeout",
                                                                "not-modelled",
                                                                "launch-limit",
                                                                "total-threads",
                                                                "shared-limit",
                                                                "out-of-bounds",
                                                                "use-after-free",
                                                                "misaligned",
                                                                "barrier-divergence",
                                                                "wave-mask",
                                                                "wave-source",
                                                                "never-ends",
                                                                "missing-wait",
                                                                "race",
                                                                "same-value-race",
                                                                "uninitialised-shared",
                                                                "undefined-value",
                                                                "early-exit",
                                                                "widened-atomic",
                                                                "error",
                                                                "stray-write",
                                                                "wrong-value",
                                                                "aggregate-error"};

constexpr std::string_view name_of(Kind kind) { return kKindNames.at(static_cast<size_t>(kind)); }

/// One thing that went wrong, with its evidence as lines of text.
struct Finding {
  Kind kind;
  std::string evidence;
  /// How it shows, in words that stay the same from case to case, such as `q: nan -> number`.
  /// Waivers match these, to tell one bug from another of the same kind.
  std::set<std::string> symptoms = {};
};

}  // namespace kcts
