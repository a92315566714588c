#include "emulator/amdgpu/instructions/exact_sequences.hpp"

namespace kcts::emu::amdgpu {
namespace {

using Form = Operand::Form;

/// The scheduler interleaves sequences, so their parts can be this many statements apart.
constexpr size_t kReach = 512;

/// A statement, or one half of a dual issue.
struct Place {
  size_t index;
  const Statement* part;

  [[nodiscard]] bool is(std::string_view name) const {
    return part->opcode.find(name) != std::string::npos;
  }
  [[nodiscard]] bool copies() const {
    return (is("_mov_") || is("readfirstlane")) && sources().size() == 1;
  }
  [[nodiscard]] std::span<const Operand> sources() const {
    return std::span(part->operands).subspan(part->operands.empty() ? 0 : 1);
  }
};

bool overlap(const Operand& a, const Operand& b) {
  return a.form == b.form && (a.form == Form::vector || a.form == Form::scalar) &&
         a.first < b.first + b.count && b.first < a.first + a.count;
}

/// Follows registers through straight code.
class Neighbours {
 public:
  explicit Neighbours(std::span<const Statement> statements) : statements_(statements) {}

  /// The statement that last wrote a source, before any copies.
  [[nodiscard]] std::optional<Place> writer(Place reader, const Operand& source) const {
    for (size_t i = reader.index; i-- > 0;) {
      for (const Place& place : parts(i)) {
        if (!writes(place, source)) continue;

        if (!place.copies() || place.sources()[0].count == 0) return place;
        return writer(place, place.sources()[0]);
      }
    }
    return std::nullopt;
  }

  /// Whether a statement that reads the result, or a copy of it, passes the test.
  [[nodiscard]] bool has_reader(Place origin, const std::function<bool(Place)>& passes) const {
    if (origin.part->operands.empty()) return false;
    const Operand& result = origin.part->operands[0];
    for (size_t i = origin.index + 1; i < statements_.size(); ++i) {
      bool is_overwritten = false;
      for (const Place& place : parts(i)) {
        const bool reads =
            std::ranges::any_of(place.sources(), [&](auto& each) { return overlap(each, result); });
        if (reads && (place.copies() ? has_reader(place, passes) : passes(place))) return true;
        is_overwritten |= writes(place, result);
      }
      if (is_overwritten) break;
    }
    return false;
  }

  [[nodiscard]] bool is_followed_by(Place origin, std::string_view name) const {
    for (size_t i = origin.index + 1; i < statements_.size(); ++i) {
      if (Place{i, &statements_[i]}.is(name)) return true;
    }
    return false;
  }

  /// Whether a source is this integer or real constant, or a register that was set to it.
  [[nodiscard]] bool uses(Place place, int64_t bits, double real = 0) const {
    const auto is_it = [&](const Operand& each) {
      return each.count == 0 && each.value == bits && each.real == real;
    };
    return std::ranges::any_of(place.sources(), [&](const Operand& source) {
      const std::optional<Place> origin = writer(place, source);
      return is_it(source) ||
             (origin && origin->is("_mov_") && std::ranges::any_of(origin->sources(), is_it));
    });
  }

 private:
  [[nodiscard]] std::vector<Place> parts(size_t index) const {
    std::vector<Place> places = {{index, &statements_[index]}};
    for (const Statement& second : statements_[index].dual) places.push_back({index, &second});
    return places;
  }

  static bool writes(Place place, const Operand& operand) {
    return !place.part->operands.empty() && overlap(place.part->operands[0], operand) &&
           !place.is("store") && !place.is("_write") && !place.is("_cmp");
  }

  std::span<const Statement> statements_;
};

bool divides(const Neighbours& code, Place reciprocal) {
  const std::optional<Place> origin = code.writer(reciprocal, reciprocal.sources()[0]);
  if (origin && origin->is("div_scale")) return true;
  if (origin && origin->is("cvt_f32_f16")) return code.is_followed_by(reciprocal, "div_fixup_f16");
  // Integers of 24 bits truncate a product, and wider ones scale by almost 2^32 or 2^64.
  const bool is_of_integer = origin && (origin->is("cvt_f32_u") || origin->is("cvt_f32_i"));
  return code.has_reader(reciprocal, [&](Place product) {
    if (!product.is("mul_f32")) return false;
    return code.uses(product, 0x4F7FFFFE) || code.uses(product, 0x5F7FFFFC) ||
           (is_of_integer &&
            code.has_reader(product, [](Place next) { return next.is("trunc_f32"); }));
  });
}

/// The sequence tries the root's neighbours.
bool corrects_root(const Neighbours& code, Place root) {
  return code.has_reader(
      root, [&](Place sum) { return sum.is("_add_") && !sum.is("_f") && code.uses(sum, -1); });
}

/// Goldschmidt's iteration starts from half the reciprocal root. Zero and infinity are put back
/// last.
bool refines_root(const Neighbours& code, Place reciprocal_root) {
  const auto halves = [&](Place product) {
    return product.is("mul_f") && code.uses(product, 0, 0.5);
  };
  return code.has_reader(reciprocal_root, halves) &&
         code.is_followed_by(reciprocal_root, "cmp_class");
}

}  // namespace

bool is_in_exact_sequence(const Decoder& decoder) {
  const std::span<const Statement> statements = decoder.routine.statements;
  const auto found =
      std::ranges::lower_bound(statements, decoder.statement.address, {}, &Statement::address);
  if (found == statements.end() || found->operands.size() != 2) return false;
  const auto before = std::min<size_t>(found - statements.begin(), kReach);
  const auto after = std::min<size_t>(statements.end() - found, kReach);
  const Neighbours code({found - before, found + after});
  const Place place = {before, &*found};
  if (place.is("rcp")) return divides(code, place);
  if (place.is("sqrt")) return corrects_root(code, place);
  return place.is("rsq") && refines_root(code, place);
}

}  // namespace kcts::emu::amdgpu
