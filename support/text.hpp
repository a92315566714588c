#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kcts {

std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string_view trim(std::string_view text);

/// The start of `text`, with control characters escaped: safe to show in a message.
std::string excerpt(std::string_view text);

/// Shell-style matching, with `*`, `?` and `[...]`.
bool matches_glob(const std::string& pattern, const std::string& text);

/// The names that match any of `globs`, or all if there are none. Refuses a glob that matches none.
std::vector<std::string> matching_names(const std::vector<std::string>& names,
                                        const std::vector<std::string>& globs,
                                        std::string_view what);

/// `word` as one argument of a POSIX shell.
std::string shell_quote(const std::string& word);

/// These refuse anything but one whole number, and name `what` when they do.
int64_t parse_integer(std::string_view text, std::string_view what);
double parse_real(std::string_view text, std::string_view what);

/// Of a text file, and of one line of a results file.
inline constexpr size_t kLongestText = size_t{1} << 26;

/// A UTF-8 file's text, without its byte-order mark.
std::string read_text_file(const std::string& path);

/// A text file that is built into the program.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace kcts
