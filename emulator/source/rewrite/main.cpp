// kcts-rewrite IN OUT: turns preprocessed CUDA or HIP into C++ for the emulator. It changes only
// what macros cannot, and keeps every line where it was.
#include <fstream>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "device_code.hpp"

namespace {

using namespace kcts::rewrite;

class Rewriter : Tokens {
 public:
  using Tokens::Tokens;

  std::string run() {
    mark_device_code(*this);
    for (size_t i = 1; i + 3 < size(); ++i) {
      const std::string word = text(i);
      if (word == "__shared__") rewrite_shared(i);
      if (is_triple(i, "<") && text(i - 1) != "operator") rewrite_launch(i);
      if (at(i).in_system_header) continue;
      if (word == "__noinline__" && text(i - 1) != "(") text(i) = "__attribute__((noinline))";
      if (word == "asm" || word == "__asm__" || word == "__asm") rewrite_assembly(i);
      if (word == "memcpy" || word == "memmove") redirect_call(i, "::kcts::emu::copy_bytes");
      if (word == "memset") redirect_call(i, "::kcts::emu::set_bytes");
      if (word == "malloc") redirect_call(i, "::kcts::emu::allocate_bytes");
    }
    return source();
  }

 private:
  bool is_triple(size_t i, const std::string& mark) {
    return text(i) == mark && text(i + 1) == mark && text(i + 2) == mark &&
           at(i + 1).space.empty() && at(i + 2).space.empty();
  }

  /// The names that the declaration in [first, end) declares.
  std::vector<size_t> declared_names(size_t first, size_t end) {
    std::vector<size_t> names(1);
    for (size_t i = first; i < end; ++i) {
      const std::string& word = text(i);
      if (is_attribute(word) || word == "decltype") {
        i = partner(i + 1);
      } else if (word == "[" || word == "{" || word == "<") {
        i = partner(i);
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
    while (text(end) != ";") end = (text(end) == "{" ? partner(end) : end) + 1;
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
      if (is_attribute(text(i))) cut(i, partner(i + 1) + 1);
    }
    text(first).insert(0, dynamic ? "typedef " : "struct " + type + " { ");
    text(end) = (dynamic ? ";" : "; };") + references;
  }

  /// The start of the kernel's name, which may be qualified, have template arguments or be
  /// bracketed.
  size_t start_of_kernel(size_t end) {
    size_t i = end - 1;
    while (true) {
      if (text(i) == ")") return partner(i);
      if (text(i) == ">") i = partner(i) - 1;
      if (text(i) == "]") i = partner(i) - 1;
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
    for (size_t i = close + 3, end = partner(close + 3); i < end; ++i) {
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
    cut(at, partner(open) + 1);
    text(at) =
        "::kcts::emu::not_modelled(\"inline assembly\", {__builtin_FILE(), __builtin_LINE(), 0})";
  }

  void redirect_call(size_t at, const std::string& checked) {
    size_t first = at;
    if (text(at - 1) == "::") first = text(at - 2) == "std" ? at - 2 : at - 1;
    const std::string& before = text(first - 1);
    const bool declared_or_member = before == "." || before == "->" || before == "*" ||
                                    before == "::" ||
                                    (is_name(before) && before != "return" && before != "else");
    if (text(at + 1) != "(" || declared_or_member) return;
    cut(first, at);
    text(at) = checked;
  }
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
    std::cerr << argv[1]
              << ": a launch, a __shared__ declaration or a device function is not closed\n";
    return 1;
  }
}
