// Arithmetic on the bytes and half words of a register, and the video instructions.
#include "emulator/ptx/instructions/scalar.hpp"

namespace kcts::emu::ptx {
namespace {

template <class T = uint64_t>
std::make_signed_t<T> element(uint32_t word, IntegerType type, int index) {
  return type.extend(T{word} >> index * type.bits);
}

/// Of `bits`, with the sign of the next type.
IntegerType take_element(Decoder& decoder, int bits) {
  const std::optional<Type> type = take_type_among(decoder, {Type::u32, Type::s32});
  if (!type) decoder.malformed("its types must be .u32 or .s32");
  return {bits, is_signed(*type)};
}

bool dot_product(Decoder& decoder) {
  const int count = decoder.opcode() == "dp4a" ? 4 : 2;
  const int first = count == 4 ? 0 : 2 * decoder.take_one_of({"lo", "hi"});
  if (first < 0) return false;
  const IntegerType left = take_element(decoder, 32 / count);
  const IntegerType right = take_element(decoder, 8);
  const auto term = [=](uint32_t a, uint32_t b, int i) -> uint32_t {
    return element<uint32_t>(a, left, i) * element<uint32_t>(b, right, first + i);
  };
  using U = uint32_t;
  if (count == 2)
    return compute_each(decoder, [=](U a, U b, U c) { return c + term(a, b, 0) + term(a, b, 1); });
  return compute(decoder, [=](U a, U b, U c) {
    return c + term(a, b, 0) + term(a, b, 1) + term(a, b, 2) + term(a, b, 3);
  });
}

using Operation = int64_t (*)(int64_t, int64_t);

Operation operation_named(std::string_view name) {
  using N = int64_t;
  static constexpr std::pair<std::string_view, Operation> kOperations[] = {
      {"add", [](N a, N b) { return a + b; }},
      {"sub", [](N a, N b) { return a - b; }},
      {"absdiff", [](N a, N b) { return std::abs(a - b); }},
      {"avrg", [](N a, N b) { return (a + b + (a + b < 0 ? 0 : 1)) >> 1; }},
      {"min", [](N a, N b) { return std::min(a, b); }},
      {"max", [](N a, N b) { return std::max(a, b); }},
      {"shlclamp", [](N a, N b) { return a << std::min<N>(b, 32); }},
      {"shlwrap", [](N a, N b) { return a << (b & 31); }},
      {"shrclamp", [](N a, N b) { return a >> std::min<N>(b, 32); }},
      {"shrwrap", [](N a, N b) { return a >> (b & 31); }},
      {"seteq", [](N a, N b) -> N { return static_cast<N>(a == b); }},
      {"setne", [](N a, N b) -> N { return static_cast<N>(a != b); }},
      {"setlt", [](N a, N b) -> N { return static_cast<N>(a < b); }},
      {"setle", [](N a, N b) -> N { return static_cast<N>(a <= b); }},
      {"setgt", [](N a, N b) -> N { return static_cast<N>(a > b); }},
      {"setge", [](N a, N b) -> N { return static_cast<N>(a >= b); }}};
  for (const auto& [known, operation] : kOperations) {
    if (known == name) return operation;
  }
  return nullptr;
}

/// An operation on each pair of elements, whose results are packed, or else added to a third
/// source.
struct Elementwise {
  Operation operation;
  IntegerType result;
  IntegerType left;
  IntegerType right;
  bool saturates = false;
  bool rectifies = false;
  bool accumulates = false;

  uint32_t operator()(uint32_t a, uint32_t b, uint32_t c) const {
    uint32_t total = accumulates ? c : 0;
    for (int i = 0; i < 32 / result.bits; ++i) {
      int64_t value = operation(element(a, left, i), element(b, right, i));
      if (saturates) value = result.clamp(value);
      if (rectifies && value < 0) value = 0;
      total += accumulates
                   ? value
                   : IntegerType(result.bits, false).extend<uint32_t>(value) << i * result.bits;
    }
    return total;
  }

