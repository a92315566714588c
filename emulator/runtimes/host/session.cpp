#include "emulator/runtimes/host/session.hpp"

#include <utility>

#include "emulator/machine/host_lock.hpp"
#include "emulator/runtimes/context.hpp"
#include "emulator/runtimes/waivers.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts::emu::host {
namespace {

std::string setting(const char* variable) {
  const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
  return value == nullptr ? "" : value;
}

std::vector<std::string> files_in(const char* variable) {
  std::vector<std::string> files = split(setting(variable), '\n');
  std::erase(files, "");
  return files;
}

class Session {
 public:
  Session() {
    require(target_.starts_with("emu:"),
            "this stand-in for a GPU's runtime needs `kcts exec`, or a target such as {}=emu:sm_90",
            kExecTarget);
    Architectures architectures;
    for (const std::string& file : files_in(kExecProfiles)) architectures.add_file(file);
    for (const std::string& file : files_in(kExecExpectations))
      waivers_.add_file(file, setting(kExecProgram), architectures);
    const std::string seed = setting(kExecSeed);
    context_.begin_case(architectures.find(target_.substr(4)),
                        seed.empty() ? 0 : parse_integer(seed, kExecSeed), false);
    context_.machine.is_bounded = false;
    context_.machine.findings.listener = [this](const Finding& finding) {
      using Event = JournalEntry::Event;
      write(waivers_.excuse(finding, target_) ? Event::waived_finding : Event::finding, finding);
      return waivers_.announce(finding, target_);
    };
    context_.make_current();
  }

  void note(JournalEntry::Event event) {
    follow_test();
    if (noted_.emplace(event, subject).second) write(event, {});
  }

  std::string subject;

 private:
  /// A test that clears its environment is still running.
  void follow_test() {
    const std::string test = setting(kExecTest);
    if (!test.empty() && std::exchange(test_, test) != test) noted_.clear();
  }

  void write(JournalEntry::Event event, const Finding& finding) {
    follow_test();
    if (!journal_.empty()) append_to_journal(journal_, {event, subject, finding, test_});
  }

  std::string target_ = setting(kExecTarget);
  std::string journal_ = setting(kExecJournal);
  Context context_;
  Waivers waivers_;
  std::set<std::pair<JournalEntry::Event, std::string>> noted_;
  std::string test_;
};

/// Never destroyed, as programs call the runtime while they exit.
Session* session = nullptr;

}  // namespace

bool begin_session() {
  static const bool has_begun = kcts_emu_begin_session();
  return has_begun;
}

extern "C" bool kcts_emu_begin_session() {
  const HostLock lock;
  delete std::exchange(session, nullptr);
  try {
    session = new Session();
  } catch (const InputError& error) {
    std::fprintf(stderr, "kcts: %s\n", error.what());
  }
  return session != nullptr;
}

void name_subject(const std::string& subject) {
  if (session != nullptr) session->subject = subject;
}

void note(JournalEntry::Event event) {
  if (session != nullptr) session->note(event);
}

}  // namespace kcts::emu::host
