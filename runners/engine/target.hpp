#pragma once

#include "arch/architectures.hpp"
#include "cases/search/plan.hpp"

namespace kcts {

/// `cpu`, `cuda:N`, `hip:N` or `emu:ARCH`.
struct Target {
  std::string kind;
  int index = 0;
  std::string arch;  // empty for a GPU, which says what it is

  static Target parse(const std::string& text, const Architectures& architectures);
  /// For text from a results file, whose architecture need not be known here.
  static Target named(const std::string& text);
  [[nodiscard]] std::string text() const;
  /// The text, with a mark if results on it are emulated.
  [[nodiscard]] std::string label() const;
  [[nodiscard]] Capacity capacity() const;
  [[nodiscard]] bool is_emulated() const { return kind == "emu"; }
};

Traits traits_of(const Architecture& arch);

/// The built-in architectures and those in `files`.
Architectures load_architectures(const std::vector<std::string>& files);

/// The names of the emulated targets.
std::vector<std::string> emulated_targets(const Architectures& architectures);

}  // namespace kcts
