// The cases that a command line names: as text, in a corpus, in results, or as a file of tensors.
#pragma once

#include "cases/text/pasted.hpp"
#include "runners/cli/command.hpp"
#include "runners/results/run.hpp"

namespace kcts {

inline constexpr int64_t kMostRepeats = 1'000'000;

/// Where real tensors are.
struct TensorOptions {
  std::vector<std::string> places;
  std::vector<std::string> names;

  void declare(OptionList& list);
  /// Has the case's tensors at hand, if it has any. It looks in these places or, if there are none,
  /// where `recorded` says.
  void find(const Case& c, const ReplayOptions& recorded) const;
};

/// `word` is a case's text, a replay line, `OP ATTR=VALUE... --in FILE`, a dump, or the path of a
/// file of such lines. The tensors of the cases are at hand afterwards.
std::vector<PastedCase> cases_named_by(const std::string& word, const TensorOptions& tensors = {});

/// The cases of a corpus, each with its reason. Refuses tensors that are missing or have changed.
std::vector<PastedCase> read_corpus(const std::string& path);
std::string tensor_folder_of(const std::string& corpus);
/// How often a line asks its case to run.
int64_t times_in(const ReplayOptions& options);

/// Whether `word` is the path of results, rather than of a dump or of anything else.
bool names_results(const std::string& word);
/// The smallest form of a failure in a run, with its tensors at hand.
Case smallest_case(const RunHeader& run, const Record& failure, const TensorOptions& tensors);

}  // namespace kcts
