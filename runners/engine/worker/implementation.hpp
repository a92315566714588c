#pragma once

#include <kcts/plugin.h>

#include <map>
#include <string>

namespace kcts {

inline bool is_python(const std::string& name) { return name == "torch" || name.ends_with(".py"); }

/// Whether a path ends in `.so`, or in that and a version.
inline bool is_library_name(const std::string& path) {
  return path.ends_with(".so") || path.find(".so.", path.rfind('/') + 1) != std::string::npos;
}

/// Whether it names a file of the user's, as against one of the suite's implementations.
inline bool is_path(const std::string& name) {
  return name.find('/') != std::string::npos || is_library_name(name) || name.ends_with(".py");
}

/// Whether it is the path of a program that serves as its own worker.
bool is_program(const std::string& name);

/// Loads `builtin`, `portable`, `faulty:NAME`, `vendor` or the path of a shared library.
const kcts_plugin& load_implementation(const std::string& name);

/// The ops that it offers, each with its constraints.
std::map<std::string, std::string> offered_ops(const kcts_plugin& plugin);

}  // namespace kcts
