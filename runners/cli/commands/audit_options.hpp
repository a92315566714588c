#pragma once

#include "runners/cli/shared_options.hpp"

namespace kcts {

struct AuditOptions {
  TargetOptions targets;
  SelectionOptions selection;
  ImplementationOptions implementation;
  std::vector<std::string> faults;
  int64_t mutants = 0;
  std::vector<std::string> named_mutants;
  bool verbose = false;

  void declare(OptionList& list);
  [[nodiscard]] bool mutates() const { return mutants > 0 || !named_mutants.empty(); }
  [[nodiscard]] WorkerSetup setup() const;
  /// Refuses any that is not emulated.
  [[nodiscard]] std::vector<Target> emulated_targets() const;
};

}  // namespace kcts
