#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "runners/cli/command_line.hpp"
#include "runners/cli/commands/commands.hpp"
#include "runners/engine/supervisor/keeper.hpp"
#include "runners/engine/worker/serve.hpp"

namespace kcts {
namespace {

/// In the order of the help.
std::vector<Command> all_commands() {
  const Command worker{"worker", "", {}, [] { return serve(nullptr), kConforms; }};
  return {run_command(),
          replay_command(),
          exec_command(),
          eval_command(),
          check_command(),
          list_command(),
          describe_command(),
          audit_command(),
          bench_command(),
          probe_command(),
          compile_command(),
          merge_command(),
          report_command(),
          diff_command(),
          draft_command(),
          save_command(),
          worker};
}

/// Or the first files to be opened would take their places, and get what is printed. Writing to
/// the stand-in for standard output fails, as it should.
void hold_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", stream == STDERR_FILENO ? O_WRONLY : O_RDONLY);
  }
}

/// A command has not succeeded if some of what it printed was lost.
int after_flushing(int status) {
  errno = 0;
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  // If it was an earlier flush that failed, this may ask for the cause again.
  const bool has_cause = errno != 0 || write(STDOUT_FILENO, "", 0) < 0;
  std::fprintf(stderr, "kcts: cannot write to standard output: %s\n",
               has_cause ? std::strerror(errno) : "some of it was lost");
  return status == kConforms ? kNothingTested : status;
}

}  // namespace
}  // namespace kcts

int main(int argc, char** argv) {
  using namespace kcts;
  if (argc > 2 && argv[1] == std::string_view(kKeepCommand)) return keep(argv + 2);
  hold_closed_streams();
  const auto run = [&] { return run_command_line(all_commands(), {argv + 1, argv + argc}); };
  return after_flushing(guarded(run, print_error));
}
