#include "emulator/amdgpu/mutations.hpp"

#include <fmt/core.h>

#include <cmath>

#include "emulator/amdgpu/decoder.hpp"
#include "emulator/amdgpu/effects.hpp"
#include "support/text.hpp"

namespace kcts::emu::amdgpu {
namespace {

using Form = Operand::Form;

bool is_number(const Operand& operand) {
  return operand.form == Form::integer || operand.form == Form::literal;
}

/// Of the format that a conversion rounds f32 to nearest in; nothing for any other statement.
std::optional<int> narrowed_mantissa_bits(const Statement& statement) {
  static const std::map<std::string, int> kBits = {
      {"f16", 10}, {"bf16", 7}, {"fp8", 3}, {"bf8", 2}, {"fp4", 1}};
  if (!begins(statement, {"v_cvt_"}) || !statement.opcode.ends_with("_f32") ||
      names(statement, {"_sr_", "rtz"}) || statement.suffix == Statement::Suffix::dpp) {
    return std::nullopt;
  }
  const std::vector<std::string> words = split(statement.opcode, '_');
  const auto found = kBits.find(words[words.size() - 2]);
  return found == kBits.end() ? std::nullopt : std::optional(found->second);
}

/// Which of a comparison's two sources is moved: a constant, or else a register that it cannot
/// overwrite.
size_t bound_of(const Statement& comparison) {
  const size_t last = comparison.operands.size() - 1;
  const Operand& first = comparison.operands[last - 1];
  const Operand& second = comparison.operands[last];
  if (is_number(first) || is_number(second)) return is_number(second) ? last : last - 1;
  return first.form == Form::vector && second.form != Form::vector ? last - 1 : last;
}

class Mutator {
 public:
  explicit Mutator(const Statement& statement) : original_(statement) {}

  std::vector<Mutated<Statement>> all() && {
    drop_synchronisation();
    drop_predicate();
    if (is({"v_cmp", "s_cmp"}) && original_.operands.size() >= 2) move_comparison();
    move_constants();
    if (is({"global_", "flat_"}) && has({"_load_", "_store_", "_atomic_"}))
      add(MutationKind::address, kNarrowed).flaw = Flaw::narrow_address;
    change_rounding();
    if (is_atomic(original_) && !is({"s_", "ds_append", "ds_consume", "ds_nop", "ds_gws"}))
      add(MutationKind::atomic, kMadePlain).flaw = Flaw::plain_atomic;
    for (const Statement& half : original_.dual) {
      for (auto& [mutation, changed] : Mutator(half).all())
        add(mutation.kind, "in its second half, " + mutation.change).dual = {changed};
    }
    return std::move(made_);
  }

 private:
  using Words = std::initializer_list<std::string_view>;

  [[nodiscard]] bool is(Words starts) const { return begins(original_, starts); }
  [[nodiscard]] bool has(Words parts) const { return names(original_, parts); }
  /// An opcode ends in its sources' type.
  [[nodiscard]] bool takes(std::string_view type) const { return original_.opcode.ends_with(type); }
  [[nodiscard]] bool is_on_floats() const { return takes("f16") || takes("f32") || takes("f64"); }

  Statement& add(MutationKind kind, std::string change) {
    return made_.emplace_back(Mutated<Statement>{{kind, std::move(change)}, original_}).statement;
  }

  void drop(MutationKind kind, const char* change = kDropped) {
    Statement& nothing = add(kind, change);
    nothing.opcode = "s_nop";
    nothing.operands.clear();
    nothing.modifiers.clear();
  }

  void respell(MutationKind kind, size_t word, const std::string& to) {
    std::vector<std::string> words = split(original_.opcode, '_');
    words[word] = to;
    const std::string opcode = join(words, "_");
    add(kind, "it becomes " + opcode).opcode = opcode;
  }

  // The other waits are for timing, or for what no modelled instruction begins.
  void drop_synchronisation() {
    if (original_.opcode == "s_barrier" || is({"s_barrier_wait", "buffer_wbl2", "buffer_inv",
                                               "buffer_gl1_inv", "global_wb", "global_inv"})) {
      drop(MutationKind::barrier);
    }
    if (is({"s_wait"}) && !has({"_alu", "depctr", "expcnt", "samplecnt", "bvhcnt", "event"}))
      drop(MutationKind::wait);
  }

  // A branch on EXEC only passes over code that no lane would run.
  void drop_predicate() {
    constexpr MutationKind kKind = MutationKind::predicate;
    const std::vector<Operand>& operands = original_.operands;
    if (is({"s_cbranch_scc", "s_cbranch_vcc"})) {
      add(kKind, "it is always taken").opcode = "s_branch";
      drop(kKind, "it is never taken");
    }
    if (is({"s_and_saveexec"}) && operands.size() == 2) {
      for (const int mask : {-1, 0}) {
        Operand& lanes = add(kKind, mask == 0 ? "no lane passes" : "all lanes pass").operands[1];
        lanes = {};
        lanes.form = Form::integer;
        lanes.value = mask;
      }
    }
    if (is({"v_cmpx"})) drop(kKind, "all lanes pass");
    if (has({"_cndmask_", "s_cselect_"}) && operands.size() >= 3 && is_plainly_encoded()) {
      add(kKind, "it always gives its operand 2").operands[2] = operands[1];
      add(kKind, "it always gives its operand 3").operands[1] = operands[2];
    }
  }

  [[nodiscard]] bool is_plainly_encoded() const {
    return original_.suffix != Statement::Suffix::sdwa &&
           original_.suffix != Statement::Suffix::dpp;
  }

