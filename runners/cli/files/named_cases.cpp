#include "runners/cli/files/named_cases.hpp"

#include "runners/cli/files/line_file.hpp"
#include "support/text.hpp"

namespace kcts {

std::vector<PastedCase> cases_named_by(const std::string& word) {
  if (path_exists(word)) return parse_pasted_lines(read_text_file(word), word);
  require(word.find(':') != std::string::npos,
          "'{}' is neither a file nor a case, which reads op:v1:key=value,key=value",
          excerpt(word));
  PastedCase pasted = parse_pasted(word);
  require_valid(pasted.c);
  return {std::move(pasted)};
}

}  // namespace kcts
