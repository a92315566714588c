#include "support/text.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "support/error.hpp"

namespace kcts {
namespace {

template <class Number>
Number parse_number(std::string_view text, std::string_view what, std::string_view kind) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(end - text.size(), end, value);
  require(error != std::errc::result_out_of_range, "{}: {} is out of range", what, excerpt(text));
  require(error == std::errc() && stop == end, "{} must be {}, not '{}'", what, kind,
          excerpt(text));
  return value;
}

}  // namespace

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string excerpt(std::string_view text) {
  constexpr size_t kLongest = 200;
  std::string shown;
  for (const char letter : text.substr(0, kLongest)) {
    const auto byte = static_cast<unsigned char>(letter);
    shown += byte < 0x20 || byte > 0x7E ? fmt::format("\\x{:02x}", byte) : std::string(1, letter);
  }
  return text.size() > kLongest ? shown + "..." : shown;
}

bool matches_glob(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::vector<std::string> matching_names(const std::vector<std::string>& names,
                                        const std::vector<std::string>& globs,
                                        std::string_view what) {
  for (const std::string& glob : globs) {
    if (std::none_of(names.begin(), names.end(),
                     [&](auto& name) { return matches_glob(glob, name); })) {
      refuse("no {} matches '{}'; {}", what, excerpt(glob), suggestion(glob, names));
    }
  }
  std::vector<std::string> chosen = names;
  std::erase_if(chosen, [&](const std::string& name) {
    return !globs.empty() && std::none_of(globs.begin(), globs.end(),
                                          [&](auto& glob) { return matches_glob(glob, name); });
  });
  return chosen;
}

std::string shell_quote(const std::string& word) {
  const char* safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./";
  if (!word.empty() && word.find_first_not_of(safe) == std::string::npos) return word;
  return "'" + join(split(word, '\''), "'\\''") + "'";
}

int64_t parse_integer(std::string_view text, std::string_view what) {
  return parse_number<int64_t>(text, what, "a whole number");
}

double parse_real(std::string_view text, std::string_view what) {
  return parse_number<double>(text, what, "a number");
}

std::string read_text_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  require(file.is_open(), "cannot read {}: {}", path, std::strerror(errno));
  require(!std::filesystem::is_directory(path), "{} is a folder, not a file", path);
  std::string text;
  for (std::array<char, 1 << 16> piece; file.read(piece.data(), piece.size()).gcount() > 0;) {
    text.append(piece.data(), file.gcount());
    require(text.size() <= kLongestText, "{} is past the limit of 64 MiB", path);
  }
  require(text.find('\0') == std::string::npos, "{} is not UTF-8 text; save it as UTF-8", path);
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

}  // namespace kcts
