#include "cases/text/pasted.hpp"

#include <algorithm>
#include <span>

#include "cases/families/case_space.hpp"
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
  for (size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    if (quote == 0 && letter == '\\' && i + 1 < line.size()) {
      words.back() += line[++i];
    } else if (letter == quote || (quote == 0 && (letter == '\'' || letter == '"'))) {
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

void add_options(ReplayOptions& options, std::span<const std::string> words) {
  const std::vector<std::string> known = {"--target",      "--impl",    "--arch-file", "--profile",
                                          "--timeout",     "--warm-up", "--expect",    "--dump",
                                          "--python",      "--in",      "--tensor",    "--out",
                                          "--shrink-time", "--repeat",  "--without",   "--kernels"};
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--shrink") continue;
    const size_t equals = words[i].find('=');
    const std::string name = words[i].substr(0, equals);
    require(name.starts_with("--"), "'{}' is neither an option nor joined to the case by a comma",
            excerpt(words[i]));
    if (std::ranges::count(known, name) == 0) refuse_unknown("option", name, known);
    require(equals != std::string::npos || i + 1 < words.size(), "{} has no value", name);
    options.emplace(name, equals == std::string::npos ? words[++i] : words[i].substr(equals + 1));
  }
}

/// If the text starts with an op's name, a refusal shows one of its cases.
Case parse_or_show(const std::string& text) {
  try {
    return Case::parse(text);
  } catch (const InputError& error) {
    const std::string op = text.substr(0, text.find(':'));
    if (std::ranges::count(ops_with_cases(), op) == 0) throw;
    refuse_case(op, error.what());
  }
}

}  // namespace

ReplayOptions parse_options(std::string_view text) {
  ReplayOptions options;
  add_options(options, words_of(text));
  return options;
}

PastedCase parse_pasted(std::string_view line) {
  const std::string whole = plain(trim(line));
  const size_t start = start_of_case(whole);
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

  PastedCase pasted{parse_or_show(text)};
  std::vector<std::string> before = words_of(whole.substr(0, start));
  const auto is_option = [](const std::string& word) { return word.starts_with("--"); };
  const auto prompt_end = std::ranges::find_if(before, [&](const std::string& word) {
    return is_option(word) || word.find('=') != std::string::npos;
  });
  add_options(pasted.options, {prompt_end, before.end()});
  add_options(pasted.options, std::span(words).subspan(i));
  return pasted;
}

std::vector<PastedCase> parse_pasted_lines(std::string_view text, const std::string& path) {
  std::vector<PastedCase> cases;
  const std::vector<std::string> lines =
      split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n');
  std::string line;
  std::string above;
  bool is_in_comment = false;
  for (size_t i = 0; i < lines.size(); ++i) {
    const size_t mark = std::min(lines[i].find('#'), lines[i].size());
    const std::string comment(trim(lines[i].substr(std::min(mark + 1, lines[i].size()))));
    line += trim(std::string_view(lines[i]).substr(0, mark));
    if (line.empty()) {
      const bool has_comment = mark < lines[i].size();
      if (!has_comment || !is_in_comment) above.clear();
      if (!comment.empty()) above += (above.empty() ? "" : "\n") + comment;
      is_in_comment = has_comment;
      continue;
    }
    is_in_comment = false;
    if (line.ends_with('\\') && i + 1 < lines.size()) {
      line.back() = ' ';
      continue;
    }
    const bool is_fence = line.starts_with("```") && line.find(':') == std::string::npos;
    try {
      if (!is_fence) {
        PastedCase& pasted = cases.emplace_back(parse_pasted(line));
        pasted.reason = comment.empty() ? above : comment;
        pasted.line = i + 1;
        require_valid(pasted.c);
      }
    } catch (const InputError& error) {
      refuse("{}:{}: {}", path, i + 1, error.what());
    }
    line.clear();
  }
  return cases;
}

}  // namespace kcts
