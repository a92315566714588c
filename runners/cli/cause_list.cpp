#include "runners/cli/cause_list.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace kcts {
namespace {

/// Its first lines, and the last, which says how often it fails or what a traceback ends in.
std::string shortened(const std::string& evidence, size_t most) {
  std::vector<std::string> lines = split(evidence, '\n');  // with an empty one at the end
  if (lines.size() <= most + 1) return evidence;
  const auto cut = lines.erase(lines.begin() + static_cast<ptrdiff_t>(most - 2), lines.end() - 2);
  lines.insert(cut, "    ...");
  return join(lines, "\n");
}

std::string heading(const Cause& cause, size_t number, size_t count) {
  return fmt::format("{}  {}      cause {} of {}: {}\n", cause.is_stale() ? "XPASS" : "FAIL",
                     cause.title(), number, count, cause.tally());
}

std::string details(const Cause& cause, bool is_brief) {
  constexpr size_t kBriefLines = 4;
  const Cause::Part& part = cause.parts.front();
  const std::string extent = cause.extent();
  const std::string& script = part.smallest.result.script;
  return (extent.empty() ? "" : "  " + extent + "\n") +
         (is_brief ? shortened(part.evidence(), kBriefLines) : part.evidence()) +
         (script.empty() ? "" : "  without kcts:\n\n" + script + "\n") + "  " + part.replay_line() +
         "\n";
}

}  // namespace

std::string cause_list(const std::vector<Cause>& causes, bool verbose) {
  // While a primitive is broken, the rest is in doubt, and is cut short.
  const bool is_brief = !verbose && !causes.empty() && !causes.front().primitive.empty();
  const size_t most = verbose ? causes.size() : is_brief ? 2 : 10;
  std::string text;
  for (size_t i = 0; i < std::min(most, causes.size()); ++i) {
    const std::string line = heading(causes[i], i + 1, causes.size());
    text += is_brief && i > 0 ? line + "  " + causes[i].parts.front().replay_line() + "\n"
                              : "\n" + line + details(causes[i], is_brief);
  }
  if (causes.size() > most)
    text +=
        fmt::format("and {} more, which --verbose and the reports show\n", causes.size() - most);
  return text;
}

}  // namespace kcts
