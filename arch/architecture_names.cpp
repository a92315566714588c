// The names that people, compilers and PyTorch give to architectures.
#include <algorithm>
#include <cctype>

#include "arch/architectures.hpp"
#include "support/registry.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

constexpr size_t kLongestName = 200;
constexpr std::string_view kDigits = "0123456789";

using Words = std::vector<std::string>;

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

/// The runs of letters and digits, in lower case.
Words words_of(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  Words words = split(lower_case(text), ' ');
  std::erase(words, "");
  return words;
}

bool is_number(std::string_view text, std::string_view digits, size_t least, size_t most) {
  return text.size() >= least && text.size() <= most && text[0] >= '1' && text[0] <= '9' &&
         text.find_first_not_of(digits) == std::string_view::npos;
}

/// gfx942, with any features after it. Empty for anything else.
std::string amd_code(const Words& words) {
  std::string code;
  for (const std::string& word : words) {
    if (word != "sramecc" && word != "xnack") code += word;
  }
  return code.starts_with("gfx") && is_number(code.substr(3), "0123456789abcdef", 3, 4) ? code : "";
}

/// sm_90 from sm90, sm_90a, compute_90, 9.0 or (9, 0). Empty for anything else, and for a bare
/// number, since 90a could be either vendor's.
std::string nvidia_code(const Words& words) {
  std::string code = join(words, "");
  const size_t start = std::min(code.find_first_of(kDigits), code.size());
  const std::string prefix = code.substr(0, start);
  code.erase(0, start);
  if (code.ends_with('a') || code.ends_with('f')) code.pop_back();
  const bool is_capability =
      prefix.empty() && words.size() == 2 && words[0].size() + 1 == code.size();
  return (prefix == "sm" || prefix == "compute" || is_capability) && is_number(code, kDigits, 2, 3)
             ? "sm_" + code
             : "";
}

/// Whether some neighbouring words spell the product.
bool mentions(const Words& words, const std::string& product) {
  const std::string wanted = join(words_of(product), "");
  for (size_t first = 0; first < words.size(); ++first) {
    std::string run;
    for (size_t i = first; i < words.size() && run.size() < wanted.size(); ++i) run += words[i];
    if (run == wanted) return true;
  }
  return false;
}

}  // namespace

std::string Architectures::canonical(const std::string& name) const {
  if (entries_.contains(name) || name.size() > kLongestName) return name;
  for (const auto& entry : entries_) {
    if (lower_case(entry.first) == lower_case(name)) return entry.first;
  }
  const Words words = words_of(name);
  for (const std::string& code : {amd_code(words), nvidia_code(words)}) {
    if (!code.empty()) return code;
  }
  std::set<std::string> meant;
  for (const auto& [product, arch] : products_) {
    if (mentions(words, product)) meant.insert(arch);
  }
  return meant.size() == 1 ? *meant.begin() : name;
}

const Architecture& Architectures::find(const std::string& name) const {
  return find_named(entries_, canonical(name), "architecture");
}

Architecture Architectures::find_or_unlisted(const std::string& name) const {
  const std::string code = canonical(name);
  if (!code.empty() && !entries_.contains(code)) {
    if (code == amd_code(words_of(code))) return unlisted(code, "amd");
    if (code == nvidia_code(words_of(code))) return unlisted(code, "nvidia");
  }
  return find(code);
}

}  // namespace kcts
