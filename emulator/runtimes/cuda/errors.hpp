#pragma once

#include <span>

namespace kcts::emu::cuda {

struct ErrorName {
  int code;
  const char* name;
};

/// This library's, from the toolkit's header.
std::span<const ErrorName> error_names();
/// Null for a code that this library does not have.
const char* error_name(int code);
const char* error_text(int code);

/// The body of each function that the stand-in lacks.
int refuse_missing(const char* function, const void* return_address);

}  // namespace kcts::emu::cuda
