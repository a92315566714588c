// How a command declares its options. Only command_line.cpp sees the library that parses them, as
// it is slow to compile.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runners/results/result.hpp"

namespace kcts {

struct Option {
  /// Takes one value, or refuses it.
  using Reader = std::function<void(const std::string&)>;
  enum class Takes : uint8_t { nothing, one, last, two, many };

  std::string name;  // such as `--out`; with no dashes, it is positional
  std::string type;  // what the help shows for a value
  Reader read;
  std::string help;
  Takes takes = Takes::one;
  bool is_required = false;
  /// Every command accepts it, before or after its name. Those that declare it are given it.
  bool is_global = false;
  /// Its value may be blank, or look like an option.
  bool is_free_text = false;
  /// It is positional, and takes all the words after `--`.
  bool takes_rest = false;
  std::string variable = {};  // of the environment, which gives its default
  /// Is given the value if the command line is refused, for whatever cause.
  Reader on_refusal = nullptr;
};

/// A command's options, in the order of its help. Each sets a variable that must outlive the list.
class OptionList {
 public:
  Option& add(const std::string& name, const std::string& type, Option::Reader read,
              const std::string& help);

  Option& flag(const std::string& name, bool& is_set, const std::string& help);
  Option& text(const std::string& name, std::string& value, const std::string& help);
  /// A named option may be repeated, and a positional one takes all the words.
  Option& texts(const std::string& name, std::vector<std::string>& values, const std::string& help);
  /// From 1 to `most`.
  Option& count(const std::string& name, int64_t& number, int64_t most, const std::string& help);
  /// In seconds, from `least` on.
  Option& time(const std::string& name, std::optional<double>& seconds, double least,
               const std::string& help);
  /// The same, rounded up.
  Option& time(const std::string& name, int64_t& seconds, double least, const std::string& help);

  [[nodiscard]] const std::deque<Option>& all() const { return options_; }

 private:
  std::deque<Option> options_;
};

struct Command {
  std::string name;
  std::string summary;  // empty to hide it from the help
  OptionList options;
  std::function<ExitStatus()> run;
};

/// `Options` holds what the command can be told, and has a member `declare(OptionList&)`.
template <class Options>
Command make_command(const char* name, const char* summary, ExitStatus (*run)(const Options&)) {
  const auto options = std::make_shared<Options>();
  Command command{name, summary, {}, [=] { return run(*options); }};
  options->declare(command.options);
  return command;
}

}  // namespace kcts
