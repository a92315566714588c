#include "runners/cli/version.hpp"

#include <fmt/chrono.h>

#include <ctime>

namespace kcts {

std::string date_now() { return fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))); }

}  // namespace kcts
