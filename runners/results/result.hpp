#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <vector>

#include "support/error_map.hpp"
#include "support/finding.hpp"

namespace kcts {

enum class Status : uint8_t {
  pass,
  fail,
  crash,
  timeout,
  unsupported,
  weak,
  xfail,
  xpass,
  addresses_only,
  empty,
  not_modelled,
  skipped
};
inline constexpr std::array<std::string_view, 12> kStatusNames = {
    "pass",  "fail",  "crash",          "timeout", "unsupported",  "weak",
    "xfail", "xpass", "addresses-only", "empty",   "not-modelled", "skipped"};

constexpr std::string_view name_of(Status status) {
  return kStatusNames.at(static_cast<size_t>(status));
}

constexpr bool is_failure(Status status) {
  return status == Status::fail || status == Status::crash || status == Status::timeout;
}

/// Whether the implementation took the case on, and what it did could be followed.
constexpr bool has_run(Status status) {
  return status != Status::unsupported && status != Status::not_modelled &&
         status != Status::skipped;
}

/// Enough runs to see an intermittent failure again, if it comes in one run of a hundred.
inline constexpr int64_t kRunsToRecur = 500;

/// Of the calls that a benchmark timed, in seconds.
struct Timing {
  int64_t calls = 0;
  int64_t sets = 0;  // the copies of the tensors that they took in turn
  double median = 0;
  double low = 0;         // a tenth were quicker
  double high = 0;        // a tenth were slower
  double copy_speed = 0;  // as Device::copy_speed
};

/// What happened to one case on one target.
struct Result {
  Status status = Status::pass;
  std::vector<Finding> findings;  // causes first
  std::vector<Finding> warnings;  // which fail nothing
  std::string reason;             // for a case that neither passes nor fails
  bool sampled = false;
  bool on_host = false;              // the target is emulated, but no kernel was launched on it
  std::string ran;                   // what the emulator ran: source, ptx, or source+ptx
  bool approximate = false;          // it ran an instruction that it models only within a bound
  bool without_matrix_unit = false;  // of a product
  bool intermittent = false;         // a failure that does not come every time
  bool conservative = false;
  int64_t judged = 0;
  double bound_share = 0;
  double aggregate_share = 0;
  double seconds = 0;
  std::vector<std::string> kernels;  // those that the runner launched, each once
  std::string primitive;             // the one that a case of the basics tier tests
  std::vector<std::string> uses;     // the other primitives that its kernels rely on
  int64_t runs = 0;                  // of a case that was run more than once
  int64_t failed_runs = 0;
  uint64_t bits = 0;      // a digest of the exact outputs, if one was asked for
  std::string saved_for;  // the reason that a corpus gives for the case
  Timing timing;
  std::optional<ErrorMap> map;
  std::string shrunk;
  std::vector<Finding> shrunk_findings;  // if this very case was shrunk
  std::string script;                    // shows the failure without kcts

  static Result of(Status status, const std::string& reason);
  static Result failure(Status status, const Finding& finding);
  [[nodiscard]] bool has(Kind kind) const;
  /// Moves the findings that fail nothing to `warnings`.
  void set_warnings_apart();
  /// In how many runs this failure can be expected again.
  [[nodiscard]] int64_t runs_to_recur() const { return intermittent ? kRunsToRecur : 1; }
  /// `failed K of N runs` for an intermittent failure; otherwise empty.
  [[nodiscard]] std::string frequency() const;
};

std::string indented(const std::vector<Finding>& findings);
Kind parse_kind(const std::string& name);

void to_json(nlohmann::ordered_json& json, const Result& result);
void from_json(const nlohmann::ordered_json& json, Result& result);

/// One line. Bytes that are not UTF-8, which a plug-in's message may hold, are replaced.
std::string json_line(const nlohmann::ordered_json& json);

/// With the same replacement.
std::string valid_utf8(const std::string& text);

/// The exit statuses of every command.
enum ExitStatus : uint8_t { kConforms = 0, kDoesNotConform = 1, kBadInput = 2, kNothingTested = 3 };

/// The exit status of `work`. An exception's message goes to `explain`.
int guarded(const std::function<int()>& work, const std::function<void(const char*)>& explain);
void print_error(const char* text);

}  // namespace kcts
