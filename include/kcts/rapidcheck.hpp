// The suite's cases and its judge, for RapidCheck properties of your own. Link to kcts::library.
#pragma once

#include <kcts/library.h>
#include <rapidcheck.h>

#include <exception>
#include <functional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace kcts {
namespace detail {

/// What a function of kcts/library.h said.
struct Reply {
  int status = 0;
  std::string text;

  /// Throws if the function refused its arguments.
  template <class Function, class... Arguments>
  static Reply of(Function function, Arguments... arguments) {
    Reply reply;
    const auto keep = [](void* to, const char* text) { *static_cast<std::string*>(to) = text; };
    reply.status = function(arguments..., keep, &reply.text);
    if (reply.status == 2) throw std::invalid_argument("kcts: " + reply.text);
    return reply;
  }

  [[nodiscard]] const std::string& answer() const {
    if (status != 0) throw std::runtime_error("kcts: " + text);
    return text;
  }
};

}  // namespace detail

/// The texts of an op's small cases, as the gate tier draws them for `target`. They all meet the
/// constraints, and shrink to simpler ones that do.
inline rc::Gen<std::string> cases(const std::string& op, const std::string& constraints = "",
                                  const std::string& target = "cpu") {
  const auto simpler = [=](const std::string& text) {
    std::istringstream lines(
        detail::Reply::of(kcts_simpler, text.c_str(), constraints.c_str()).answer());
    std::vector<std::string> texts;
    for (std::string line; std::getline(lines, line);) texts.push_back(line);
    return rc::seq::fromContainer(std::move(texts));
  };
  return [=](rc::Random random, int /*size*/) {
    const detail::Reply drawn = detail::Reply::of(kcts_draw, op.c_str(), random.next(),
                                                  target.c_str(), constraints.c_str());
    return rc::shrinkable::shrinkRecur(drawn.answer(), simpler);
  };
}

/// Writes a call's outputs, as a plug-in's `run` does.
using Implementation = std::function<kcts_status(const kcts_call*)>;

/// Calls `run` on the case's tensors, and fails the property unless it conforms. A case that is
/// declined, or that proves nothing, is discarded. What `run` throws is thrown on.
inline void assert_conforms(const std::string& case_text, const Implementation& run,
                            const std::string& target = "cpu") {
  struct Running {
    const Implementation& run;
    std::exception_ptr thrown;
  };
  static thread_local Running* current = nullptr;
  Running running{run, nullptr};
  current = &running;
  const auto enter = [](const kcts_call* call) {
    try {
      return current->run(call);
    } catch (...) {
      current->thrown = std::current_exception();
      return KCTS_ERROR;
    }
  };
  const auto reply = detail::Reply::of(kcts_test, case_text.c_str(), target.c_str(), +enter);
  current = nullptr;
  if (running.thrown) std::rethrow_exception(running.thrown);
  if (reply.status == 1) RC_FAIL(reply.text);
  if (reply.status != 0) RC_DISCARD(reply.text);
}

}  // namespace kcts
