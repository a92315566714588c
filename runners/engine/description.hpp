#pragma once

#include <string>

namespace kcts {

/// The op's signature and the fields of its cases, as one line of JSON. kcts/library.h lists the
/// keys. Refuses an op that this process does not define.
std::string description_of(const std::string& op);

}  // namespace kcts