  void move_comparison() {
    if (is_on_floats()) {
      const std::string other = with_other_boundary(split(original_.opcode, '_').at(2));
      if (!other.empty()) respell(MutationKind::comparison, 2, other);
      return;
    }
    const size_t index = bound_of(original_);
    const Operand& bound = original_.operands[index];
    const bool is_whole_register = bound.form == (is({"v_"}) ? Form::vector : Form::scalar) &&
                                   is_plainly_encoded() && bound.half != Operand::Half::high &&
                                   bound.count <= 2;
    for (const int by : {1, -1}) {
      if (is_number(bound)) {
        add(MutationKind::comparison, integer_change(bound.value, by)).operands[index].value += by;
      } else if (is_whole_register) {
        add(MutationKind::comparison, operand_change(index, by)).flaw =
            by > 0 ? Flaw::one_more : Flaw::one_less;
      }
    }
  }

  // Only those of arithmetic: the others are targets, counts, or parts of the instruction's form.
  void move_constants() {
    const bool computes =
        is({"v_", "s_mov", "s_add", "s_sub", "s_mul", "s_and_", "s_or_", "s_xor_", "s_lshl",
            "s_lshr", "s_ashr", "s_bfe", "s_min", "s_max", "s_cselect", "s_fma"}) &&
        !has({"mfma", "wmma"}) && (!is_comparison(original_) || is_on_floats());
    if (!computes) return;
    for (size_t i = 0; i < original_.operands.size(); ++i) {
      const Operand& constant = original_.operands[i];
      // These are false and true for all lanes.
      if (is({"s_"}) && takes("b64") && is_number(constant) && !has({"sh"}) &&
          (constant.value == 0 || constant.value == -1)) {
        continue;
      }
      const bool is_f32 = takes("f32") && !has({"class", "ldexp"});
      for (const int by : {1, -1}) {
        if (constant.form == Form::real) {
          add(MutationKind::constant, real_change(constant.real, by)).operands[i].real += by;
        } else if (is_number(constant) && is_f32) {
          move_f32(i, by);
        } else if (is_number(constant)) {
          add(MutationKind::constant, integer_change(constant.value, by)).operands[i].value += by;
        }
      }
    }
  }

  void move_f32(size_t index, int by) {
    const auto value = std::bit_cast<float>(static_cast<uint32_t>(original_.operands[index].value));
    if (!is_moved_by(value, by)) return;
    Operand& constant = add(MutationKind::constant, real_change(value, by)).operands[index];
    constant.form = Form::literal;
    constant.value = std::bit_cast<uint32_t>(value + static_cast<float>(by));
  }

  void change_rounding() {
    constexpr MutationKind kKind = MutationKind::rounding;
    if (narrowed_mantissa_bits(original_)) add(kKind, "it truncates").flaw = Flaw::truncation;
    if (is({"v_cvt_pkrtz_f16", "v_cvt_pk_rtz_f16"}))
      add(kKind, "it rounds to nearest").opcode = "v_cvt_pk_f16_f32";
    if (is({"v_rndne_", "s_rndne_"})) respell(kKind, 1, "trunc");
    if (has({"_trunc_", "_floor_f", "_ceil_"}) && !is({"v_cvt"})) respell(kKind, 1, "rndne");
  }

  const Statement& original_;
  std::vector<Mutated<Statement>> made_;
};

void emit_addition(Decoder& decoder, const Operand& to, int64_t by) {
  decoder.emit([to, by](Wavefront& wave) {
    const auto add = [&](uint32_t& low, uint32_t& high) {
      const uint64_t sum = (uint64_t{high} << 32 | low) + by;
      high = sum >> 32;  // first, as they are one word if the operand has only one
      low = sum;
    };
    const int last = to.first + to.count - 1;
    if (to.form == Form::scalar) return add(wave.scalars[to.first].bits, wave.scalars[last].bits);
    for (int lane = 0; lane < kMostLanes; ++lane)
      add(wave.row(to.first)[lane], wave.row(last)[lane]);
  });
}

void decode_moved_comparison(Decoder& decoder, int by) {
  const Operand& bound = decoder.operand(bound_of(decoder.statement));
  emit_addition(decoder, bound, by);
  decoder.decode();
  emit_addition(decoder, bound, -by);
}

/// It converts copies that have lost the bits which it would round by.
void decode_truncation(Decoder& decoder, int mantissa_bits) {
  Statement conversion = decoder.statement;
  for (size_t i = 1; i <= (names(conversion, {"_pk_"}) ? 2 : 1); ++i) {
    const Source from = decoder.source(decoder.operand(i), Type::f32);
    const Slot copy = decoder.temporary();
    decoder.emit([=, kept = ~0U << (23 - mantissa_bits)](Wavefront& wave) {
      wave.move(copy, from);
      for (uint32_t& bits : std::span(wave.row(copy), kMostLanes))
        bits &= std::isnan(std::bit_cast<float>(bits)) ? ~0U : kept;
    });
    Operand& source = conversion.operands[i];
    source.form = Form::vector;
    source.first = static_cast<int>(copy);
    source.count = 1;
  }
  decoder.decode_part(conversion);
}

}  // namespace

std::vector<Mutated<Statement>> mutations_of(const Statement& statement) {
  return Mutator(statement).all();
}

bool decode_flawed(Decoder& decoder) {
  const Flaw flaw = decoder.statement.flaw;
  if (flaw == Flaw::one_more || flaw == Flaw::one_less) {
    decode_moved_comparison(decoder, flaw == Flaw::one_more ? 1 : -1);
    return true;
  }
  if (flaw != Flaw::truncation) return false;
  decode_truncation(decoder, narrowed_mantissa_bits(decoder.statement).value_or(0));
  return true;
}

}  // namespace kcts::emu::amdgpu
