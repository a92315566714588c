#include "device_code.hpp"

#include <kcts/emu/paths.hpp>

#include "functions.hpp"

namespace kcts::rewrite {
namespace {

using std::to_string;

bool is_atomic_update(const std::string& name) {
  return name.starts_with("atomic") &&
         is_one_of(name.substr(6, name.find('_') - 6),
                   {"Add", "Sub", "Exch", "Min", "Max", "And", "Or", "Xor", "Inc", "Dec", "CAS"});
}

/// Marks the statements of one function.
class Marker {
 public:
  Marker(Tokens& tokens, const Functions& functions, const Function& function, bool file_polls)
      : tokens_(tokens), functions_(functions), function_(function), file_polls_(file_polls) {}

  void run() {
    const bool is_unordered = function_.is_implicit || jumps_back();
    follows_paths_ = function_.meets && !is_unordered;
    if (function_.meets) {
      add(function_.open, "const ::kcts::emu::Nested kcts_function(" + to_string(fingerprint()) +
                              "U, " + to_string(is_unordered ? emu::kUnordered : 0) + ");");
    }
    mark(function_.open, {}, false);
  }

 private:
  struct Context {
    bool in_loop = false;
    bool break_leaves_loop = false;
    unsigned traits = 0;
  };

  const std::string& text(size_t i) { return tokens_.text(i); }
  void add(size_t after, const std::string& code) { tokens_.at(after).after += " " + code + " "; }

  template <class Test>
  bool any_token(size_t first, size_t end, Test test) {
    for (size_t i = first; i < end; i = functions_.next(i)) {
      if (test(i)) return true;
    }
    return false;
  }

  bool has_word(size_t first, size_t end, std::initializer_list<std::string_view> words) {
    return any_token(first, end, [&](size_t i) { return is_one_of(text(i), words); });
  }

  /// Tells functions apart where lanes call through different pointers.
  uint32_t fingerprint() {
    std::string words = function_.name;
    for (size_t i = function_.open; i < function_.close; ++i) words += text(i);
    return static_cast<uint32_t>(std::hash<std::string>()(words));
  }

  bool jumps_back() {
    return any_token(function_.open + 1, function_.close, [&](size_t jump) {
      return text(jump) == "goto" && any_token(function_.open + 1, jump, [&](size_t i) {
               return text(i) == text(jump + 1) && text(i + 1) == ":";
             });
    });
  }

  size_t find_outside_brackets(size_t i, std::string_view word) {
    for (; text(i) != word && text(i) != "}"; ++i) {
      if (is_one_of(text(i), {"(", "[", "{"})) i = tokens_.partner(i);
    }
    return i;
  }

  size_t skip_attributes(size_t i) {
    while (text(i) == "[" && text(i + 1) == "[") i = tokens_.partner(i) + 1;
    return i;
  }

  bool is_label(size_t i) { return text(i) == "case" || (is_name(text(i)) && text(i + 1) == ":"); }

  /// Where the statement that an `if`, `for`, `while` or `switch` controls starts.
  size_t after_header(size_t i) { return tokens_.partner(find_outside_brackets(i, "(")) + 1; }

  size_t end_of(size_t i) {
    i = skip_attributes(i);
    if (text(i) == "{") return tokens_.partner(i) + 1;
    if (is_label(i)) return end_of(find_outside_brackets(i, ":") + 1);
    if (text(i) == "try") return end_of(i + 1);
    if (text(i) == "do") return after_header(end_of(i + 1)) + 1;
    if (is_one_of(text(i), {"if", "for", "while", "switch", "catch"})) {
      const size_t end = end_of(after_header(i));
      return text(i) == "if" && text(end) == "else" ? end_of(end + 1) : end;
    }
    const size_t last = find_outside_brackets(i, ";");
    return text(last) == ";" ? last + 1 : last;
  }

