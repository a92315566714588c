// The groups of options that several commands take.
#pragma once

#include "runners/cli/command.hpp"
#include "runners/engine/supervisor/expectations.hpp"

namespace kcts {

void declare_profiles(OptionList& list, std::vector<std::string>& files);
void declare_ops(OptionList& list, std::vector<std::string>& globs);
void declare_python(OptionList& list, std::string& python);
void declare_seed(OptionList& list, uint64_t& seed, const char* purpose);
void declare_shrink_time(OptionList& list, int64_t& seconds);
void declare_verbose(OptionList& list, bool& verbose);

/// The names of features, each once and in one order. Refuses one that is unknown.
std::vector<std::string> features_named(const std::vector<std::string>& names);

/// Where cases run, with which kernels, and for how long.
struct TargetOptions {
  std::vector<std::string> names;
  std::vector<std::string> profiles;
  std::optional<double> timeout;
  std::optional<double> warm_up;
  std::vector<std::string> without;  // each once, in one order
  std::string kernels;               // a folder, or `builtin`; empty if it was not given

  void declare(OptionList& list);
  /// All but those that choose the kernels' code.
  void declare_places(OptionList& list);
  [[nodiscard]] Architectures architectures() const { return load_architectures(profiles); }
  /// The named targets, or else the default ones for this implementation.
  [[nodiscard]] std::vector<Target> chosen_for(const std::string& implementation) const;
};

/// What is tested, and what is known to be wrong with it.
struct ImplementationOptions {
  std::string given = {};  // empty for the default
  std::string python = WorkerSetup().python;
  std::vector<std::string> expect_files = {};

  void declare(OptionList& list);
  [[nodiscard]] std::string name() const;
  /// All that may be the path of a file that it reads.
  [[nodiscard]] std::vector<std::string> files() const;
  /// `tier` is empty for any.
  [[nodiscard]] Expectations expectations(const TargetOptions& targets,
                                          const std::string& tier) const;
};

/// For a command that only reads cases, which may be of ops that a file defines.
struct OwnOpOptions {
  std::string implementation;
  std::string python = WorkerSetup().python;

  void declare(OptionList& list);
  void learn() const;
};

/// Which cases are generated, and the effort that is spent on them.
struct SelectionOptions {
  std::vector<std::string> ops;
  uint64_t seed = 0;
  int64_t jobs = 0;          // 0 leaves it to the pool
  int64_t shrink_time = 60;  // seconds

  void declare(OptionList& list);
};

WorkerSetup worker_setup(const TargetOptions& targets,
                         const ImplementationOptions& implementation = {});

}  // namespace kcts
