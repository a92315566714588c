// The one place that decides a case's status, and what a set of cases comes to.
#pragma once

#include "runners/results/result.hpp"

namespace kcts {

/// Puts the findings in order, and sets the status from them and from what was judged.
void settle(Result& result);
/// The status in capitals.
std::string heading_of(Status status);

class Counts {
 public:
  void add(const Result& result);

  [[nodiscard]] size_t all() const;
  [[nodiscard]] size_t of(Status status) const { return counts_.at(static_cast<size_t>(status)); }
  /// Failures, and passes that make an expectation stale.
  [[nodiscard]] size_t problems() const;
  [[nodiscard]] bool is_tested(bool empty_will_do = false) const {
    return of(Status::pass) > 0 || (empty_will_do && all() > 0 && of(Status::empty) == all());
  }
  [[nodiscard]] size_t tried() const { return all() - of(Status::skipped); }
  [[nodiscard]] size_t ran() const;
  [[nodiscard]] size_t sampled() const { return sampled_; }
  /// Whether the host did the work of an emulated target in every case.
  [[nodiscard]] bool is_all_on_host() const { return any_on_host_ && !any_off_host_; }
  /// Such as `40 pass, 2 weak`.
  [[nodiscard]] std::string text() const;

 private:
  std::array<size_t, kStatusNames.size()> counts_{};
  size_t sampled_ = 0;
  size_t on_host_ = 0;  // among the passes
  bool any_on_host_ = false;
  bool any_off_host_ = false;
};

/// What a command knows besides its cases' statuses.
struct Circumstances {
  size_t stale = 0;  // expectations that no longer hold
  bool is_finished = true;
  std::vector<std::string> missing = {};   // work that was asked for and not done
  std::vector<std::string> untested = {};  // targets on which nothing passed
  std::string subject = {};                // what was run
  std::vector<std::string> remarks = {};   // what a reader must know, though it changes no status
  bool empty_will_do = false;  // the user chose the cases, and may have chosen empty ones
};

/// The exit status of a run that `--skip-absent-gpu` skips. Automake and Meson know this number.
inline constexpr ExitStatus kSkipped{77};

struct Verdict {
  ExitStatus status;
  /// PASS, FAIL, INCOMPLETE or NOTHING WAS TESTED; then the counts, and the circumstances.
  std::string text;
};

/// Such as `what: a, b, c and 5 more`. Adds nothing if there are no items.
void add_list(std::vector<std::string>& phrases, const std::string& what,
              std::vector<std::string> items, size_t most = 3);

Verdict conclude(const Counts& counts, const Circumstances& circumstances = {});
/// A failure comes before an open question, and that before a pass.
ExitStatus worst_of(ExitStatus a, ExitStatus b);

}  // namespace kcts