  /// What is not known of the order of the meetings within an expression.
  unsigned doubts(size_t first, size_t end, bool arms_are_marked = false) {
    if (has_word(first, end, {"for", "while"})) return emu::kUnordered;  // in ({ ... })
    int depth = 0;
    const bool branches = any_token(first, end, [&](size_t i) {
      depth += is_one_of(text(i), {"(", "["}) ? 1 : is_one_of(text(i), {")", "]"}) ? -1 : 0;
      return (text(i) == "?" && (depth > 0 || !arms_are_marked)) ||
             is_one_of(text(i), {"and", "or", "if", "switch"}) ||
             (is_one_of(text(i), {"&", "|"}) && text(i + 1) == text(i));
    });
    // A pack of calls is several, though it is written once.
    const bool several =
        functions_.meetings(first, end) > 1 ||
        any_token(first, end, [&](size_t i) { return text(i) == "." && text(i + 1) == "."; });
    return branches && several ? emu::kBranches : 0;
  }

  [[nodiscard]] std::string reach(size_t i, unsigned traits) const {
    return "::kcts::emu::reach(" + to_string(i - function_.open) + ", " + to_string(traits) + ")";
  }

  bool meets(size_t first, size_t end) {
    return follows_paths_ && functions_.meetings(first, end) > 0;
  }

  /// Marks the statement at `first`. One that is `alone` has no braces around it.
  void mark(size_t first, Context context, bool alone) {
    const size_t head = skip_attributes(first);
    const size_t end = end_of(first);
    const std::string& word = text(head);
    if (word == "{") return mark_block(head, context);
    if (is_label(head)) return mark(find_outside_brackets(head, ":") + 1, context, alone);
    if (word == "try" || word == "catch") return;  // only the host runs it
    if (is_one_of(word, {"for", "while", "do"})) return mark_loop(first, head, end, context);

    const bool is_branch = word == "if" || word == "switch";
    const size_t own_end = is_branch ? after_header(head) : end;
    const bool is_marked = meets(first, own_end);
    if (is_marked && alone) add(first - 1, "{");
    if (is_branch) {
      if (is_marked) add(first - 1, reach(first, context.traits | doubts(first, own_end)) + ";");
      context.break_leaves_loop &= word != "switch";
      mark(own_end, context, true);
      if (const size_t rest = end_of(own_end); rest < end) mark(rest + 1, context, true);
    } else if (is_marked) {
      if (word == "return" && context.in_loop) context.traits |= emu::kLeavesLoop;
      mark_expression(first, end, context.traits);
    }
    const size_t callee = word == "::" ? head + 1 : head;
    if (is_atomic_update(text(callee)) && text(callee + 1) == "(" &&
        tokens_.partner(callee + 1) + 2 == end) {
      add(end - 2, ", ::kcts::emu::ignore_result()");
    }
    if (is_marked && alone) add(end - 1, "}");
  }

  size_t colon_of(size_t question) {
    size_t i = question + 1;
    for (; !is_one_of(text(i), {":", ";"}); ++i) {
      if (is_one_of(text(i), {"(", "[", "{"})) i = tokens_.partner(i);
      if (text(i) == "?") i = colon_of(i);
    }
    return i;
  }

  /// The arms of an outermost `?:` are like statements, if nothing can follow them.
  void mark_expression(size_t first, size_t end, unsigned traits) {
    const bool has_arms = find_outside_brackets(first, ",") >= end;
    traits |= doubts(first, end, has_arms);
    add(first - 1, reach(first, traits) + ";");
    for (size_t i = first; has_arms && (i = find_outside_brackets(i + 1, "?")) < end;) {
      if (meets(i, colon_of(i))) add(i, reach(i, traits) + ",");
    }
  }

  void mark_block(size_t open, Context context) {
    std::vector<size_t> starts;
    for (size_t i = open + 1; text(i) != "}"; i = end_of(i)) starts.push_back(i);
    if (context.in_loop && !starts.empty()) {
      const std::string& last = text(starts.back());
      if (last == "return" || last == "goto" || (last == "break" && context.break_leaves_loop))
        context.traits |= emu::kLeavesLoop;
    }
    for (const size_t start : starts) mark(start, context, false);
  }

