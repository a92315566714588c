// Cases as they arrive from a console, a mail or a bug tracker.
#pragma once

#include "cases/text/case.hpp"

namespace kcts {

/// Of a replay line, such as `--impl`, with their values.
using ReplayOptions = std::multimap<std::string, std::string>;

struct PastedCase {
  Case c;
  ReplayOptions options = {};
  /// The comment after it, or else the last one above it with no blank line between.
  std::string reason = {};
  size_t line = 0;  // in its file
};

ReplayOptions parse_options(std::string_view text);

/// Reads a case or a whole replay line, whatever quotes, prompt or bullet surround it. Refuses a
/// line of which a part that may belong to the case would be dropped.
PastedCase parse_pasted(std::string_view line);

/// One on a line, among blank lines, `#` comments and Markdown's fences. Each must be valid.
std::vector<PastedCase> parse_pasted_lines(std::string_view text, const std::string& path);

}  // namespace kcts
