// Logic, shifts, and fields of bits.
#include "emulator/ptx/instructions/scalar.hpp"

namespace kcts::emu::ptx {
namespace {

template <class T>
constexpr uint32_t kBits = 8 * sizeof(T);

template <class T>
T low_ones(uint32_t count) {
  return count < kBits<T> ? (T{1} << count) - 1 : ~T{0};
}

// By any count. Two half shifts need no branch.
template <class T>
T shifted_left(T value, T count) {
  const T by = std::min<T>(count, kBits<T>);
  return value << by / 2 << (by - by / 2);
}

template <class T>
T shifted_right(T value, T count) {
  const T by = std::min<T>(count, kBits<T>);
  return value >> by / 2 >> (by - by / 2);
}

/// Calls `define` with the instruction's integer type, and a zero of its lanes' type.
template <class Define>
bool on_integers(Decoder& decoder, Define define) {
  const std::optional<IntegerType> type = take_integer(decoder);
  return type && by_width(type->bits, [&](auto zero) { return define(*type, zero); });
}

bool logic(Decoder& decoder) {
  return on_integers(decoder, [&]<class T>(IntegerType type, T) {
    const std::string_view opcode = decoder.opcode();
    if (opcode == "and") return compute(decoder, [](T a, T b) { return a & b; }, Flow::merged);
    if (opcode == "or") return compute(decoder, [](T a, T b) { return a | b; }, Flow::inserted);
    if (opcode == "xor") return compute(decoder, [](T a, T b) { return a ^ b; });
    if (opcode == "not") return compute(decoder, [](T a) { return ~a; });
    return compute_each(decoder, [=](T a) -> T { return type.extend(a) == 0; });
  });
}

bool look_up(Decoder& decoder) {
  if (!take_type_among(decoder, {Type::b32})) return false;
  const int combination = decoder.take_one_of({"or", "and"});
  require_operands(decoder, combination < 0 ? 5 : 6);
  const auto formula = [table = static_cast<uint32_t>(decoder.immediate(4))](uint32_t a, uint32_t b,
                                                                             uint32_t c) {
    return look_up_bits(table, a, b, c);
  };
  const auto source = [&](size_t index) { return decoder.source(decoder.operand(index)); };
  const std::span<const Operand> results = decoder.elements(0, combination < 0 ? 1 : 2);
  const Slot bits = decoder.destination(results[0]);
  compute_into(decoder, Flow::merged, bits, formula, source(1), source(2), source(3));
  if (combination < 0) return true;
  const auto test = [=](bool any, bool other) {
    return combination == 0 ? any || other : any && other;
  };
  compute_each_into(decoder, Flow::computed, decoder.destination(results[1]), test, bits,
                    source(5));
  return true;
}

bool shift(Decoder& decoder) {
  return on_integers(decoder, [&]<class T>(IntegerType type, T) {
    if (decoder.opcode() == "shl") {
      return compute(decoder, [](T a, uint32_t by) { return shifted_left<T>(a, by); }, Flow::moved);
    }
    return compute(
        decoder,
        [=](T a, uint32_t by) {
          const T value = type.extend(a);
          const T fill = -(value >> (kBits<T> - 1) & static_cast<T>(type.is_signed));
          return shifted_right<T>(value ^ fill, by) ^ fill;
        },
        Flow::moved);
  });
}

/// Counts are clamped to 32, or else wrap at it.
struct CountLimit {
  explicit CountLimit(Decoder& decoder) {
    const int mode = decoder.take_one_of({"clamp", "wrap"});
    if (mode < 0) decoder.malformed("it needs .clamp or .wrap");
    mask = mode == 0 ? ~0U : 31;
  }
  uint32_t operator()(uint32_t count) const { return (count & mask) < 32 ? count & mask : 32; }

