#include "emulator/ptx/fusion.hpp"

#include <algorithm>

#include "emulator/ptx/flow_graph.hpp"

namespace kcts::emu::ptx {
namespace {

bool mentions(const Statement& statement, std::initializer_list<std::string_view> modifiers) {
  return std::ranges::any_of(modifiers, [&](std::string_view modifier) {
    return statement.mnemonic.find(modifier) != std::string_view::npos;
  });
}

bool leaves_rounding_open(const Statement& statement) {
  return mentions(statement, {".f16", ".bf16", ".f32", ".f64"}) &&
         !mentions(statement, {".rn", ".rz", ".rm", ".rp"});
}

/// An approximate quotient ends in a product, and so does a reciprocal that keeps subnormals.
bool is_fusable_product(const Statement& statement) {
  const std::string_view opcode = statement.opcode();
  return (opcode == "mul" || opcode == "div" ||
          (opcode == "rcp" && !mentions(statement, {".ftz"}))) &&
         leaves_rounding_open(statement);
}

template <class Visit>
void for_each_register(const Operand& operand, const Visit& visit) {
  for_each_scalar(operand, [&](const Operand& part) {
    if (part.form == Operand::Form::reg) visit(part.index);
  });
}

}  // namespace

std::vector<bool> fusable_products(const Function& function) {
  std::vector<const Statement*> writers;  // of products, whose results are not yet marked
  std::multimap<uint32_t, const Statement*> copies;
  for (const Statement& statement : function.body) {
    if (statement.operands.empty()) continue;
    if (is_fusable_product(statement)) writers.push_back(&statement);
    if (statement.opcode() != "mov" && statement.opcode() != "neg") continue;
    for_each_register(statement.operands.back(),
                      [&](uint32_t source) { copies.emplace(source, &statement); });
  }
  std::vector<bool> products(function.registers.size());
  while (!writers.empty()) {
    const Statement* writer = writers.back();
    writers.pop_back();
    for_each_register(writer->operands[0], [&](uint32_t result) {
      if (products[result]) return;
      products[result] = true;
      for (auto [copy, end] = copies.equal_range(result); copy != end; ++copy)
        writers.push_back(copy->second);
    });
  }
  return products;
}

bool may_be_fused(const Statement& statement, const std::vector<bool>& products) {
  const std::vector<Operand>& operands = statement.operands;
  return (statement.opcode() == "add" || statement.opcode() == "sub") && operands.size() == 3 &&
         (names_any(operands[1], products) || names_any(operands[2], products)) &&
         leaves_rounding_open(statement);
}

}  // namespace kcts::emu::ptx
