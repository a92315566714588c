// How a kernel tells its name and its parameters to the launchers. Every kernel and launcher
// includes this, so it keeps clear of the standard containers.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <typeinfo>

// The build defines this as a fault's name when it compiles that fault's patched copy of a file.
#ifndef KCTS_FAULT
#define KCTS_FAULT ""
#endif

namespace kcts {

/// The type of a kernel's parameter, or of a launcher's argument.
struct ValueType {
  const std::type_info* id;
  size_t bytes;

  bool operator==(const ValueType& other) const { return *id == *other.id && bytes == other.bytes; }
};

/// Runs one thread of an emulated kernel, on arguments that are laid out as in a struct.
using ThreadEntry = void (*)(const void* arguments);

/// Use KCTS_EXPORT. Two files that export one name stop the program as it starts.
bool export_kernel(const char* fault, const char* name, const char* file, ThreadEntry entry,
                   std::initializer_list<ValueType> parameters);

}  // namespace kcts
