#include "runners/reports/characters.hpp"

#include "runners/results/result.hpp"

namespace kcts {

std::string markup_characters(const std::string& text) {
  const std::string valid = valid_utf8(text);
  std::string kept;
  for (std::string_view rest = valid; !rest.empty();) {
    const char byte = rest.front();
    const bool is_control = static_cast<unsigned char>(byte) < ' ' && byte != '\n' && byte != '\t';
    const bool is_reserved = rest.starts_with("\xEF\xBF\xBE") || rest.starts_with("\xEF\xBF\xBF");
    kept += is_control || is_reserved ? "\xEF\xBF\xBD" : rest.substr(0, 1);
    rest.remove_prefix(is_reserved ? 3 : 1);
  }
  return kept;
}

}  // namespace kcts