  /// A loop may wait for another thread if it has no set length and stores to no array.
  bool may_wait(size_t head, size_t body, size_t end) {
    if (text(head) == "for" && text(body - 2) != ";" && !has_word(body, end, {"break", "return"}))
      return false;
    return !any_token(head, end, [&](size_t i) {
      const size_t sign = i + (is_one_of(text(i + 1), {"+", "-", "*", "/", "&", "|", "^"}) ? 2 : 1);
      return text(i) == "]" && text(sign) == "=" && text(sign + 1) != "=";
    });
  }

  void mark_loop(size_t first, size_t head, size_t end, Context context) {
    const size_t body = text(head) == "do" ? head + 1 : after_header(head);
    const size_t body_end = end_of(body);
    const bool is_marked = meets(first, end);
    const bool waits = file_polls_ && may_wait(head, body, end) &&
                       !has_word(function_.open + 1, function_.close, {"goto"}) &&
                       !has_word(body, end, {"case"});
    const std::string number = to_string(head - function_.open);
    if (is_marked || waits) add(first - 1, "{");
    if (waits) add(first - 1, "const ::kcts::emu::Waiting kcts_waiting_" + number + ";");
    if (is_marked) {
      add(first - 1, reach(first, context.traits) + "; const ::kcts::emu::Nested kcts_loop_" +
                         number + "(0, " +
                         to_string(doubts(head + 1, body) | doubts(body_end + 1, end)) + ");");
      add(body - 1, "{ const ::kcts::emu::Iteration kcts_iteration_" + number + ";");
    }
    mark(body, {.in_loop = true, .break_leaves_loop = true}, true);
    if (is_marked) add(body_end - 1, "}");
    if (is_marked || waits) add(end - 1, "}");
  }

  Tokens& tokens_;
  const Functions& functions_;
  const Function& function_;
  bool file_polls_;
  bool follows_paths_ = false;
};

bool has_volatiles_or_atomics(Tokens& tokens, const Functions& functions) {
  for (size_t i = 1; i < tokens.size(); ++i) {
    if (tokens.text(i) == "volatile" && !tokens.at(i).in_system_header && tokens.text(i + 1) != "(")
      return true;
  }
  for (const auto& [open, function] : functions.all()) {
    for (size_t i = open; i < function.close; ++i) {
      if (tokens.text(i).find("atomic") != std::string::npos) return true;
    }
  }
  return false;
}

void announce_kernel(Tokens& tokens, const Function& kernel) {
  std::string bounds;
  if (kernel.bounds != 0) {
    bounds = ",";
    for (size_t i = kernel.bounds + 2, end = tokens.partner(i - 1); i < end; ++i)
      bounds += (tokens.at(i).space.empty() ? "" : " ") + tokens.text(i);
  }
  tokens.at(kernel.open).after +=
      " if (kcts_emu_is_first_thread) ::kcts::emu::enter_kernel(__func__" + bounds + ");";
}

void erase_marks(Tokens& tokens, const Functions& functions) {
  for (size_t i = 0, body_end = 0; i < tokens.size(); ++i) {
    body_end = std::max(body_end, functions.next(i) - 1);
    std::string& word = tokens.text(i);
    if (word == kBoundsMark) {
      for (size_t j = tokens.partner(i + 1); j >= i; --j) tokens.text(j) = " ";
    }
    if (word == kDeviceMark || word == kKernelMark) word = " ";
    // A negative order says that no path leads to this meeting.
    if (word == kMeetingMark) word = i < body_end ? " " : "-1 - ";
  }
}

}  // namespace

void mark_device_code(Tokens& tokens) {
  const Functions functions(tokens);
  const bool polls = has_volatiles_or_atomics(tokens, functions);
  for (const auto& [open, function] : functions.all()) {
    if (function.is_kernel) announce_kernel(tokens, function);
    Marker(tokens, functions, function, polls).run();
  }
  erase_marks(tokens, functions);
}

}  // namespace kcts::rewrite
