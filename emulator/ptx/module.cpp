#include "emulator/ptx/module.hpp"

#include <cstring>

#include "emulator/ptx/addresses.hpp"
#include "emulator/ptx/load.hpp"
#include "emulator/ptx/parser.hpp"
#include "emulator/ptx/program.hpp"
#include "support/error.hpp"

namespace kcts::emu::ptx {
namespace {

bool is_in_memory(const Variable& variable) {
  return (variable.space == Space::global || variable.space == Space::constant) &&
         !variable.is_external;
}

}  // namespace

std::unique_ptr<CompiledModule> load(std::string text, std::string name) {
  return std::make_unique<Module>(std::move(text), std::move(name));
}

Module::Module(std::string text, std::string name)
    : text_(std::move(text)),
      syntax_(parse(text_, std::move(name))),
      regions_(syntax_.variables.size()) {
  for (size_t i = 0; i < syntax_.functions.size(); ++i) {
    const Function& function = syntax_.functions[i];
    if (function.is_kernel && function.is_defined) kernels_[function.name] = i;
    for (const Statement& statement : function.body)
      maps_addresses_ |= statement.opcode() == "mapa";
  }
  syntax_.lines.push_back(0);  // so that even a module with no statements has a `pc`
  syntax_.location_of.push_back(0);
}

Module::~Module() = default;

std::vector<std::string> Module::kernel_names() const {
  std::vector<std::string> names;
  for (const auto& entry : kernels_) names.emplace_back(entry.first);
  return names;
}

const CompiledKernel* Module::find_kernel(std::string_view name) {
  const auto found = kernels_.find(name);
  if (found == kernels_.end()) return nullptr;
  std::unique_ptr<Program>& program = programs_[found->second];
  if (!program) program = std::make_unique<Program>(*this, found->second);
  fill_variables();
  return &program->kernel();
}

Region* Module::find_variable(std::string_view name) {
  for (size_t i = 0; i < syntax_.variables.size(); ++i) {
    if (syntax_.variables[i].name != name || !is_in_memory(syntax_.variables[i])) continue;
    Region& region = region_of(i);
    fill_variables();
    return &region;
  }
  return nullptr;
}

bool Module::is_constant(const Region* region) const {
  const auto found = std::ranges::find(regions_, region, &std::unique_ptr<Region>::get);
  return region != nullptr && found != regions_.end() &&
         syntax_.variables[found - regions_.begin()].space == Space::constant;
}

Region& Module::region_of(size_t variable) {
  if (!regions_[variable]) {
    const size_t bytes = syntax_.variables[variable].bytes;
    regions_[variable] = std::make_unique<Region>(source_name(syntax_.variables[variable].name),
                                                  Region::Space::global, bytes, 0, bytes, nullptr);
    regions_[variable]->is_variable = true;
    unfilled_.push_back(variable);
  }
  return *regions_[variable];
}

// Not as each is made, since a long list that points onward would overflow the stack.
void Module::fill_variables() {
  while (!unfilled_.empty()) {
    const Variable& variable = syntax_.variables[unfilled_.back()];
    std::byte* start = regions_[unfilled_.back()]->start();
    unfilled_.pop_back();
    std::ranges::copy(variable.initial, start);
    for (const auto& [offset, bytes, shift, is_generic, symbol] : variable.relocations) {
      if (symbol.form == Operand::Form::variable && !is_in_memory(syntax_.variables[symbol.index]))
        refuse_at(variable.line, fmt::format("'{}' has no address to start with", symbol.name));
      const uint64_t address = address_of(symbol) >> shift;
      std::memcpy(start + offset, &address, bytes);
    }
  }
}

uint64_t Module::address_of(const Operand& symbol) {
  if (symbol.form == Operand::Form::function)
    return kFunctionWindow + kFunctionBytes * symbol.index;
  return reinterpret_cast<uintptr_t>(region_of(symbol.index).start()) + symbol.value;
}

void Module::refuse_at(uint32_t line, const std::string& why) const {
  refuse("{}, line {}: {}", syntax_.name, line, why);
}

size_t Module::number_at(const void* pc) const {
  return (reinterpret_cast<uintptr_t>(pc) - reinterpret_cast<uintptr_t>(syntax_.lines.data())) /
         sizeof(uint32_t);
}

std::vector<SourcePlace> Module::places_of(size_t number) const {
  std::vector<SourcePlace> places;
  for (uint32_t at = syntax_.location_of[number]; at != 0; at = syntax_.locations[at].caller) {
    const SourceLocation& location = syntax_.locations[at];
    const auto file = syntax_.files.find(location.file);
    if (file != syntax_.files.end())
      places.push_back({file->second.c_str(), static_cast<int>(location.line)});
  }
  return places;
}

std::string Module::line_of(const void* pc) const {
  const size_t number = number_at(pc);
  if (number >= syntax_.lines.size()) return syntax_.name;
  if (std::string line = most_useful_line(places_of(number)); !line.empty()) return line;
  return fmt::format("line {} of the PTX of {}", syntax_.lines[number], syntax_.name);
}

}  // namespace kcts::emu::ptx
