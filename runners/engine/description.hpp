#pragma once

#include <string>

namespace kcts {

struct CaseSpace;

/// The op's signature and the fields of its cases, as one line of JSON. kcts/library.h lists the
/// keys. Refuses an op that this process does not define.
std::string description_of(const std::string& op);

/// The name and fields that a description states. The functions are left unset.
CaseSpace described_fields(const std::string& description);

}  // namespace kcts
