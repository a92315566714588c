#pragma once

#include "runners/cli/shard.hpp"
#include "runners/cli/shared_options.hpp"

namespace kcts {

void declare_repeat(OptionList& list, int64_t& times);

struct RunOptions {
  TargetOptions targets;
  ImplementationOptions implementation;
  SelectionOptions selection;
  std::set<Tier> tiers;    // none for the default
  int64_t cases = 0;       // 0 for the tier's number
  int64_t most_bytes = 0;  // 0 for no limit
  std::optional<Shard> shard;
  bool spread = false;
  int64_t budget = 0;  // seconds; 0 for none
  bool resume = false;
  std::vector<std::string> corpus_files;
  std::string out;
  std::string part;
  double must_run = 0;  // the share of each op's cases
  int64_t repeat = 1;
  std::vector<std::string> skips;
  bool fail_fast = false;
  bool skip_absent_gpu = false;
  bool verbose = false;

  void declare(OptionList& list);
  /// Only those that choose the cases.
  void declare_plan(OptionList& list);
  /// The one that is not basics, unless that is alone.
  [[nodiscard]] Tier tier() const { return tiers.empty() ? Plan().tier : *tiers.begin(); }
  [[nodiscard]] bool adds_basics() const { return tiers.size() > 1; }
  /// Such as `gate` or `basics+smoke`.
  [[nodiscard]] std::string tier_name() const {
    return (adds_basics() ? "basics+" : "") + kTierNames.at(static_cast<size_t>(tier()));
  }
};

}  // namespace kcts
