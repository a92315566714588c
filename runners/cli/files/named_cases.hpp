#pragma once

#include "cases/text/pasted.hpp"

namespace kcts {

/// `word` is a case's text or a replay line, or the path of a file of them.
std::vector<PastedCase> cases_named_by(const std::string& word);

}  // namespace kcts
