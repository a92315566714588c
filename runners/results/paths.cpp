#include "runners/results/paths.hpp"

#include <cstdlib>

namespace kcts {
namespace {

/// With no slash at its end, so empty if it is the root.
const std::string& home() {
  static const std::string folder = [] {
    const char* variable = std::getenv("HOME");
    const std::string path = variable == nullptr ? "" : variable;
    return path.substr(0, path.find_last_not_of('/') + 1);
  }();
  return folder;
}

}  // namespace

std::string implementation_name(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

std::string without_home(std::string text) {
  if (home().empty()) return text;
  const std::string folder = home() + "/";
  for (size_t at = 0; (at = text.find(folder, at)) != std::string::npos; ++at) {
    const bool is_inside_a_path =
        at > 0 && std::isalnum(static_cast<unsigned char>(text[at - 1])) != 0;
    if (!is_inside_a_path) text.replace(at, home().size(), "~");
  }
  return text;
}

void remove_home(Result& result) {
  result.reason = without_home(result.reason);
  for (Finding& finding : result.findings) finding.evidence = without_home(finding.evidence);
  for (Finding& finding : result.warnings) finding.evidence = without_home(finding.evidence);
}

}  // namespace kcts
