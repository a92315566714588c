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

/// The name of the fault that it is, or else empty.
inline std::string fault_of(const std::string& name) {
  const bool is_fault = name.starts_with("faulty:") || name.starts_with("compiled:");
  return is_fault && !is_path(name) ? name.substr(name.find(':') + 1) : "";
}

/// Whether the emulator runs the suite's kernels as they were compiled for a GPU.
inline bool is_compiled(const std::string& name) {
  return name == "compiled" || (name.starts_with("compiled:") && !is_path(name));
}

/// Whether it runs the suite's kernels, with no fault in them.
inline bool has_correct_kernels(const std::string& name) {
  return name == "builtin" || name == "portable" || name == "compiled";
}

inline bool has_suite_kernels(const std::string& name) {
  return has_correct_kernels(name) || !fault_of(name).empty();
}

/// Whether it is the path of a program that serves as its own worker.
bool is_program(const std::string& name);

/// Loads `builtin`, `portable`, `compiled`, a fault, `vendor` or the path of a shared library.
const kcts_plugin& load_implementation(const std::string& name);

/// For an op that it offers.
std::string constraints_of(const kcts_plugin& plugin, const std::string& op);
/// The ops that it offers, each with its constraints.
std::map<std::string, std::string> offered_ops(const kcts_plugin& plugin);

}  // namespace kcts
