#include "functions.hpp"

namespace kcts::rewrite {

Functions::Functions(Tokens& tokens) : tokens_(tokens) {
  for (size_t i = 1, body_end = 0; i + 2 < tokens.size(); ++i) {
    const std::string& word = tokens.text(i);
    if (word == kDeviceMark || word == kKernelMark) {
      const size_t close = read_signature(i);
      if (i > body_end) local_values_[i] = {};
      body_end = std::max(body_end, close);
    }
    if (word == "[" && i < body_end) read_lambda(i);
    if (i < body_end || !tokens.at(i).in_system_header) note_name(i, i < body_end);
  }
  for (const Function& declared : declarations_) {
    std::vector<Function*> namesakes;
    for (auto& [open, function] : bodies_) {
      if (function.name == declared.name) namesakes.push_back(&function);
    }
    if (namesakes.size() == 1) inherit_bounds(declared, *namesakes[0]);
    if (namesakes.empty() && !declared.is_kernel) meeting_names_.insert(declared.name);
  }
  spread_meetings();
}

/// The bounds are copied into the body, where a template's parameters may have other names.
void Functions::inherit_bounds(const Function& declared, Function& defined) const {
  if (declared.bounds == 0 || defined.bounds != 0) return;
  const auto head_has = [&](const Function& function, const std::string& name) {
    for (size_t i = function.parameters; !is_one_of(tokens_.text(i), {";", "{", "}"}); --i) {
      if (tokens_.text(i) == ")") i = tokens_.partner(i);
      if (tokens_.text(i) == name) return true;
    }
    return false;
  };
  for (size_t i = declared.bounds + 2, end = tokens_.partner(i - 1); i < end; ++i) {
    const std::string& word = tokens_.text(i);
    if (is_name(word) && head_has(declared, word) && !head_has(defined, word)) return;
  }
  defined.bounds = declared.bounds;
}

void Functions::note_name(size_t i, bool is_local) {
  const std::string& word = tokens_.text(i);
  if (word == "struct" || word == "class") {
    while (is_attribute(tokens_.text(i + 1))) i = tokens_.partner(i + 2);
    classes_.insert(tokens_.text(i + 1));
  } else if (is_name(word) && is_one_of(tokens_.text(i + 1), {",", ")", ";", "=", ">", "}"})) {
    values_.insert(word);
    if (is_local) local_values_.rbegin()->second.insert(word);
  } else if (is_name(word) && tokens_.text(i + 1) == "(" && is_name(tokens_.text(i - 1)) &&
             tokens_.text(tokens_.partner(i + 1) + 1) == "{") {
    function_names_.insert(word);
  }
}

size_t Functions::skip_template_arguments(size_t open) const {
  int depth = 0;
  for (size_t i = open; !is_one_of(tokens_.text(i), {";", "{"}); ++i) {
    if (tokens_.text(i) == "(") i = tokens_.partner(i);
    depth += tokens_.text(i) == "<" ? 1 : tokens_.text(i) == ">" ? -1 : 0;
    if (depth == 0) return i;
  }
  return open;
}

/// Returns where the body closes, or 0 if there is none.
size_t Functions::read_signature(size_t mark) {
  Function function;
  function.is_kernel = tokens_.text(mark) == kKernelMark;
  for (size_t i = mark; i > 0 && !is_one_of(tokens_.text(i), {";", "{", "}"}); --i) {
    if (tokens_.text(i) == kBoundsMark) function.bounds = i;
  }
  bool has_parameters = tokens_.text(mark - 1) == "]";  // a lambda needs none
  bool has_initialisers = false;
  size_t i = mark + 1;
  for (; tokens_.text(i) != ";"; ++i) {
    const std::string& word = tokens_.text(i);
    const std::string& before = tokens_.text(i - 1);
    if (word == kBoundsMark) function.bounds = i;
    if (word == kBoundsMark || word == "decltype" || is_attribute(word)) {
      i = tokens_.partner(i + 1);
    } else if (word == "(" || word == "[") {
      if (word == "(" && !has_parameters) function.parameters = i;
      has_parameters |= word == "(";
      i = tokens_.partner(i);
    } else if (has_parameters) {
      if (word == "=" && tokens_.text(i + 1) == "{") return 0;  // a table of function pointers
      has_initialisers |= word == ":";
      if (word != "{") continue;
      if (!(has_initialisers && (is_name(before) || before == ">")) && before != "requires") {
        function.open = i;
        function.close = tokens_.partner(i);
        bodies_[i] = function;
        return function.close;
      }
      i = tokens_.partner(i);
    } else if (word == "=" || word == "{") {
      return 0;  // a variable
    } else if (word == "<") {
      i = skip_template_arguments(i);
    } else if (word == "operator") {
      function.name.clear();
      function.is_implicit = tokens_.text(i + 1) != "(";
      while (tokens_.text(i + 1) != "(") ++i;
    } else if (is_name(word)) {
      function.name = word;
    }
  }
  if (has_parameters && !function.name.empty() &&
      !is_one_of(tokens_.text(i - 1), {"default", "delete"})) {
    declarations_.push_back(function);
  }
  return 0;
}

void Functions::read_lambda(size_t bracket) {
  const std::string& before = tokens_.text(bracket - 1);
  if ((is_name(before) && !is_one_of(before, {"return", "else"})) || before == "]") return;
  size_t i = tokens_.partner(bracket) + 1;
  if (tokens_.text(bracket + 1) == "[" || before == "[") return;  // an attribute
  if (tokens_.text(i) == "<" && before != ")") i = skip_template_arguments(i) + 1;
  if (tokens_.text(i) == "(") i = tokens_.partner(i) + 1;
  if (!is_one_of(tokens_.text(i), {"{", "->", "mutable", "constexpr", "noexcept", "__attribute__"}))
    return;
  for (; tokens_.text(i) != "{"; ++i) {
    if (is_one_of(tokens_.text(i), {";", ")"})) return;
    if (tokens_.text(i) == "(") i = tokens_.partner(i);
  }
  // `new T*[n]{...}` and the like have no statement.
  const size_t close = tokens_.partner(i);
  if (!is_one_of(tokens_.text(close - 1), {";", "}"})) return;
  bodies_[i].open = i;
  bodies_[i].close = close;
  if (before == "=") bodies_[i].variable = tokens_.text(bracket - 2);
}

/// A default argument runs in the caller. Returns whether this is news.
bool Functions::note_default_arguments(const Function& function) {
  if (function.name.empty() || function.parameters == 0 || function.is_kernel) return false;
  const size_t end = tokens_.partner(function.parameters);
  size_t i = function.parameters;
  while (i < end && tokens_.text(i) != "=") ++i;
  return meetings(i, end) > 0 && meeting_names_.insert(function.name).second;
}

void Functions::spread_meetings() {
  for (bool changed = true; changed;) {
    changed = false;
    for (const Function& declared : declarations_) changed |= note_default_arguments(declared);
    for (auto& [open, function] : bodies_) {
      changed |= note_default_arguments(function);
      if (function.meets || meetings(open + 1, function.close) == 0) continue;
      function.meets = changed = true;
      function.is_implicit |= classes_.contains(function.name);
      if (function.is_kernel || function.is_implicit) continue;
      if (!function.name.empty()) meeting_names_.insert(function.name);
      if (is_name(function.variable)) meeting_lambdas_.insert(function.variable);
      values_meet_ |= function.name.empty() || values_.contains(function.name);
    }
  }
}

size_t Functions::next(size_t i) const {
  const auto body = tokens_.text(i) == "{" ? bodies_.find(i) : bodies_.end();
  return (body == bodies_.end() ? i : body->second.close) + 1;
}

bool Functions::may_meet(size_t i) const {
  const std::string& word = tokens_.text(i);
  if (word == kMeetingMark || meeting_names_.contains(word)) return true;
  if (!values_meet_ || tokens_.text(i + 1) != "(" || word == "return") return false;
  if (function_names_.contains(word) && !is_one_of(tokens_.text(i - 1), {".", "->"}))
    return std::prev(local_values_.upper_bound(i))->second.contains(word);
  return values_.contains(word) || is_one_of(word, {")", "]", "operator"});
}

bool Functions::mentions_meeting_lambda(size_t i) const {
  return next(i) != i + 1 ? bodies_.at(i).meets : meeting_lambdas_.contains(tokens_.text(i));
}

int Functions::meetings(size_t first, size_t end) const {
  int count = 0;
  // A function with no mark may call it, as `std::apply` and constexpr helpers do.
  bool passes_a_lambda = false;
  for (size_t i = first; i < end; i = next(i)) {
    const bool calls_a_lambda = values_meet_ && next(i) != i + 1 && tokens_.text(next(i)) == "(";
    count += may_meet(i) || calls_a_lambda ? 1 : 0;
    passes_a_lambda |= mentions_meeting_lambda(i);
  }
  return count == 0 && passes_a_lambda ? 1 : count;
}

}  // namespace kcts::rewrite
