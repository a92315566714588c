// The machine, the reports and the exit status of a program that runs its own kernels.
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <kcts/emulator.hpp>

#include "emulator/machine/host_lock.hpp"
#include "emulator/runtimes/context.hpp"
#include "emulator/runtimes/waivers.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts::emu {
namespace {

class Program {
 public:
  /// Never destroyed, as it is used while the program exits.
  static Program& instance() {
    static Program& program = *new Program();
    return program;
  }

  void select(const char* arch, uint64_t seed) {
    context_.begin_case(Architectures().find(arch), seed, false);
    context_.make_current();
    waivers_.visit(target());
  }

 private:
  Program() {
    const char* paths = std::getenv("KCTS_EXPECT");  // NOLINT(concurrency-mt-unsafe): before main
    for (const std::string& path : split(paths == nullptr ? "" : paths, ':')) {
      if (!path.empty()) waivers_.add_file(path, program_invocation_short_name);
    }
    context_.machine.is_bounded = false;
    context_.machine.findings.listener = [this](const Finding& finding) {
      return waivers_.announce(finding, target());
    };
    std::atexit([] { instance().exit_by_findings(); });
  }

  [[nodiscard]] std::string target() const { return "emu:" + context_.machine.arch.name; }

  void exit_by_findings() {
    const HostLock lock;
    const std::vector<Finding> findings = context_.take_findings();
    const std::vector<std::string> stale = waivers_.stale();
    if (findings.empty() && stale.empty()) return;
    for (const std::string& line : stale) fmt::print(stderr, "kcts: {}\n", line);
    const bool is_unknown =
        stale.empty() && std::ranges::all_of(findings, [](const Finding& finding) {
          return finding.kind == Kind::not_modelled;
        });
    std::fflush(nullptr);
    std::_Exit(is_unknown ? 3 : 1);
  }

  Context context_;
  Waivers waivers_;
};

}  // namespace

#pragma GCC visibility push(default)

void select(const char* arch, uint64_t seed) {
  const HostLock lock;
  try {
    Program::instance().select(arch, seed);
  } catch (const InputError& error) {
    fmt::print(stderr, "kcts: {}\n", error.what());
    std::fflush(nullptr);
    std::_Exit(2);
  }
}

std::vector<Report> take_reports() {
  std::vector<Report> reports;
  for (const Finding& finding : Context::current().take_findings()) {
    reports.push_back({std::string(name_of(finding.kind)), finding.evidence});
  }
  return reports;
}

#pragma GCC visibility pop

}  // namespace kcts::emu