  bool emit(Decoder& decoder, size_t operands) const {
    require_operands(decoder, operands);
    const Slot a = decoder.source(decoder.operand(1));
    const Slot b = decoder.source(decoder.operand(2));
    const Slot c = accumulates ? decoder.source(decoder.operand(3)) : decoder.constant(0, false);
    compute_each_into(decoder, Flow::computed, decoder.destination(decoder.operand(0)), *this, a, b,
                      c);
    return true;
  }
};

bool on_pairs(Decoder& decoder) {
  const std::optional<Type> type = take_type_among(decoder, {Type::u16x2, Type::s16x2});
  if (!type) return false;
  const IntegerType half(16, type == Type::s16x2);
  Elementwise elementwise{operation_named(decoder.opcode()), half, half, half};
  elementwise.rectifies = decoder.take("relu");
  return elementwise.emit(decoder, 3);
}

/// Without the operands' selectors, and for a whole word without .sat, .min and .max.
bool video(Decoder& decoder) {
  std::string name(decoder.opcode().substr(1));
  const int count = name.ends_with('4') ? 4 : name.ends_with('2') ? 2 : 1;
  if (count > 1) name.pop_back();
  const bool compares = name == "set";
  for (const char* variant : {"clamp", "wrap", "eq", "ne", "lt", "le", "gt", "ge"}) {
    if (decoder.take(variant)) name += variant;
  }
  const Operation operation = operation_named(name);
  if (operation == nullptr) return false;
  const int bits = 32 / count;
  Elementwise elementwise{operation,
                          compares ? IntegerType(bits, false) : take_element(decoder, bits),
                          take_element(decoder, bits), take_element(decoder, bits)};
  elementwise.accumulates = decoder.take("add");
  elementwise.saturates = count > 1 && decoder.take("sat");
  const size_t operands = count > 1 || elementwise.accumulates ? 4 : 3;
  if (!decoder.has_taken_all() || decoder.operand_count() > operands) decoder.not_modelled();
  return elementwise.emit(decoder, operands);
}

bool saturate_and_pack(Decoder& decoder) {
  if (!decoder.take("pack") || !decoder.take("sat")) return false;
  const Type to = decoder.take_type();
  const IntegerType type(bits_of(to), is_signed(to) || to == Type::s4 || to == Type::s2);
  if (type.bits > 16 || decoder.take_type() != Type::s32) return false;
  const bool has_rest = type.bits < 16 && decoder.take_type() == Type::b32;
  require_operands(decoder, has_rest ? 4 : 3);
  const auto formula = [=](int32_t high, int32_t low, uint32_t rest) {
    const uint32_t mask = (1U << type.bits) - 1;
    for (const int32_t value : {high, low}) rest = rest << type.bits | (type.clamp(value) & mask);
    return rest;
  };
  const auto source = [&](size_t index) { return decoder.source(decoder.operand(index)); };
  compute_each_into(decoder, Flow::merged, decoder.destination(decoder.operand(0)), formula,
                    source(1), source(2), has_rest ? source(3) : decoder.constant(0, false));
  return true;
}

const InstructionFamily kPackedIntegers = {
    {"dp4a", dot_product}, {"dp2a", dot_product}, {"add", on_pairs},
    {"min", on_pairs},     {"max", on_pairs},     {"cvt", saturate_and_pack},
    {"vadd", video},       {"vadd2", video},      {"vadd4", video},
    {"vsub", video},       {"vsub2", video},      {"vsub4", video},
    {"vabsdiff", video},   {"vabsdiff2", video},  {"vabsdiff4", video},
    {"vmin", video},       {"vmin2", video},      {"vmin4", video},
    {"vmax", video},       {"vmax2", video},      {"vmax4", video},
    {"vavrg2", video},     {"vavrg4", video},     {"vset2", video},
    {"vset4", video},      {"vshl", video},       {"vshr", video},
};

}  // namespace
}  // namespace kcts::emu::ptx
