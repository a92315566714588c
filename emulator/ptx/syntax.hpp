// A PTX module as it was written, with its names resolved. Views point into the module's text.
#pragma once

#include <cstdint>
#include <kcts/emu/core.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "emulator/mutants/flaws.hpp"
#include "emulator/ptx/types.hpp"

namespace kcts::emu::ptx {

enum class Space : uint8_t { generic, global, constant, param, local, shared, cluster };

struct Operand {
  enum class Form : uint8_t {
    reg,       // `index` is in the function's registers
    local,     // in the function's variables; `value` is an offset
    variable,  // in the module's variables; likewise
    function,  // in the module's functions
    name,      // a special register, or a part of a register
    integer,   // `value`
    f32,       // `value` has the bits
    f64,       // likewise
    sink,      // _
    vector,    // {a, b}
    pair,      // a|b
    list,      // (a, b)
    address,   // [a + value], or [a, {x, y}]
  };

  Form form = Form::sink;
  bool is_negated = false;
  uint32_t index = 0;
  int64_t value = 0;
  std::string_view name = {};
  std::vector<Operand> parts = {};
};

/// Calls `visit` with each operand in this one that has no parts.
template <class Visit>
void for_each_scalar(const Operand& operand, const Visit& visit) {
  if (operand.parts.empty()) visit(operand);
  for (const Operand& part : operand.parts) for_each_scalar(part, visit);
}

struct Statement {
  std::string_view mnemonic;  // such as ld.global.f32; empty if a mutation has dropped it
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  uint32_t number;  // in the module
  Flaw flaw = Flaw::none;

  [[nodiscard]] std::string_view opcode() const { return mnemonic.substr(0, mnemonic.find('.')); }
};

struct Variable {
  /// Initial bytes that hold part of an address.
  struct Relocation {
    size_t offset;
    size_t bytes;
    int shift;
    bool is_generic;
    Operand symbol;
  };

  std::string_view name;
  Space space = Space::global;
  Type type = Type::b8;
  size_t bytes = 0;
  size_t alignment = 1;
  std::vector<size_t> axis_bytes = {};  // of the whole array, of a row, and so on
  bool is_external = false;
  uint32_t line = 0;
  std::vector<std::byte> initial = {};  // the rest are zero
  std::vector<Relocation> relocations = {};
};

struct Function {
  std::string_view name;
  bool is_kernel = false;
  bool is_defined = false;
  bool has_register_parameters = false;
  uint32_t line = 0;
  std::vector<Variable> variables = {};  // its results, then its parameters, then the rest
  size_t results = 0;
  size_t parameters = 0;
  std::vector<Type> registers = {};
  /// A branch's target is an `integer`, or for brx a `list` of them, that counts statements.
  std::vector<Statement> body = {};
  int64_t most_threads = 0;
  int64_t most_cluster_blocks = 0;
  std::optional<Dim3> required_block = {};
  std::optional<Dim3> required_cluster = {};

  /// Triton fixes the size of every kernel's block, which CUDA C++ seldom does.
  [[nodiscard]] bool is_like_tritons() const { return required_block.has_value(); }
};

/// What a `.loc` says.
struct SourceLocation {
  uint32_t file = 0;
  uint32_t line = 0;
  uint32_t caller = 0;  // where it was inlined, in `locations`; 0 if it was not
};

struct Syntax {
  std::string name;
  std::string target;
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::map<uint32_t, std::string> files;
  std::vector<SourceLocation> locations = {{}};
  // For each statement. The address of its line is what the checks know as its `pc`.
  std::vector<uint32_t> lines;
  std::vector<uint32_t> location_of;
};

}  // namespace kcts::emu::ptx
