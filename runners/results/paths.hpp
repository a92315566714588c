// Paths in what people share: results, reports and drafts.
#pragma once

#include "runners/results/result.hpp"

namespace kcts {

/// What an implementation is known by, however its path was spelt.
std::string implementation_name(const std::string& path);

/// `text`, with `~` for the user's home folder.
std::string without_home(std::string text);
void remove_home(Result& result);

}  // namespace kcts
