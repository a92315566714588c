// CLI11 sorts the words and writes the help. The options read their own values, as CLI11 takes
// `010` for 8, and lets `nan` into any range.
#include "runners/cli/command_line.hpp"

#include <CLI/CLI.hpp>

#include "runners/cli/version.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

using Takes = Option::Takes;

CLI::Option* add_to(CLI::App& app, const Option& option) {
  if (option.takes == Takes::nothing) return app.add_flag(option.name, option.help);
  CLI::Option* added = app.add_option(option.name, CLI::callback_t(), option.help);
  added->type_name(option.type)->required(option.is_required)->envname(option.variable);
  if (option.takes == Takes::last) added->take_last();
  if (option.takes == Takes::two) added->expected(2)->allow_extra_args();
  if (option.takes == Takes::many)
    added->expected(1, -1)->allow_extra_args(added->get_positional());
  return added;
}

/// An option, and what the command line has for it.
struct Given {
  const Option& option;
  const CLI::Option& found;

  /// An unset shell variable leaves an option with no text, or with the next option as its text.
  void require_values() const {
    if (option.takes == Takes::nothing || option.is_free_text) return;
    for (const std::string& value : found.results()) {
      require(!trim(value).empty(), "{} must not be empty", found.get_name());
      require(!value.starts_with("--") || found.get_positional(),
              "{} needs a value, but is followed by {}", found.get_name(), excerpt(value));
    }
  }

  void read() const {
    if (found.empty() || (option.takes == Takes::nothing && !found.as<bool>())) return;
    if (option.takes == Takes::last) return option.read(found.results().back());
    for (const std::string& value : found.results()) option.read(value);
  }
};

class CommandLine {
 public:
  explicit CommandLine(std::span<const Command> commands) : commands_(commands) {
    app_.set_version_flag("--version", kRelease);
    app_.footer(
        "Exit status: 0 conforms; 1 does not conform; 2 bad usage or input; 3 nothing was "
        "tested, or the run could not finish.");
    app_.fallthrough();
    app_.allow_extras();
    app_.require_subcommand(0, 1);
    for (const Command& command : commands) add(command);
  }

  int run(std::span<const char* const> arguments) {
    try {
      parse(arguments);
    } catch (const CLI::ParseError& request) {
      return app_.exit(request);  // for help, or for the version
    } catch (const InputError& error) {
      print_error(error.what());
      tell_of_refusal();
      return kBadInput;
    }
    if (const Command* command = chosen()) return command->run();
    fmt::print(stderr, "{}", app_.help());
    return kBadInput;
  }

 private:
  void add(const Command& command) {
    CLI::App& own = *app_.add_subcommand(command.name, command.summary);
    if (command.summary.empty()) own.group("");
    for (const Option& option : command.options.all()) {
      if (option.is_global && !globals_.contains(option.name))
        globals_[option.name] = add_to(app_, option);
      given_[&command].push_back(
          {option, option.is_global ? *globals_[option.name] : *add_to(own, option)});
    }
  }

  [[nodiscard]] const Command* chosen() const {
    const auto command = std::ranges::find_if(
        commands_, [&](const Command& c) { return app_.got_subcommand(c.name); });
    return command == commands_.end() ? nullptr : &*command;
  }

  /// That of the first command that is named; null if it has none.
  [[nodiscard]] const Option* taker_of_rest(std::span<const char* const> arguments) const {
    for (const std::string_view word : arguments) {
      const auto command = std::ranges::find(commands_, word, &Command::name);
      if (command == commands_.end()) continue;
      const auto option = std::ranges::find(command->options.all(), true, &Option::takes_rest);
      return option == command->options.all().end() ? nullptr : &*option;
    }
    return nullptr;
  }

  void parse(std::span<const char* const> arguments) {
    const Option* taker = taker_of_rest(arguments);
    const auto dashes =
        taker == nullptr ? arguments.end() : std::ranges::find(arguments, std::string_view("--"));
    std::vector<std::string> reversed;
    for (const std::string_view word : std::span(arguments.begin(), dashes)) {
      // CLI11 would take the next word as the value of `--option=`.
      const bool lacks_value = word.starts_with("--") && word.find('=') == word.size() - 1;
      reversed.emplace(reversed.begin(), word.substr(0, word.size() - (lacks_value ? 1 : 0)));
      if (lacks_value) reversed.emplace(reversed.begin());
    }
    try {
      app_.parse(reversed);
      require_known_words();
      for (const Given& given : given_[chosen()]) given.read();
      if (dashes != arguments.end()) std::for_each(dashes + 1, arguments.end(), taker->read);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() == 0) throw;
      require_known_words();  // a misspelt option is the likelier cause
      refuse("{}", error.what());
    }
  }

  void require_known_words() {
    const Command* command = chosen();
    for (const Given& given : given_[command]) given.require_values();
    const std::vector<std::string> extras = app_.remaining(true);
    if (extras.empty()) return;
    if (command == nullptr) refuse_unknown("command", extras.front(), command_names());
    refuse_unknown("option", extras.front().substr(0, extras.front().find('=')),
                   option_names(*command));
  }

  [[nodiscard]] std::vector<std::string> command_names() const {
    std::vector<std::string> names;
    for (const Command& command : commands_) {
      if (!command.summary.empty()) names.push_back(command.name);
    }
    std::ranges::sort(names);
    return names;
  }

  [[nodiscard]] std::vector<std::string> option_names(const Command& command) const {
    std::vector<std::string> names;
    const CLI::App& own = *app_.get_subcommand(command.name);
    for (const CLI::Option* option : own.get_options()) {
      if (option->nonpositional()) names.push_back(option->get_name());
    }
    for (const auto& global : globals_) names.push_back(global.first);
    return names;
  }

  void tell_of_refusal() {
    for (const Given& given : given_[chosen()]) {
      if (!given.option.on_refusal) continue;
      for (const std::string& value : given.found.results()) given.option.on_refusal(value);
    }
  }

  std::span<const Command> commands_;
  CLI::App app_{"A conformance suite for FP8 and ragged GPU kernels", "kcts"};
  std::map<std::string, const CLI::Option*> globals_;
  std::map<const Command*, std::vector<Given>> given_;
};

}  // namespace

int run_command_line(std::span<const Command> commands, std::span<const char* const> arguments) {
  return CommandLine(commands).run(arguments);
}

}  // namespace kcts
