#pragma once

#include <map>
#include <set>

#include "tokens.hpp"

namespace kcts::rewrite {

// Words that the prelude's macros leave for the rewriter.
inline constexpr std::string_view kDeviceMark = "kcts_device_mark";
inline constexpr std::string_view kKernelMark = "kcts_kernel_mark";
inline constexpr std::string_view kBoundsMark = "kcts_bounds_mark";
inline constexpr std::string_view kMeetingMark = "kcts_meeting_mark";

/// A kernel, a device function, or a lambda in one of these.
struct Function {
  std::string name;  // empty for a lambda or an `operator()`
  size_t open = 0;   // its body's braces; 0 in a declaration
  size_t close = 0;
  size_t parameters = 0;  // the bracket that opens them; 0 in a lambda
  std::string variable;   // the one that a lambda initialises, if any
  size_t bounds = 0;      // where its `__launch_bounds__` is, or 0
  bool is_kernel = false;
  bool is_implicit = false;  // an operator, constructor or destructor: no name shows its calls
  bool meets = false;        // it may reach a barrier, shuffle or vote
};

/// The device code of a file, and which of its calls may lead to a meeting of threads. It goes by
/// names, so it may suspect too much, which costs only time.
class Functions {
 public:
  explicit Functions(Tokens& tokens);

  /// By the place of the opening brace.
  [[nodiscard]] const std::map<size_t, Function>& all() const { return bodies_; }
  /// The token after `i`, or after the body of a function that opens there.
  [[nodiscard]] size_t next(size_t i) const;
  /// How many calls in [first, end) may lead to a meeting.
  [[nodiscard]] int meetings(size_t first, size_t end) const;

 private:
  size_t read_signature(size_t mark);
  void read_lambda(size_t bracket);
  void note_name(size_t i, bool is_local);
  void inherit_bounds(const Function& declared, Function& defined) const;
  void spread_meetings();
  bool note_default_arguments(const Function& function);
  [[nodiscard]] bool mentions_meeting_lambda(size_t i) const;
  [[nodiscard]] size_t skip_template_arguments(size_t open) const;
  [[nodiscard]] bool may_meet(size_t i) const;

  Tokens& tokens_;
  std::map<size_t, Function> bodies_;
  std::vector<Function> declarations_;
  std::set<std::string> classes_;
  std::set<std::string> values_;  // variables, and functions whose address is taken
  /// Those of each outermost function, by the place of its mark.
  std::map<size_t, std::set<std::string>> local_values_;
  std::set<std::string> function_names_;
  std::set<std::string> meeting_names_;
  std::set<std::string> meeting_lambdas_;
  bool values_meet_ = false;  // a call through a variable may lead to a meeting
};

}  // namespace kcts::rewrite
