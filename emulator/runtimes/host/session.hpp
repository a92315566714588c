// A process's part in `kcts exec`.
#pragma once

#include "emulator/runtimes/journal.hpp"

namespace kcts::emu::host {

/// Makes the GPU that the environment describes current. False, after a message, if there is none.
bool begin_session();
/// The same, afresh, for a process that acts as several chips in turn. Memory and modules stay.
extern "C" [[gnu::visibility("default")]] bool kcts_emu_begin_session();

/// These do nothing outside a session. Findings are about the subject that was last named.
void name_subject(const std::string& subject);
/// Only the first of its kind for a subject is kept.
void note(JournalEntry::Event event);

}  // namespace kcts::emu::host
