// Any line of the disassembler's gives a statement, whose registers all exist.
#include <cstdlib>

#include "emulator/amdgpu/object/statements.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace kcts::emu::amdgpu;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const std::optional<ListedLine> line = parse_line(text);
  for (const Operand& operand : parse_statement(line ? line->text : text).operands) {
    const int most = operand.form == Operand::Form::vector ? kNamedRows : kNamedScalars;
    if (operand.first < 0 || operand.first + operand.count > most) std::abort();
  }
  return 0;
}
