#pragma once

#include "runners/cli/command.hpp"

namespace kcts {

Command run_command();
Command replay_command();
Command exec_command();
Command eval_command();
Command check_command();
Command list_command();
Command describe_command();
Command audit_command();
Command bench_command();
Command probe_command();
Command compile_command();
Command merge_command();
Command report_command();
Command diff_command();
Command draft_command();
Command save_command();

}  // namespace kcts
