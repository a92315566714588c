#include "runners/engine/program/kernel_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "device/backends/device.hpp"
#include "support/text.hpp"

namespace kcts::program {
namespace {

constexpr const char* kConversions = "kcts/minifloat.hpp";

/// The file that the line includes; empty if it is no #include.
std::string included_by(const std::string& line) {
  constexpr std::string_view kStart = "#include ";
  if (!line.starts_with(kStart)) return "";
  const size_t first = kStart.size() + 1;
  return line.substr(first, line.find_first_of("\">", first) - first);
}

/// The name in the last `namespace NAME {`.
std::string namespace_at_end_of(std::string_view text) {
  constexpr std::string_view kStart = "\nnamespace ";
  const size_t first = text.rfind(std::string(kStart) + "kcts") + kStart.size();
  return std::string(text.substr(first, text.find(' ', first) - first));
}

}  // namespace

std::string KernelText::add_file(const std::string& name) {
  if (!added_.insert(name).second) return "";
  if (name == "device/kernels/export.cuh")
    return "#define KCTS_EXPORT(kernel) static_assert(true)\n";
  std::string text;
  bool is_named = false;
  for (const std::string& line : split(trim(sources_.at(name)), '\n')) {
    if (line == "#pragma once") continue;
    if (sources_.contains(included_by(line))) {
      const std::string header = add_file(included_by(line));
      is_named &= header.empty();
      text += header;
    } else if (is_named || !line.empty()) {
      if (!std::exchange(is_named, true)) text += fmt::format("\n// ======== {}\n", name);
      text += line + "\n";
    }
  }
  if (name != kConversions) return text;
  return fmt::format(
      "\n#ifndef KCTS_EMULATED  // the emulator brings its own copy{}{}#endif\n", text,
      has_faulty_conversions()
          ? "#else\n#error \"the emulator's copy of minifloat.hpp lacks the fault\"\n"
          : "");
}

std::string KernelText::add_kernel(const std::string& kernel) {
  // A kernel that the emulator cannot run is not exported.
  for (const std::string& sign : {"KCTS_EXPORT(" + kernel + ")", " " + kernel + "("}) {
    for (const auto& [name, text] : sources_) {
      const size_t place = text.find(sign);
      if (place == std::string_view::npos) continue;
      namespaces_.insert(namespace_at_end_of(text.substr(0, place)));
      return add_file(name);
    }
  }
  throw Unsupported(fmt::format("the source of {} was not found", kernel));
}

bool KernelText::has_faulty_conversions() const {
  return sources_.at(kConversions) != kernel_sources().at(kConversions);
}

bool KernelText::needs_hopper() const {
  return std::ranges::any_of(added_,
                             [](auto& name) { return name.starts_with("device/kernels/hopper/"); });
}

}  // namespace kcts::program
