#pragma once

#include <kcts/plugin.h>

#include <string>

namespace kcts {

/// The descriptor on which a worker reads requests and writes replies, as messages.hpp has
/// them. Standard output is left to plug-ins.
inline constexpr int kWorkerChannel = 3;

/// Runs cases until the supervisor hangs up: on `own`, or if that is null on the implementation
/// that the supervisor names.
void serve(const kcts_plugin* own);

/// Tells the supervisor that there will be no worker, and why.
void send_run_error(const std::string& reason);

}  // namespace kcts
