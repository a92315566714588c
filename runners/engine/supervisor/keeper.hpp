#pragma once

namespace kcts {

/// The hidden command that runs `keep`.
inline constexpr const char* kKeepCommand = "keep-worker";

/// The main function of the process that stands between a supervisor and a worker, so that nothing
/// which the worker starts outlives it. Standard input is a socket to the supervisor. When that
/// ends, as it does however the supervisor dies, the worker is killed. Once the worker and all its
/// descendants have gone, its wait status is written to the socket.
int keep(char** command);

}  // namespace kcts
