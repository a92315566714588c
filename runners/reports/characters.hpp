#pragma once

#include <string>

namespace kcts {

/// `text`, with U+FFFD for all that XML and HTML cannot hold, even escaped: bytes that are not
/// UTF-8, most control characters, U+FFFE and U+FFFF.
std::string markup_characters(const std::string& text);

}  // namespace kcts