  uint32_t mask;
};

bool funnel_shift(Decoder& decoder) {
  const int direction = decoder.take_one_of({"l", "r"});
  if (direction < 0 || !take_type_among(decoder, {Type::b32})) return false;
  const uint32_t left = direction == 0 ? ~0U : 0;
  return compute(
      decoder,
      [left, limit = CountLimit(decoder)](uint32_t low, uint32_t high, uint32_t count) {
        const uint32_t by = ((32 - limit(count)) & left) | (limit(count) & ~left);
        const uint32_t joined = funnel_right(high, low, by);
        return by == 32 ? high : joined;
      },
      Flow::merged);
}

bool extend_field(Decoder& decoder) {
  const std::optional<Type> type = take_type_among(decoder, {Type::u32, Type::s32});
  return type &&
         compute_each(
             decoder,
             [has_sign = is_signed(*type), limit = CountLimit(decoder)](uint32_t a, uint32_t bits) {
               return limit(bits) == 0 ? 0 : IntegerType(limit(bits), has_sign).extend(a);
             },
             Flow::moved);
}

bool make_mask(Decoder& decoder) {
  return take_type_among(decoder, {Type::b32}) &&
         compute_each(decoder, [limit = CountLimit(decoder)](uint32_t first, uint32_t count) {
           return low_ones<uint32_t>(limit(first) + limit(count)) &
                  ~low_ones<uint32_t>(limit(first));
         });
}

/// The manual allows a field's position and length only 8 bits. On 64 bits the GPU reads them all.
template <class T>
constexpr uint32_t kFieldMask = sizeof(T) == 8 ? ~0U : 0xFF;

bool extract_field(Decoder& decoder) {
  return on_integers(decoder, [&]<class T>(IntegerType type, T) {
    return compute(
        decoder,
        [=](T a, uint32_t position, uint32_t length) -> T {
          const T first = std::min<T>(position & kFieldMask<T>, kBits<T>);
          const T count = length & kFieldMask<T>;
          const T above = kBits<T> - std::min<T>(first + count, kBits<T>);
          const T top_aligned = shifted_left(a, above);
          const T fill = -(top_aligned >> (kBits<T> - 1) & static_cast<T>(type.is_signed) &
                           std::min<T>(count, 1));
          return shifted_right<T>(top_aligned ^ fill, above + first) ^ fill;
        },
        Flow::moved);
  });
}

bool insert_field(Decoder& decoder) {
  return on_integers(decoder, [&]<class T>(IntegerType, T) {
    return compute_each(
        decoder,
        [](T field, T into, uint32_t position, uint32_t length) {
          const uint32_t first = position & kFieldMask<T>;
          if (first >= kBits<T>) return into;
          const T mask = low_ones<T>(length & kFieldMask<T>) << first;
          return (field << first & mask) | (into & ~mask);
        },
        Flow::inserted);
  });
}

bool count_bits(Decoder& decoder) {
  return on_integers(decoder, [&]<class T>(IntegerType type, T) {
    if (decoder.opcode() == "popc")
      return compute(decoder, [](T a) -> uint32_t { return std::popcount(a); });
    const bool finds = decoder.opcode() == "bfind";
    const bool gives_shift = !finds || decoder.take("shiftamt");
    return compute_each(decoder, [=](T a) -> uint32_t {
      const uint32_t zeros = std::countl_zero(type.value(a) < 0 ? ~a : a);
      if (finds && zeros == kBits<T>) return ~0U;
      return gives_shift ? zeros : kBits<T> - 1 - zeros;
    });
  });
}

bool reverse_bits(Decoder& decoder) {
  return on_integers(decoder, [&]<class T>(IntegerType, T) {
    return compute_each(decoder, [](T a) { return reversed_bits(a); });
  });
}

bool find_nth_set(Decoder& decoder) {
  return take_type_among(decoder, {Type::b32}) &&
         compute_each(decoder, [](uint32_t mask, uint32_t base, int32_t offset) {
           if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : ~0U;
           const int step = offset < 0 ? -1 : 1;
           for (uint32_t bit = base; bit < 32; bit += step) {
             if ((mask >> bit & 1) != 0) offset -= step;
             if (offset == 0) return bit;
           }
           return ~0U;
         });
}

/// A nibble of `selector` names a byte of b:a. Its top bit asks for that byte's sign.
uint32_t permuted(uint32_t a, uint32_t b, uint32_t selector) {
  const auto byte = [&](int place) {
    const uint32_t nibble = selector >> 4 * place;
    const uint32_t chosen = ((nibble & 4) != 0 ? b : a) >> 8 * (nibble & 3);
    return (((nibble & 8) != 0 ? -(chosen >> 7 & 1) : chosen) & 0xFF) << 8 * place;
  };
  return byte(0) | byte(1) | byte(2) | byte(3);
}

bool permute(Decoder& decoder) {
  static constexpr uint16_t kSelectors[][4] = {
      {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
      {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
      {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  if (!take_type_among(decoder, {Type::b32})) return false;
  const int mode = decoder.take_one_of({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  if (mode < 0) {
    return compute(
        decoder, [](uint32_t a, uint32_t b, uint32_t c) { return permuted(a, b, c); },
        Flow::merged);
  }
  return compute_each(
      decoder,
      [=](uint32_t a, uint32_t b, uint32_t c) { return permuted(a, b, kSelectors[mode][c & 3]); },
      Flow::merged);
}

const InstructionFamily kBitInstructions = {
    {"and", logic},         {"or", logic},           {"xor", logic},      {"not", logic},
    {"cnot", logic},        {"lop3", look_up},       {"shl", shift},      {"shr", shift},
    {"shf", funnel_shift},  {"szext", extend_field}, {"bmsk", make_mask}, {"bfe", extract_field},
    {"bfi", insert_field},  {"popc", count_bits},    {"clz", count_bits}, {"bfind", count_bits},
    {"brev", reverse_bits}, {"fns", find_nth_set},   {"prmt", permute},
};

}  // namespace
}  // namespace kcts::emu::ptx
