#include "runners/engine/tensors/privacy.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace kcts {
namespace {

constexpr const char* kWithheld = "withheld, as the tensors may be private";

std::string with_numbers_masked(const std::string& text) {
  std::string masked;
  for (size_t i = 0; i < text.size();) {
    if (std::isdigit(static_cast<unsigned char>(text[i])) == 0) {
      masked += text[i++];
    } else {
      i = text.find_first_not_of("0123456789abcdefx", i);
      masked += 'N';
    }
  }
  return masked;
}

/// The elements' names, their count, and the variant that they match.
std::string judge_evidence(const std::string& evidence) {
  std::vector<std::string> lines;
  for (const std::string& line : split(evidence, '\n')) {
    if (const size_t values = line.find("   got "); values != std::string::npos) {
      lines.push_back(line.substr(0, values) + " is wrong");
    } else if (line.find(" elements judged are ") != std::string::npos ||
               line.find("matches ") != std::string::npos) {
      lines.push_back(line);
    }
  }
  lines.push_back(fmt::format("the values are {}", kWithheld));
  return join(lines, "\n");
}

std::string safe_evidence(const Finding& finding) {
  const std::string& evidence = finding.evidence;
  if (finding.kind >= Kind::wrong_value) return judge_evidence(evidence);
  if (finding.kind == Kind::error) return fmt::format("the message is {}", kWithheld);
  if (finding.kind == Kind::timeout) return evidence;
  // An address may be an index from a tensor. The lines after the first give a place in the code.
  const size_t end = std::min(evidence.find('\n'), evidence.size());
  return with_numbers_masked(evidence.substr(0, end)) + evidence.substr(end);
}

}  // namespace

Result without_values(Result result) {
  for (Finding& finding : result.findings) finding.evidence = safe_evidence(finding);
  for (Finding& finding : result.warnings) finding.evidence = safe_evidence(finding);
  for (Finding& finding : result.shrunk_findings) finding.evidence = safe_evidence(finding);
  if (result.status == Status::unsupported || (result.status == Status::weak && !result.sampled))
    result.reason = fmt::format("the reason is {}", kWithheld);
  if (result.status == Status::not_modelled) result.reason = with_numbers_masked(result.reason);
  if (const size_t quoted = result.reason.find(" (");
      result.status == Status::xpass && quoted != std::string::npos)
    result.reason.resize(quoted);
  result.script.clear();
  result.bits = 0;
  return result;
}

}  // namespace kcts
