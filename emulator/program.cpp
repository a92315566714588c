// The reports and the exit status of a program that runs its own kernels.
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <kcts/emulator.hpp>

#include "emulator/machine.hpp"
#include "emulator/waivers.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts::emu {
namespace {

/// Never destroyed, as it is read while the program exits.
Waivers& waivers() {
  static Waivers& all = *new Waivers();
  return all;
}

std::string target() { return "emu:" + execution().arch.name; }

bool print_at_once(const Finding& finding) {
  const std::optional<std::string> reason = waivers().excuse(finding, target());
  std::fflush(stdout);
  fmt::print(stderr, "kcts: {} on {} (emulated){}\n{}\n", name_of(finding.kind), target(),
             reason ? ", waived: " + *reason : "", finding.evidence);
  std::fflush(stderr);
  return reason.has_value();
}

void exit_by_findings() {
  const std::vector<Finding> findings = execution().take_findings();
  const std::vector<std::string> stale = waivers().stale();
  if (findings.empty() && stale.empty()) return;
  for (const std::string& line : stale) fmt::print(stderr, "kcts: {}\n", line);
  const bool is_unknown =
      stale.empty() && std::ranges::all_of(findings, [](const Finding& finding) {
        return finding.kind == Kind::not_modelled;
      });
  std::fflush(nullptr);
  std::_Exit(is_unknown ? 3 : 1);
}

bool start_program() {
  const char* paths = std::getenv("KCTS_EXPECT");  // NOLINT(concurrency-mt-unsafe): before main
  for (const std::string& path : split(paths == nullptr ? "" : paths, ':')) {
    if (!path.empty()) waivers().add_file(path, program_invocation_short_name);
  }
  execution().listener = print_at_once;
  execution().is_bounded = false;
  return std::atexit(exit_by_findings) == 0;
}

}  // namespace

void select(const char* arch, uint64_t seed) {
  try {
    [[maybe_unused]] static const bool started = start_program();
    begin_case(Architectures().find(arch), seed, false);
    waivers().visit(target());
  } catch (const InputError& error) {
    fmt::print(stderr, "kcts: {}\n", error.what());
    std::fflush(nullptr);
    std::_Exit(2);
  }
}

std::vector<Report> take_reports() {
  std::vector<Report> reports;
  for (const Finding& finding : execution().take_findings()) {
    reports.push_back({std::string(name_of(finding.kind)), finding.evidence});
  }
  return reports;
}

}  // namespace kcts::emu
