#include "cases/pasted.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace kcts {
namespace {

/// Puts plain characters for those of word processors and web pages.
std::string plain(std::string_view line) {
  std::string text(line);
  for (const auto& [fancy, simple] :
       std::initializer_list<std::pair<std::string_view, const char*>>{{"\u00a0", " "},
                                                                       {"\u200b", ""},
                                                                       {"\u2018", "'"},
                                                                       {"\u2019", "'"},
                                                                       {"\u201c", "\""},
                                                                       {"\u201d", "\""}}) {
    for (size_t at = 0; (at = text.find(fancy, at)) != std::string::npos;)
      text.replace(at, fancy.size(), simple);
  }
  return text;
}

/// Splits at spaces outside quotes, and drops the quotes and backticks.
std::vector<std::string> words_of(std::string_view line) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (const char letter : line) {
    if (letter == quote || (quote == 0 && (letter == '\'' || letter == '"'))) {
      quote = quote == 0 ? letter : '\0';
    } else if (quote == 0 && (letter == ' ' || letter == '\t')) {
      words.emplace_back();
    } else if (letter != '`') {
      words.back() += letter;
    }
  }
  std::erase(words, "");
  return words;
}

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// Where `op:v1:` starts, or 0 if nothing looks like it.
size_t start_of_case(std::string_view line) {
  size_t start = line.find(":v");
  if (start == std::string_view::npos) return 0;
  while (start > 0 && is_name_letter(line[start - 1])) --start;
  return start;
}

}  // namespace

PastedCase parse_pasted(std::string_view line) {
  const std::string whole = plain(trim(line));
  const size_t start = start_of_case(whole);
  require(whole.substr(0, start).find('=') == std::string::npos,
          "'{}' has fields or options before the case", excerpt(line));
  std::string rest = whole.substr(start);
  // A full stop, and a quote that was opened before the case.
  if (rest.ends_with('.')) rest.pop_back();
  for (const char quote : {'\'', '"'}) {
    if (std::count(whole.begin(), whole.begin() + start, quote) % 2 == 1 &&
        rest.find(quote) != std::string::npos)
      rest.erase(rest.find(quote), 1);
  }
  const std::vector<std::string> words = words_of(rest);
  std::string text;
  size_t i = 0;
  const auto goes_on = [&](const std::string& word) {
    return text.empty() || std::string_view(",=:/").find(text.back()) != std::string_view::npos ||
           std::string_view(",=/").find(word.front()) != std::string_view::npos;
  };
  while (i < words.size() && !words[i].starts_with("--") && goes_on(words[i])) text += words[i++];

  PastedCase pasted{Case::parse(text)};
  for (; i < words.size(); ++i) {
    const size_t equals = words[i].find('=');
    require(words[i].starts_with("--"),
            "'{}' follows the case, but is neither an option nor joined to it by a comma",
            excerpt(words[i]));
    require(equals != std::string::npos || i + 1 < words.size(), "the line is cut off after {}",
            excerpt(words[i]));
    const std::string name = words[i].substr(0, equals);
    pasted.options.emplace(name,
                           equals == std::string::npos ? words[++i] : words[i].substr(equals + 1));
  }
  return pasted;
}

std::vector<PastedCase> parse_pasted_lines(std::string_view text, const std::string& path) {
  std::vector<PastedCase> cases;
  const std::vector<std::string> lines =
      split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n');
  std::string line;
  for (size_t i = 0; i < lines.size(); ++i) {
    line += trim(std::string_view(lines[i]).substr(0, lines[i].find('#')));
    if (line.ends_with('\\') && i + 1 < lines.size()) {
      line.back() = ' ';
      continue;
    }
    const bool is_fence = line.starts_with("```") && line.find(':') == std::string::npos;
    try {
      if (!line.empty() && !is_fence) require_valid(cases.emplace_back(parse_pasted(line)).c);
    } catch (const InputError& error) {
      refuse("{}:{}: {}", path, i + 1, error.what());
    }
    line.clear();
  }
  return cases;
}

}  // namespace kcts
