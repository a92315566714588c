// What the host does for a kernel that calls printf, malloc or free, whichever its vendor.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "emulator/machine/memory.hpp"
#include "support/finding.hpp"

namespace kcts::emu {

/// What follows printf's format, which each vendor passes in its own way.
class PrintedArguments {
 public:
  virtual uint64_t take(size_t bytes) = 0;
  /// For `%s`, which may use only the first `longest` bytes.
  virtual std::string take_text(size_t longest) = 0;
  /// Comes before each field, such as `%08zx`, takes its arguments.
  virtual void begin_field(std::string_view /*flags*/, char /*conversion*/) {}

 protected:
  ~PrintedArguments() = default;
};

std::string printed_text(std::string_view format, PrintedArguments& arguments);

/// Null if it is too large.
Region* allocate_for_kernel(uint64_t bytes);
/// What is wrong, if anything is. The checks must then forget the pages that they know.
std::optional<Finding> free_for_kernel(const std::byte* address);

}  // namespace kcts::emu
