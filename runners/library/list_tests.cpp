// kcts_list_tests: from a program's defaults, flags and environment to a command for each test.
#include <kcts/library.h>
#include <kcts/test_program.h>
#include <stdio_ext.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "support/text.hpp"

namespace kcts {
namespace {

using Words = std::vector<std::string>;

/// Options of `kcts run`, such as `--tier=gate`, by name. That command checks them.
using Choices = std::map<std::string, Words>;

/// Not every KCTS_ variable is meant for us, so these are listed. A flag may name any option.
constexpr std::array kOptionsWithVariables = {
    "tier",   "seed",    "cases", "target",    "profile",  "expect", "corpus", "out",
    "budget", "timeout", "jobs",  "max-bytes", "must-run", "skip",   "repeat", "skip-absent-gpu"};
constexpr std::array kRepeatableOptions = {"target", "profile", "expect",
                                           "corpus", "skip",    "without"};
/// A replay line must work in any folder.
constexpr std::array kOptionsWithPaths = {"--profile", "--arch-file", "--expect",
                                          "--corpus",  "--out",       "--kernels"};

template <class Names>
bool is_among(const Names& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
}

Words words_of(const char* const* strings) {
  Words words;
  while (*strings != nullptr) words.emplace_back(*strings++);
  return words;
}

std::string name_in(const std::string& option) { return option.substr(0, option.find('=')); }

Choices choices_in_environment() {
  Choices choices;
  for (const std::string name : kOptionsWithVariables) {
    std::string variable = "KCTS_" + name;
    for (char& letter : variable)
      letter = letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
    const char* value = std::getenv(variable.c_str());
    if (value != nullptr && *value != '\0') choices["--" + name] = {"--" + name + "=" + value};
  }
  return choices;
}

Choices choices_in_flags(const Words& argv) {
  Choices choices;
  for (const std::string& word : argv) {
    if (!word.starts_with("--kcts_") && !word.starts_with("--kcts-")) continue;
    const std::string flag = word.substr(std::size("--kcts"));
    std::string name = name_in(flag);
    std::ranges::replace(name, '_', '-');
    Words& given = choices["--" + name];
    if (!is_among(kRepeatableOptions, name)) given.clear();
    given.push_back("--" + name + flag.substr(name.size()));
  }
  return choices;
}

/// Each option with its value in the same word, as in `--tier=gate`.
Words joined_to_values(const Words& arguments) {
  Words options;
  for (const std::string& word : arguments) {
    const bool is_value = !word.starts_with("--") && !options.empty() &&
                          options.back().starts_with("--") &&
                          name_in(options.back()) == options.back();
    if (is_value) {
      options.back() += "=" + word;
    } else {
      options.push_back(word);
    }
  }
  return options;
}

std::string anchored(const std::string& option, const std::string& program_name) {
  const std::string name = name_in(option);
  if (!is_among(kOptionsWithPaths, name) || option.size() <= name.size() + 1) return option;
  std::string path = option.substr(name.size() + 1);
  constexpr std::string_view kMark = "{program}";
  if (const size_t at = path.find(kMark); at != std::string::npos)
    path.replace(at, kMark.size(), program_name);
  std::error_code error;
  const std::string whole = std::filesystem::absolute(path, error);
  return name + "=" + (error ? path : whole);
}

struct Setup {
  Words targets;
  Words options;
};

Setup setup_of(const kcts_test_program& program, const std::string& program_name) {
  Choices choices = choices_in_flags(words_of(program.argv));
  choices.merge(choices_in_environment());
  Setup setup = {words_of(program.targets), joined_to_values(words_of(program.arguments))};
  std::erase_if(setup.options, [&](auto& option) { return choices.contains(name_in(option)); });
  if (const auto chosen = choices.extract("--target")) {
    setup.targets.clear();
    for (const std::string& option : chosen.mapped()) {
      const std::string list = option.substr(std::min(option.size(), std::size("--target")));
      for (const std::string& entry : split(list, ',')) {
        const std::string target(trim(entry));
        if (!is_among(setup.targets, target)) setup.targets.push_back(target);
      }
    }
  }
  for (const auto& choice : choices)
    setup.options.insert(setup.options.end(), choice.second.begin(), choice.second.end());
  for (std::string& option : setup.options) option = anchored(option, program_name);
  return setup;
}

/// A name for each target, in which no character means anything to a filter.
Words names_for(const Words& targets) {
  Words names;
  for (std::string name : targets) {
    std::ranges::replace_if(
        name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    while (name.empty() || is_among(names, name)) name += '_';
    names.push_back(name);
  }
  return names;
}

[[noreturn]] void serve_as_worker(const kcts_plugin* plugin) {
  __fpurge(stdout);  // the greeting of the framework's `main`, unless it has gone out already
  std::exit(kcts_serve(plugin));
}

}  // namespace
}  // namespace kcts

const char* kcts_list_tests(const kcts_test_program* program,
                            void (*add)(void* user, const char* op, const char* name,
                                        const char* const* command),
                            void* user) {
  using namespace kcts;
  const kcts_plugin* plugin = program->plugin;
  const Words argv = words_of(program->argv);
  if (argv.size() == 2 && argv[1] == "worker") serve_as_worker(plugin);
  static const kcts_plugin* const kServed = plugin;
  if (plugin != nullptr && plugin != kServed)
    return "a program is the worker of one plug-in, which must be the first that it registers";

  std::error_code error;
  const std::filesystem::path self = std::filesystem::canonical("/proc/self/exe", error);
  const Setup setup = setup_of(*program, self.filename());
  const Words names = names_for(setup.targets);
  const char* reason = names.empty() ? "no target is named" : "the plug-in offers none of the ops";
  for (size_t i = 0; kcts_op_name(i) != nullptr; ++i) {
    const std::string op = kcts_op_name(i);
    if (plugin != nullptr && plugin->offers(op.c_str()) == 0) continue;
    for (size_t j = 0; j < names.size(); ++j) {
      const std::string part = op + "." + names[j];  // of the run in --out
      std::vector<const char*> command = {
          program->kcts, "run",
          "--op",        op.c_str(),
          "--target",    setup.targets[j].c_str(),
          "--impl",      plugin == nullptr ? "builtin" : self.c_str(),
          "--part",      part.c_str(),
          "--shard",     "0/1"};  // the framework has sharded already
      for (const std::string& option : setup.options) command.push_back(option.c_str());
      command.push_back(nullptr);
      add(user, op.c_str(), names[j].c_str(), command.data());
      reason = nullptr;
    }
  }
  return reason;
}
