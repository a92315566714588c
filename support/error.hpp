#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace kcts {

/// Something the user gave is wrong. Commands exit 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The machine cannot do what was asked. Commands exit 3.
struct RunError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

template <class... Args>
void require(bool holds, fmt::format_string<Args...> message, Args&&... args) {
  if (!holds) refuse(message, std::forward<Args>(args)...);
}

/// "did you mean 'x'? (known: ...)", or only the list where nothing is near.
std::string suggestion(std::string_view given, const std::vector<std::string>& known);

/// Refuses `given` as an unknown `what`, naming the nearest of `known`.
[[noreturn]] void refuse_unknown(std::string_view what, std::string_view given,
                                 const std::vector<std::string>& known);

}  // namespace kcts
