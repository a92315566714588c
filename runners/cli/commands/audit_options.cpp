#include "runners/cli/commands/audit_options.hpp"

#include "runners/engine/worker/devices.hpp"
#include "runners/engine/worker/implementation.hpp"

namespace kcts {

void AuditOptions::declare(OptionList& list) {
  targets.declare_places(list);
  selection.declare(list);
  list.texts("--fault", faults, "A glob of faults");
  list.count("--mutants", mutants, 1'000'000,
             "In place of the faults, try this many changes of one instruction");
  list.texts("--mutant", named_mutants, "Try again a mutant that an audit has named");
  list.text("--impl", implementation.given,
            "For faults, builtin (the default) or compiled; for mutants, compiled (the default) or "
            "any other that runs on the emulator");
  declare_python(list, implementation.python);
  list.flag("--verbose", verbose, "Also list the mutants that were caught");
}

WorkerSetup AuditOptions::setup() const {
  ImplementationOptions chosen = implementation;
  if (chosen.given.empty() && mutates()) chosen.given = "compiled";
  return worker_setup(targets, chosen);
}

std::vector<Target> AuditOptions::emulated_targets() const {
  const Architectures architectures = targets.architectures();
  std::vector<std::string> names = targets.names;
  if (names.empty()) {
    names = is_compiled(setup().implementation) ? default_compiled_targets(architectures)
                                                : kDefaultEmulatedTargets;
  }
  const std::vector<Target> chosen = choose_targets(names, architectures);
  for (const Target& target : chosen) {
    require(target.is_emulated(),
            "{} may hang or write out of bounds, so they run only on emu:ARCH, not on {}",
            mutates() ? "mutants" : "faults", target.text());
  }
  return chosen;
}

}  // namespace kcts
