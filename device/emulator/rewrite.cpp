// kcts-rewrite IN OUT: turns preprocessed CUDA or HIP into C++ for the emulator. It changes only
// what macros cannot, and keeps every line where it was.
#include <algorithm>
#include <cctype>
#include <fstream>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

struct Token {
  std::string space;  // what precedes it: blanks, line markers and pragmas
  std::string text;
  bool in_system_header;
};

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$';
}

bool is_name(const std::string& text) {
  return !text.empty() && is_word_letter(text[0]) &&
         std::isdigit(static_cast<unsigned char>(text[0])) == 0;
}

size_t end_of_token(const std::string& source, size_t start) {
  size_t end = start;
  if (is_word_letter(source[start])) {
    const bool number = std::isdigit(static_cast<unsigned char>(source[start])) != 0;
    while (is_word_letter(source[end]) || (number && (source[end] == '\'' || source[end] == '.')))
      ++end;
    if (source[end] != '"' || source[end - 1] != 'R') return end;
    const std::string closer = ")" + source.substr(end + 1, source.find('(', end) - end - 1) + "\"";
    return std::min(source.find(closer, end), source.size() - closer.size()) + closer.size();
  }
  if (source[start] == '"' || source[start] == '\'') {
    for (++end; end < source.size() && source[end] != source[start]; ++end)
      end += source[end] == '\\' ? 1 : 0;
    return std::min(end + 1, source.size());
  }
  return start +
         (source.compare(start, 2, "::") == 0 || source.compare(start, 2, "->") == 0 ? 2 : 1);
}

std::vector<Token> tokenize(const std::string& source) {
  std::vector<Token> tokens;
  bool in_system_header = false;
  size_t space = 0;
  for (size_t at = 0; at < source.size();) {
    if (source[at] == '#') {
      const size_t end = std::min(source.find('\n', at), source.size());
      const std::string line = source.substr(at, end - at);
      // GCC also marks the expansion of a system macro, in the middle of a user's line, as system.
      if (line.starts_with("# "))
        in_system_header = line.find(" 3", line.rfind('"')) != std::string::npos;
      at = end;
    } else if (std::isspace(static_cast<unsigned char>(source[at])) != 0) {
      ++at;
    } else {
      const size_t end = end_of_token(source, at);
      tokens.push_back(
          {source.substr(space, at - space), source.substr(at, end - at), in_system_header});
      space = at = end;
    }
  }
  tokens.push_back({source.substr(space), "", true});
  return tokens;
}

class Rewriter {
 public:
  explicit Rewriter(const std::string& source) : tokens_(tokenize(source)) {}

  std::string run() {
    for (size_t i = 1; i + 3 < tokens_.size(); ++i) {
      const std::string word = text(i);
      if (word == "__shared__") rewrite_shared(i);
      if (is_triple(i, "<") && text(i - 1) != "operator") rewrite_launch(i);
      if (tokens_[i].in_system_header) continue;
      if (word == "__noinline__" && text(i - 1) != "(") text(i) = "__attribute__((noinline))";
      if (word == "asm" || word == "__asm__" || word == "__asm") rewrite_assembly(i);
      if (word == "memcpy" || word == "memmove") redirect_call(i, "::kcts::emu::copy_bytes");
      if (word == "memset") redirect_call(i, "::kcts::emu::set_bytes");
    }
    std::string result;
    for (const Token& token : tokens_) result += token.space + token.text;
    return result;
  }

 private:
  std::string& text(size_t i) { return tokens_.at(i).text; }

  bool is_triple(size_t i, const std::string& mark) {
    return text(i) == mark && text(i + 1) == mark && text(i + 2) == mark &&
           tokens_[i + 1].space.empty() && tokens_[i + 2].space.empty();
  }

  /// Removes tokens [first, end), leaving their line breaks, and returns them on one line.
  std::string cut(size_t first, size_t end) {
    std::string words;
    for (size_t i = first; i < end; ++i) {
      words += (i > first && !tokens_[i].space.empty() ? " " : "") + std::move(text(i));
      text(i).clear();
    }
    return words;
  }

  /// The bracket that matches the one at `i`, searching by `direction`.
  size_t partner(size_t i, const std::string& other, int direction) {
    const std::string self = text(i);
    const bool angles = self == "<" || self == ">";
    for (int depth = 0;; i += direction) {
      // Within round brackets, < and > are operators.
      if (angles && text(i) == (direction > 0 ? "(" : ")"))
        i = partner(i, direction > 0 ? ")" : "(", direction);
      depth += text(i) == self ? 1 : text(i) == other ? -1 : 0;
      if (depth == 0) return i;
    }
  }

  static bool is_attribute(const std::string& word) {
    return word == "alignas" || word == "__attribute__";
  }

  /// The names that the declaration in [first, end) declares.
  std::vector<size_t> declared_names(size_t first, size_t end) {
    std::vector<size_t> names(1);
    for (size_t i = first; i < end; ++i) {
      const std::string& word = text(i);
      if (is_attribute(word) || word == "decltype") {
        i = partner(i + 1, ")", 1);
      } else if (word == "[" || word == "{" || word == "<") {
        i = partner(i, word == "[" ? "]" : word == "{" ? "}" : ">", 1);
      } else if (word == ",") {
        names.push_back(0);
      } else if (is_name(word)) {
        names.back() = i;
      }
    }
    return names;
  }

