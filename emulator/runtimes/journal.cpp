#include "emulator/runtimes/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "support/text.hpp"

namespace kcts::emu {

// An entry is six fields, each ended by a zero byte. kcts_emu/journal.py reads them too.
void append_to_journal(const std::string& path, const JournalEntry& entry) {
  const auto& [kind, evidence, symptoms] = entry.finding;
  std::string text;
  for (const std::string& field :
       {std::string(1, static_cast<char>(entry.event)), entry.subject, std::string(name_of(kind)),
        evidence, join({symptoms.begin(), symptoms.end()}, "\n"), entry.test}) {
    text.append(field, 0, field.find('\0')).push_back('\0');
  }
  // A descriptor that was kept could be closed by the program.
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (write(file, text.data(), text.size()) != std::ssize(text))
    std::fprintf(stderr, "kcts: cannot write to %s, so `kcts exec` will not know of %s\n",
                 path.c_str(), entry.subject.c_str());
  close(file);
}

std::vector<JournalEntry> read_journal(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<JournalEntry> entries;
  for (std::array<std::string, 6> fields;;) {
    for (std::string& field : fields) std::getline(file, field, '\0');
    const auto& [event, subject, kind, evidence, symptoms, test] = fields;
    const auto* name = std::ranges::find(kKindNames, kind);
    if (!file.good() || name == kKindNames.end()) return entries;
    const std::vector<std::string> lines = split(symptoms, '\n');
    entries.push_back(
        {static_cast<JournalEntry::Event>(event[0]),
         subject,
         {static_cast<Kind>(name - kKindNames.begin()), evidence, {lines.begin(), lines.end()}},
         test});
  }
}

}  // namespace kcts::emu
