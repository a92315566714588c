// Comparisons, and what chooses by one.
#include "emulator/ptx/instructions/scalar.hpp"

namespace kcts::emu::ptx {
namespace {

// A comparison is the set of the outcomes for which it holds.
constexpr uint32_t kLess = 1;
constexpr uint32_t kEqual = 2;
constexpr uint32_t kGreater = 4;
constexpr uint32_t kUnordered = 8;

struct Comparison {
  Type type;
  uint32_t outcomes;
  bool flushes;

  /// Of the elements that start at bit `first`.
  void emit(Decoder& decoder, Slot result, Slot left, Slot right, int first = 0) const {
    by_width(bits_of(type), [&]<class T>(T) {
      const auto holds = [set = outcomes](auto a, auto b) -> uint32_t {
        return (a < b ? set : a == b ? set / kEqual : set / kGreater) & 1;
      };
      if (is_integer(type)) {
        const auto formula = [=, in = IntegerType(type)](T a, T b) {
          return holds(in.key(a), in.key(b));
        };
        compute_into(decoder, Flow::computed, result, formula, left, right);
        return true;
      }
      const auto formula = [=, in = FloatType<T>(type, flushes), set = outcomes](T a, T b) {
        const auto key = [&](T lane) -> std::make_signed_t<T> {
          const T size = in.magnitude(in.flush(lane));
          return (lane & in.sign) != 0 ? -size : size;
        };
        const T larger = std::max(in.magnitude(a >> first), in.magnitude(b >> first));
        const uint32_t ordered = holds(key(a >> first), key(b >> first));
        return larger > in.infinity ? set / kUnordered : ordered;
      };
      compute_into(decoder, Flow::computed, result, formula, left, right);
      return true;
    });
  }
};

Type take_compared_type(Decoder& decoder) {
  const Type type = decoder.take_type();
  if (is_half(type) || type == Type::f32 || type == Type::f64) return type;
  if (!is_integer(type) || bits_of(type) > 64) decoder.malformed("it cannot compare that type");
  return type;
}

Comparison take_comparison(Decoder& decoder) {
  const Type type = take_compared_type(decoder);
  // In the order of their sets.
  int index = decoder.take_one_of(
      {"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"});
  if (index < 0 && is_integer(type) && !is_signed(type))
    index = decoder.take_one_of({"lo", "eq", "ls", "hi", "ne", "hs"});
  if (index < 0) decoder.malformed("it needs a comparison");
  return {type, static_cast<uint32_t>(index + 1), decoder.take("ftz")};
}

/// What set and setp share: a comparison, combined with a predicate.
class Test {
 public:
  explicit Test(Decoder& decoder)
      : comparison(take_comparison(decoder)),
        decoder_(decoder),
        combination_(decoder.take_one_of({"and", "or", "xor"})) {
    require_operands(decoder, combination_ < 0 ? 3 : 4);
    left_ = decoder.source(decoder.operand(1), bits_of(comparison.type) == 64);
    right_ = decoder.source(decoder.operand(2), bits_of(comparison.type) == 64);
    other_ = combination_ < 0 ? decoder.constant(0, false) : decoder.source(decoder.operand(3));
  }

  /// Writes `truth` or 0. The second result is of the high halves, or else of the opposite test.
  void emit(Slot result, uint32_t truth, bool is_second = false) const {
    Comparison chosen = comparison;
    const bool is_pair = is_half_pair(comparison.type);
    if (is_second && !is_pair) chosen.outcomes ^= kLess | kEqual | kGreater | kUnordered;
    const bool is_plain = combination_ < 0 && truth == 1;
    const Slot compared = is_plain ? result : decoder_.scratch(false);
    chosen.emit(decoder_, compared, left_, right_, is_second && is_pair ? 16 : 0);
    if (is_plain) return;
    const uint32_t table = combination_ == 0 ? 0b1000 : combination_ == 1 ? 0b1110 : 0b0110;
    const auto combine = [=](uint32_t a, uint32_t b) {
      return -(table >> ((2 * a + b) & 3) & 1) & truth;
    };
    compute_into(decoder_, Flow::computed, result, combine, compared, other_);
  }

  const Comparison comparison;

 private:
  Decoder& decoder_;
  int combination_;
  Slot left_;
  Slot right_;
  Slot other_;
};

void unite(Decoder& decoder, const Operand& result, Slot a, Slot b) {
  compute_into(
      decoder, Flow::computed, decoder.destination(result),
      [](uint32_t x, uint32_t y) { return x | y; }, a, b);
}

bool set_predicates(Decoder& decoder) {
  const Test test(decoder);
  const std::span<const Operand> results = decoder.elements(0);
  if (results.empty() || results.size() > 2) decoder.malformed("it sets one or two predicates");
  if (results.size() == 1) {
    test.emit(decoder.destination(results[0]), 1);
    return true;
  }
  // Either result may also be the predicate that both read.
  const Slot second = decoder.scratch(false);
  test.emit(second, 1, true);
  test.emit(decoder.destination(results[0]), 1);
  unite(decoder, results[1], second, second);
  return true;
}

bool set_value(Decoder& decoder) {
  const Type to = take_compared_type(decoder);
  if (bits_of(to) == 64) return false;
  const Test test(decoder);
  const uint32_t truth = is_integer(to) ? ~0U : FloatType<uint32_t>(to, false).one;
  if (!is_half_pair(test.comparison.type)) {
    test.emit(decoder.destination(decoder.operand(0)), truth);
    return true;
  }
  const Slot low = decoder.scratch(false);
  const Slot high = decoder.scratch(false);
  test.emit(low, truth & 0xFFFF);
  test.emit(high, truth << 16, true);
  unite(decoder, decoder.operand(0), low, high);
  return true;
}

bool select_by_sign(Decoder& decoder) {
  const Type type = take_compared_type(decoder);
  const std::optional<Type> by = take_type_among(decoder, {Type::s32, Type::f32});
  if (!by) return false;
  require_operands(decoder, 4);
  const Slot takes_first = decoder.scratch(false);
  Comparison{*by, kEqual | kGreater, decoder.take("ftz")}.emit(
      decoder, takes_first, decoder.source(decoder.operand(3)), decoder.constant(0, false));
  return by_width(bits_of(type), [&]<class T>(T) {
    const Slot a = decoder.source<T>(decoder.operand(1));
    const Slot b = decoder.source<T>(decoder.operand(2));
    compute_each_into(
        decoder, Flow::merged, decoder.destination<T>(decoder.operand(0)),
        [](T x, T y, bool first) { return first ? x : y; }, a, b, takes_first);
    return true;
  });
}

bool test_class(Decoder& decoder) {
  const std::optional<Type> type = take_type_among(decoder, {Type::f32, Type::f64});
  const int wanted =
      decoder.take_one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  return type && wanted >= 0 && by_width(bits_of(*type), [&]<class T>(T) {
           return compute_each(decoder, [wanted, in = FloatType<T>(*type, false)](T a) {
             const T size = in.magnitude(a);
             const bool is_finite = size < in.infinity;
             const bool is_subnormal = size != 0 && size < in.least_normal;
             const bool answers[] = {is_finite,    size == in.infinity,        !in.is_nan(a),
                                     in.is_nan(a), is_finite && !is_subnormal, is_subnormal};
             return answers[wanted];
           });
         });
}

const InstructionFamily kComparisons = {
    {"setp", set_predicates}, {"set", set_value}, {"slct", select_by_sign}, {"testp", test_class}};

}  // namespace
}  // namespace kcts::emu::ptx
