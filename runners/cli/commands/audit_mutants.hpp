#pragma once

#include "runners/cli/commands/audit_options.hpp"

namespace kcts {

/// `kcts audit --mutants`: how many changes of one instruction the gate tier catches.
ExitStatus audit_mutants(const AuditOptions& options);

}  // namespace kcts