  // `__shared__ float a[4], b;` becomes a struct with those members, and references to them.
  // `extern __shared__ float a[];` becomes a reference to the dynamic shared memory.
  void rewrite_shared(size_t at) {
    size_t first = at;
    while (std::string(";{}").find(text(first - 1).back()) == std::string::npos &&
           text(first - 1) != ":") {
      --first;
    }
    size_t end = at;
    bool dynamic = false;
    while (text(end) != ";") end = (text(end) == "{" ? partner(end, "}", 1) : end) + 1;
    for (size_t i = first; i < end; ++i) {
      dynamic |= text(i) == "extern";
      if (text(i) == "extern" || text(i) == "static" || text(i) == "__shared__") text(i) = " ";
    }
    const std::string type = "kcts_shared_" + std::to_string(at);
    std::string references;
    for (const size_t name : declared_names(first, end)) {
      references += " [[maybe_unused]] auto& " + text(name) + " = ";
      if (dynamic) {
        references += "*static_cast<" + type + text(name) + "*>(::kcts::emu::dynamic_shared());";
        text(name) = type + text(name);
      } else {
        references +=
            "::kcts::emu::shared<" + type + ">(\"" + text(name) + "\")." + text(name) + ";";
      }
    }
    for (size_t i = first; dynamic && i < end; ++i) {
      if (is_attribute(text(i))) cut(i, partner(i + 1, ")", 1) + 1);
    }
    text(first).insert(0, dynamic ? "typedef " : "struct " + type + " { ");
    text(end) = (dynamic ? ";" : "; };") + references;
  }

  /// The start of the kernel's name, which may be qualified, have template arguments or be
  /// bracketed.
  size_t start_of_kernel(size_t end) {
    size_t i = end - 1;
    while (true) {
      if (text(i) == ")") return partner(i, "(", -1);
      if (text(i) == ">") i = partner(i, "<", -1) - 1;
      if (text(i) == "]") i = partner(i, "[", -1) - 1;
      if (text(i - 1) != "::" && text(i - 1) != "." && text(i - 1) != "->") return i;
      if (!is_name(text(i - 2)) && text(i - 2) != ">") return i - 1;
      i -= 2;
    }
  }

  void rewrite_launch(size_t at) {
    size_t close = at + 3;
    while (!is_triple(close, ">") || text(close + 3) != "(") ++close;
    const std::string kernel = cut(start_of_kernel(at), at);
    cut(at, at + 3);
    text(at) = "::kcts::emu::configure(R\"name(" + kernel +
               ")name\", ::kcts::emu::Site{__builtin_FILE(), __builtin_LINE(), 0}, "
               "[=](auto... kcts_args) { " +
               kernel + "(kcts_args...); }, ";
    cut(close, close + 3);
    text(close) = ")";
    // Passed through a template, NULL would be a mere integer.
    for (size_t i = close + 3, end = partner(close + 3, ")", 1); i < end; ++i) {
      if (text(i) == "__null") text(i) = "nullptr";
    }
  }

  // Refused when it is reached, so that a header's unused functions do not stop the build.
  void rewrite_assembly(size_t at) {
    size_t open = at + 1;
    while (is_name(text(open))) ++open;
    if (text(open) != "(" || (is_name(text(at - 1)) && text(at - 1) != "else")) return;
    if (text(open + 1) == "\"\"" && text(open + 2)[0] != '"') return;  // only a compiler barrier
    if (text(open + 1).starts_with("\".set ")) return;                 // the prelude's own
    cut(at, partner(open, ")", 1) + 1);
    text(at) =
        "::kcts::emu::not_modelled(\"inline assembly\", {__builtin_FILE(), __builtin_LINE(), 0})";
  }

  void redirect_call(size_t at, const std::string& checked) {
    size_t first = at;
    if (text(at - 1) == "::") first = text(at - 2) == "std" ? at - 2 : at - 1;
    const std::string& before = text(first - 1);
    const bool declared_or_member = before == "." || before == "->" || before == "*" ||
                                    (is_name(before) && before != "return" && before != "else");
    if (text(at + 1) != "(" || declared_or_member) return;
    cut(first, at);
    text(at) = checked;
  }

  std::vector<Token> tokens_;
};

}  // namespace

int main(int argc, char** argv) {
  std::ifstream input(argc == 3 ? argv[1] : "");
  if (!input) {
    std::cerr << "usage: kcts-rewrite PREPROCESSED_SOURCE OUTPUT\n";
    return 2;
  }
  std::ostringstream source;
  source << input.rdbuf();
  try {
    const std::string result = Rewriter(source.str()).run();
    return (std::ofstream(argv[2]) << result << std::flush) ? 0 : 1;
  } catch (const std::out_of_range&) {
    std::cerr << argv[1] << ": a <<<...>>> launch or a __shared__ declaration is not closed\n";
    return 1;
  }
}
