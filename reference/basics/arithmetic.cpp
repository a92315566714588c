// Atomics, conversion instructions and matrix instructions.
#include <algorithm>
#include <cmath>

#include "reference/basics/basics.hpp"

namespace kcts {
namespace {

bool is_whole(double value) { return value == std::floor(value); }

Bits updated(const std::string& kind, DType dtype, Bits old, Bits x) {
  if (format_of(dtype).specials != Specials::integer)
    return kind == "exch" ? x : encode(dtype, decode(dtype, old) + decode(dtype, x));
  const Bits sign = Bits{1} << (8 * format_of(dtype).bytes - 1);
  const Bits all = sign | (sign - 1);
  if (kind == "add" || kind == "cas_loop") return (old + x) & all;
  if (kind == "sub") return (old - x) & all;
  if (kind == "min") return std::min(old ^ sign, x ^ sign) ^ sign;
  if (kind == "max") return std::max(old ^ sign, x ^ sign) ^ sign;
  if (kind == "umin") return std::min(old, x);
  if (kind == "umax") return std::max(old, x);
  if (kind == "and") return old & x;
  if (kind == "or") return old | x;
  if (kind == "xor") return old ^ x;
  if (kind == "inc") return old >= x ? 0 : old + 1;
  if (kind == "dec") return old == 0 || old > x ? x : old - 1;
  // An even x makes the kernel expect a value that is wrong in one bit.
  return kind == "cas" && x % 2 == 0 ? old : x;
}

/// Refuses floats whose sum would depend on the order of the threads.
void require_exact_sums(const Tensor& start, const Tensor& x) {
  for (Index slot = 0; slot < start.size(); ++slot) {
    double total = std::fabs(start.value(slot));
    bool are_whole = is_whole(total);
    for (Index i = slot; i < x.size(); i += start.size()) {
      total += std::fabs(x.value(i));
      are_whole &= is_whole(x.value(i));
    }
    require(are_whole && total <= power_of_two(format_of(x.dtype()).mantissa_bits + 1),
            "threads that share a slot must add whole numbers whose sum {} holds exactly",
            name_of(x.dtype()));
  }
}

Answers atomic_reference(const Call& call) {
  const Tensor& start = call.input("start");
  const Tensor& x = call.input("x");
  const std::string kind = call.attributes.word("kind");
  const DType dtype = x.dtype();
  const bool is_half = format_of(dtype).bytes == 2;
  const bool is_float = is_half || dtype == DType::f32;
  const Index blocks = count_of(call, "blocks", 64);
  const Index all_threads = blocks * threads_of(call);
  const bool contend = count_of(call, "slots", all_threads) < all_threads;
  const bool counts = kind == "inc" || kind == "dec";
  require(!is_float || kind == "add" || (kind == "exch" && !is_half), "there is no atomic {} of {}",
          kind, name_of(dtype));
  require(dtype == DType::i32 || !(counts || kind == "sub"), "an atomic {} is of i32", kind);
  const Index pack = x.dim(2);
  const bool is_vector = is_float && pack * format_of(dtype).bytes == 16 && kind == "add" &&
                         call.attributes.word("space") == "global";
  require(pack == 1 || (pack == 2 && is_half) || is_vector,
          "a pack is two of f16 or bf16, or 16 bytes of floats to add in global memory");
  require(blocks == 1 || call.attributes.word("space") == "global",
          "shared memory is for one block");
  require(!contend || !(counts || kind == "exch" || kind == "cas"),
          "the order of threads would decide an atomic {}, so each needs a slot of its own", kind);
  if (contend && is_float) require_exact_sums(start, x);
  const auto end = [=](Index slot) {
    Bits bits = start.bits(slot);
    for (Index i = slot; i < x.size(); i += start.size())
      bits = updated(kind, dtype, bits, x.bits(i));
    return bits;
  };
  const Tensor old(dtype, x.shape(), [=](Index i) { return start.bits(i % start.size()); });
  return {{"end", {dtype, start.shape(), end}},
          {"old", old, std::nullopt, [=](Index) { return contend || is_half || is_vector; }}};
}

const Registration<Op> atomic(
    {{.name = "basic_atomic",
      .summary = "Thread i of the grid updates slot i modulo the slots, atomically.",
      .inputs = {{"start", "[slots, pack]", "dtype", "what the slots hold at first"},
                 {"x", "[blocks, threads, pack]", "dtype", "each thread's operand"}},
      .outputs = {{"end", "[slots, pack]", "dtype", "what the slots hold at last"},
                  {"old", "[blocks, threads, pack]", "dtype",
                   "what each got back; anything if slots are shared, or for f16, bf16 and packs"}},
      .attributes = {blocks_attribute(), threads_attribute(),
                     Attribute::integer("slots", "1", "the places that are updated"),
                     Attribute::choice("kind",
                                       {"add", "sub", "min", "max", "umin", "umax", "and", "or",
                                        "xor", "inc", "dec", "exch", "cas", "cas_loop"},
                                       "the atomic; cas_loop adds by compare-and-swap"),
                     Attribute::dtype("dtype",
                                      {DType::i32, DType::i64, DType::f32, DType::f16, DType::bf16},
                                      "of the values"),
                     Attribute::choice("pack", {"1", "2", "4", "8"}, "the values in one update"),
                     Attribute::choice("space", {"global", "shared"}, "where the slots are")}},
     atomic_reference},
    Listed::no);

Answers convert_reference(const Call& call) {
  const Tensor& x = call.input("x");
  const DType to = call.attributes.dtype("to");
  const bool saturates = call.attributes.flag("saturates");
  count_of(call, "quads");
  require((x.dtype() == DType::f32) != (to == DType::f32), "one of the two types must be f32");
  require(!saturates || is_fp8(to), "only a conversion to FP8 saturates");
  const Saturation saturation = saturates ? Saturation::all : Saturation::none;
  return {{"y", {to, x.shape(), [=](Index i) { return encode(to, x.value(i), saturation); }}}};
}

const Registration<Op> convert(
    {{.name = "basic_convert",
      .summary = "Converts to or from f32 with the chip's own instruction.",
      .inputs = {{"x", "[quads, 4]", "from", "the values"}},
      .outputs = {{"y", "[quads, 4]", "to", "x, rounded to nearest even"}},
      .attributes = {Attribute::integer("quads", "1", "runs of four values, which fill a register"),
                     threads_attribute(), Attribute::dtype("from", kCastTypes, "the type of x"),
                     Attribute::dtype("to", kCastTypes, "the type of y").required(),
                     Attribute::flag("saturates", "overflow gives the largest finite value")}},
     convert_reference},
    Listed::no);

/// Whether any accumulator of 13 bits gives the exact answer.
bool is_exact(const Tensor& a, const Tensor& b, const Tensor& c) {
  const auto is_within = [](const Tensor& tensor, double most) {
    for (Index i = 0; i < tensor.size(); ++i) {
      if (!is_whole(tensor.value(i)) || std::fabs(tensor.value(i)) > most) return false;
    }
    return true;
  };
  if (is_within(a, 7) && is_within(b, 7) && is_within(c, 1024)) return true;
  for (Index first = 0; first < a.size(); first += a.dim(2)) {
    Index terms = 0;
    for (Index k = 0; k < a.dim(2); ++k) terms += a.value(first + k) != 0 ? 1 : 0;
    if (terms > 1) return false;
  }
  return is_within(c, 0);
}

/// Whether no term is negative, not even a zero. Only then is RDNA3's unit exact.
bool has_no_negative_term(const Tensor& a, const Tensor& b, const Tensor& c) {
  const Index depth = a.dim(2);
  const auto follows_first_row = [&](const Tensor& lines) {
    for (Index i = 0; i < lines.size(); ++i) {
      if (std::signbit(lines.value(i)) != std::signbit(a.value(i % depth))) return false;
    }
    return true;
  };
  for (Index i = 0; i < c.size(); ++i) {
    if (std::signbit(c.value(i))) return false;
  }
  return follows_first_row(a) && follows_first_row(b);
}

Answers matrix_reference(const Call& call) {
  const Tensor& a = call.input("a");
  const Tensor& b = call.input("b");
  const Tensor& c = call.input("c");
  const std::string& unit = call.attributes.word("unit");
  require(is_fp8(a.dtype()) ? is_fp8(b.dtype()) && is_fnuz(a.dtype()) == is_fnuz(b.dtype())
                            : b.dtype() == DType::f16 && unit != "wgmma",
          "{} does not multiply {} by {} here", unit, name_of(a.dtype()), name_of(b.dtype()));
  const Shape tile = matrix_tile(unit, a.dtype());
  const Index rows = tile[0];
  const Index cols = tile[1];
  const Index depth = tile[2];
  const Index tiles = count_of(call, "tiles", 32);
  require_shape(a, "a", {tiles, rows, depth});
  require_shape(b, "b", {tiles, cols, depth});
  require(is_exact(a, b, c),
          "the sums must be exact: either a and b are whole up to 7 and c up to 1024, or c is 0 "
          "and each row of a has one term");
  require(unit != "wmma" || is_fp8(a.dtype()) || has_no_negative_term(a, b, c),
          "for wmma on f16, c must not be negative, and a and b must have one sign at each k");
  const auto element = [=](Index i) {
    const Index row = i / cols;
    const Index col = row / rows * cols + i % cols;
    double sum = c.value(i);
    for (Index k = 0; k < depth; ++k) sum += a.value(row * depth + k) * b.value(col * depth + k);
    return encode(DType::f32, sum);
  };
  return {{"d", {DType::f32, c.shape(), element}}};
}

Signature matrix_signature() {
  DTypes types = {DType::f16};
  types.insert(types.end(), kFp8.begin(), kFp8.end());
  return {
      .name = "basic_matrix",
      .summary = "One matrix instruction for each tile, by a wave of its own.",
      .inputs = {{"a", "[tiles, M, K]", "a_type", "the rows"},
                 {"b", "[tiles, N, K]", "b_type", "the columns"},
                 {"c", "[tiles, M, N]", DType::f32, "the sums before"}},
      .outputs = {{"d", "[tiles, M, N]", DType::f32, "a times the transpose of b, plus c"}},
      .attributes = {Attribute::integer("tiles", "1", "waves in the block; for wgmma, blocks"),
                     Attribute::choice("unit", {"mfma", "mma", "wgmma", "wmma"}, "the instruction"),
                     Attribute::dtype("a_type", types, "the type of a"),
                     Attribute::dtype("b_type", types, "the type of b")}};
}

const Registration<Op> matrix({matrix_signature(), matrix_reference}, Listed::no);

}  // namespace

Shape matrix_tile(const std::string& unit, DType dtype) {
  const Index depth = is_fp8(dtype) && unit != "wmma" ? 32 : 16;
  if (unit == "wgmma") return {64, 128, depth};
  return {16, unit == "mma" ? 8 : 16, depth};
}

}  // namespace kcts
