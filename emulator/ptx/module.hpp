#pragma once

#include <memory>

#include "emulator/machine/wording.hpp"
#include "emulator/ptx/syntax.hpp"
#include "emulator/waves/compiled.hpp"

namespace kcts::emu::ptx {

class Program;

/// Parsed PTX, and its variables. A kernel is decoded when it is first asked for.
class Module final : public CompiledModule {
 public:
  Module(std::string text, std::string name);
  ~Module() override;

  [[nodiscard]] const std::string& target() const override { return syntax_.target; }
  [[nodiscard]] std::vector<std::string> kernel_names() const override;
  const CompiledKernel* find_kernel(std::string_view name) override;
  Region* find_variable(std::string_view name) override;

  [[nodiscard]] const Syntax& syntax() const { return syntax_; }
  /// Of a function, or a variable in global or constant memory, with the operand's offset.
  uint64_t address_of(const Operand& symbol);
  [[nodiscard]] bool is_constant(const Region* region) const;
  /// Whether it has a `mapa`, by which one block could see another's addresses.
  [[nodiscard]] bool maps_addresses() const { return maps_addresses_; }
  [[noreturn]] void refuse_at(uint32_t line, const std::string& why) const;

  [[nodiscard]] const void* pc_of(const Statement& statement) const {
    return &syntax_.lines[statement.number];
  }
  /// Of the statement.
  [[nodiscard]] size_t number_at(const void* pc) const;
  [[nodiscard]] std::string line_of(const void* pc) const;
  /// Of the statement with this number, and of the calls that inlined it.
  [[nodiscard]] std::vector<SourcePlace> places_of(size_t number) const;

 private:
  Region& region_of(size_t variable);
  void fill_variables();

  std::string text_;
  Syntax syntax_;
  std::vector<std::unique_ptr<Region>> regions_;  // for each variable, once it is used
  std::vector<size_t> unfilled_;
  std::map<std::string_view, size_t> kernels_;
  std::map<size_t, std::unique_ptr<Program>> programs_;
  bool maps_addresses_ = false;
};

}  // namespace kcts::emu::ptx
