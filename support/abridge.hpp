#pragma once

#include <string>
#include <string_view>

namespace kcts {

/// An implementation's message, or only its start and its end if it is longer than a few pages.
std::string abridged(std::string_view message);

}  // namespace kcts
