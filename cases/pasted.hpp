// Cases as they arrive from a console, a mail or a bug tracker.
#pragma once

#include "cases/case.hpp"

namespace kcts {

struct PastedCase {
  Case c;
  /// The options that followed it in a replay line, such as `--impl`, with their values.
  std::multimap<std::string, std::string> options = {};
};

/// Reads a case or a whole replay line, whatever quotes, prompt or bullet surround it. Refuses a
/// line of which a part that may belong to the case would be dropped.
PastedCase parse_pasted(std::string_view line);

/// One on a line, among blank lines, `#` comments and Markdown's fences. Each must be valid.
std::vector<PastedCase> parse_pasted_lines(std::string_view text, const std::string& path);

}  // namespace kcts
