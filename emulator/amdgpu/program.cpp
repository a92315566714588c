#include "emulator/amdgpu/program.hpp"

#include <fmt/core.h>

#include "emulator/amdgpu/decoder.hpp"
#include "emulator/amdgpu/mutations.hpp"

namespace kcts::emu::amdgpu {
namespace {

/// One half of a dual-issue statement, as it would be written alone.
Statement alone(Statement part, const Statement& whole) {
  constexpr std::string_view kPrefix = "v_dual_";
  if (!part.opcode.starts_with(kPrefix)) Decoder::not_modelled();
  part.opcode.replace(0, kPrefix.size(), "v_");
  part.address = whole.address;
  part.suffix = Statement::Suffix::e32;
  if (part.opcode == "v_cndmask_b32" && part.operands.size() == 3) {
    Operand& condition = part.operands.emplace_back();
    condition.form = Operand::Form::scalar;
    condition.first = kVcc;
    condition.count = 1;
  }
  return part;
}

/// Both halves read their sources before either writes.
void decode_dual(Decoder& decoder) {
  const Statement& whole = decoder.statement;
  Statement second = alone(whole.dual[0], whole);
  const Slot written = Decoder::rows(decoder.operand(0));
  for (size_t i = 1; i < second.operands.size(); ++i) {
    Operand& source = second.operands[i];
    if (source.form != Operand::Form::vector || Decoder::rows(source) != written) continue;
    const Slot saved = decoder.temporary();
    decoder.emit([=](Wavefront& wave) { wave.move(saved, {written}); });
    source.first = static_cast<int>(saved);
  }
  decoder.decode_part(alone(whole, whole));
  decoder.decode_part(second);
}

/// Compilers index registers only to copy one.
void decode_indexed(Decoder& decoder) {
  const bool is_result = decoder.routine.indexed_operands == "DST";
  if (decoder.opcode() != "v_mov_b32" || !decoder.statement.modifiers.empty() ||
      !(is_result || decoder.routine.indexed_operands == "SRC0")) {
    Decoder::not_modelled("after s_set_gpr_idx_on");
  }
  const Slot to = Decoder::rows(decoder.operand(0));
  const Source from = decoder.source(decoder.operand(1));
  if (!is_result && from.slot >= kNamedRows) Decoder::not_modelled("after s_set_gpr_idx_on");
  decoder.emit([=](Wavefront& wave) {
    const Slot index = wave.read_defined({kM0}, "is a register's index") & 0xFF;
    // The chip reads v0 instead of a register that is out of range, and drops a write to one.
    const Slot indexed = (is_result ? to : from.slot) + index;
    if (!is_result) return wave.move(to, {indexed < kFirstAccumulator ? indexed : 0});
    if (indexed < kFirstAccumulator) wave.move(indexed, from);
  });
}

void decode(Program& program, Routine& routine, const Statement& statement) {
  Decoder decoder(program, routine, statement);
  const size_t steps_before = routine.steps.size();
  try {
    if (!statement.dual.empty()) return decode_dual(decoder);
    if (!routine.indexed_operands.empty() && statement.opcode.starts_with("v_"))
      return decode_indexed(decoder);
    if (!decode_flawed(decoder)) decoder.decode();
  } catch (const NotModelled& lack) {
    while (routine.steps.size() > steps_before) routine.steps.pop_back();
    const std::string what = fmt::format("the instruction `{}`{}", statement.text,
                                         lack.why.empty() ? "" : ": " + lack.why);
    decoder.emit([what](Wavefront& wave) { wave.not_modelled(what); });
  }
}

/// A vector instruction does not run if it has no lane.
void emit_mark(Decoder decoder, uint8_t* mark) {
  decoder.emit([mark, is_scalar = decoder.opcode().starts_with("s_")](Wavefront& wave) {
    if (is_scalar || wave.active != 0) *mark = 1;
  });
}

}  // namespace

struct Program::Function {
  struct Entry {
    const std::byte* address;
    size_t step;
  };

  Routine routine;
  std::vector<Entry> entries;  // one for each statement
};

struct Program::ConstantRow : Row {};

Program::Program(Listing& listing, Family chip, int wave_lanes)
    : family(chip), lanes(wave_lanes), listing_(listing) {}

Program::~Program() = default;

const Step* Program::step_at(const std::byte* address) {
  auto found = functions_.upper_bound(address);
  if (found == functions_.end() || address < found->second->entries[0].address) {
    std::vector<Statement> statements = listing_.function_at(address);
    if (statements.empty()) return nullptr;
    uint8_t* mark = nullptr;
    if (is_experimenting()) {
      mark = treat(listing_.name_of(statements), statements,
                   [&] { return listing_.places_of(statements); });
    }
    auto function = std::make_unique<Function>();
    function->routine.statements = statements;
    for (const Statement& statement : statements) {
      function->entries.push_back({statement.address, function->routine.steps.size()});
      function->routine.following = {&statement + 1, statements.data() + statements.size()};
      if (mark != nullptr) emit_mark({*this, function->routine, statement}, mark++);
      decode(*this, function->routine, statement);
    }
    // Code may run on into the next symbol.
    const std::byte* end = statements.back().address + statements.back().bytes;
    Decoder(*this, function->routine, statements.back()).emit([end](Wavefront& wave) {
      wave.jump(end);
    });
    found = functions_.emplace(end, std::move(function)).first;
  }
  const auto& [routine, entries] = *found->second;
  const auto entry = std::ranges::lower_bound(entries, address, {}, &Function::Entry::address);
  return entry != entries.end() && entry->address == address ? &routine.steps[entry->step]
                                                             : nullptr;
}

void Program::forget_steps() { functions_.clear(); }

const uint32_t* Program::constant_row(uint32_t bits) {
  std::unique_ptr<ConstantRow>& row = constants_[bits];
  if (!row) {
    row = std::make_unique<ConstantRow>();
    row->lanes.fill(bits);
  }
  return row->lanes.data();
}

}  // namespace kcts::emu::amdgpu
