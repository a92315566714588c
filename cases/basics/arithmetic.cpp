// Atomics, conversion instructions and matrix instructions.
#include <cmath>

#include "cases/basics/basic.hpp"
#include "reference/basics/basics.hpp"
#include "support/mix.hpp"

namespace kcts {
namespace {

using namespace primitive;

/// From -most to most.
Tensor whole_numbers(DType dtype, const Shape& shape, uint64_t key, Index most) {
  return {dtype, shape, [=](Index i) {
            return encode(dtype, static_cast<double>(
                                     static_cast<Index>(mix(key, i) % (2 * most + 1)) - most));
          }};
}

/// Of either sign, with a magnitude whose code is from `first` up to `end`.
Tensor normal_numbers(DType dtype, const Shape& shape, uint64_t key, Bits first, Bits end) {
  const Bits sign = format_of(dtype).sign_bit();
  return {dtype, shape, [=](Index i) {
            const uint64_t random = mix(key, i);
            return (random >> 63) * sign | (first + random % (end - first));
          }};
}

Names atomics(const Traits& chip) {
  Names cases;
  const auto add = [&](const std::string& kind, const std::string& type, bool may_contend) {
    for (const std::string space : {"global", "shared"}) {
      const bool is_global = space == "global";
      const Index blocks = is_global ? 3 : 1;
      const Index threads = std::min(most_threads(chip), is_global ? 1024 : chip.shared_bytes / 8);
      const auto with = [&](Index grid, Index slots) {
        cases.push_back(fmt::format("blocks={},threads={},slots={},kind={},dtype={},space={}", grid,
                                    threads, slots, kind, type, space));
      };
      with(1, threads);
      if (may_contend) with(blocks, std::min<Index>(threads, is_global ? 101 : 37));
      if (kind == "add" && type.find("16") == std::string::npos) with(blocks, 1);
    }
  };
  for (const char* type : {"i32", "i64"}) {
    for (const char* kind : {"add", "min", "max", "umin", "umax", "and", "or", "xor", "cas_loop"})
      add(kind, type, true);
    for (const char* kind : {"exch", "cas"}) add(kind, type, false);
  }
  add("sub", "i32", true);
  for (const char* kind : {"inc", "dec"}) add(kind, "i32", false);
  add("exch", "f32", false);
  for (const char* type : {"f32", "f16", "bf16", "f16,pack=2", "bf16,pack=2"})
    add("add", type, true);
  for (const char* type : {"f32,pack=4", "f16,pack=8", "bf16,pack=8"}) {
    for (const Index slots : {most_threads(chip), Index{37}})
      cases.push_back(fmt::format("threads={},slots={},dtype={}", most_threads(chip), slots, type));
  }
  return cases;
}

/// Half are random. The others are small or differ only in the low half, so that some are equal.
Tensor atomic_integers(DType dtype, const Shape& shape, uint64_t key) {
  const Bits all = dtype == DType::i32 ? UINT32_MAX : UINT64_MAX;
  return {dtype, shape, [=](Index i) {
            const uint64_t random = mix(key, i);
            const std::array<Bits, 6> kinds = {random,     random,        random,
                                               random % 4, ~(random % 4), random >> 32};
            return kinds[mix(key + 1, i) % kinds.size()] & all;
          }};
}

void build_atomic(const Case& c, Problem& problem) {
  const DType dtype = c.dtype("dtype");
  const Format& format = format_of(dtype);
  const std::string& kind = c.word("kind");
  const Shape of_threads = {c.integer("blocks"), c.integer("threads"), c.integer("pack")};
  const Shape of_slots = {c.integer("slots"), c.integer("pack")};
  const bool contend = element_count(of_slots) < element_count(of_threads);
  const auto values = [&](const std::string& name, const Shape& shape) -> Tensor {
    const uint64_t key = problem.key(name);
    if (format.specials != Specials::integer) {
      if (contend) return whole_numbers(dtype, shape, key, 3);
      // These round and cancel, but give no subnormal, which some chips flush.
      return normal_numbers(dtype, shape, key, encode(dtype, 0.25), encode(dtype, 1024));
    }
    if (!contend || (kind != "and" && kind != "or")) return atomic_integers(dtype, shape, key);
    // With one bit each, a lost update shows.
    const Bits flip = kind == "or" ? 0 : UINT64_MAX >> (64 - 8 * format.bytes);
    return {dtype, shape,
            [=, bits = 8 * format.bytes](Index i) { return Bits{1} << mix(key, i) % bits ^ flip; }};
  };
  problem.add_input("start", values("start", of_slots));
  problem.add_input("x", values("x", of_threads));
}

Basic::Subject atomic_subject(const Case& c) {
  const DType dtype = c.dtype("dtype");
  const Index pack = c.integer("pack");
  const std::string own =
      pack > 2 ? kVectorAtomic : primitive::atomic(c.word("kind"), dtype, pack == 2);
  Names uses = of_launch(c.integer("blocks"), c.integer("threads"), {kLoad});
  // Where there is no instruction for one 16-bit float, a loop stands in.
  if (format_of(dtype).bytes == 2 && pack == 1) uses.push_back(primitive::atomic("cas"));
  if (c.word("space") == "global") return {own, uses};
  // If the operation fails in global memory too, then that is the cause.
  return {"atomic in shared memory", joined(uses, {own, kShared, kBarrier})};
}

Basic atomic_basic() {
  return {.name = "basic_atomic",
          .cases = atomics,
          .subject = atomic_subject,
          .lacks = [](const Attributes& call, const Traits& chip) -> std::string {
            const DType dtype = call.dtype("dtype");
            const Index pack = call.integer("pack");
            if (pack == 2 && !has_packed_atomic(dtype, chip)) return "it has no such packed atomic";
            if (pack > 2 && !has_vector_atomics(chip)) return "it has no atomics on vectors";
            const Index bytes = call.integer("slots") * pack * format_of(dtype).bytes;
            return lacks_shared(call.word("space") == "shared" ? bytes : 0, chip);
          },
          .build = build_atomic,
          .fixed = {"kind", "dtype", "pack", "space"}};
}

Names conversions(const Traits& chip) {
  Names cases;
  const Index threads = most_threads(chip);
  for (const DType dtype : kCastTypes) {
    if (dtype == DType::f32) continue;
    for (const char* fill : {"edges", "bits"}) {
      cases.push_back(fmt::format("quads=16384,threads={},to={},saturates={},fill={}", threads,
                                  name_of(dtype), is_fp8(dtype) && chip.fp8_saturates, fill));
    }
    cases.push_back(fmt::format("quads={},threads={},from={},to=f32,fill=sweep",
                                is_fp8(dtype) ? 1024 : 16384, threads, name_of(dtype)));
  }
  return cases;
}

void build_conversion(const Case& c, Problem& problem) {
  const Shape shape = {c.integer("quads"), 4};
  const DType from = c.dtype("from");
  const std::string& fill = c.word("fill");
  if (fill != "sweep")
    return problem.add_input("x", filled(fill, from, shape, problem.key("x"), c.dtype("to")));
  // Every pattern of FP8 comes to each of a register's four bytes.
  const Bits all = UINT64_MAX >> (64 - 8 * format_of(from).bytes);
  problem.add_input("x", {from, shape, [=](Index i) { return (i + i / (all + 1)) & all; }});
}

Basic conversion_basic() {
  return {.name = "basic_convert",
          .cases = conversions,
          .subject =
              [](const Case& c) {
                return Basic::Subject{conversion(c.dtype("from"), c.dtype("to")),
                                      of_launch(1, c.integer("threads"), {kLoad})};
              },
          .lacks = [](const Attributes& call, const Traits& chip) -> std::string {
            for (const DType dtype : {call.dtype("from"), call.dtype("to")}) {
              if (is_fp8(dtype) && !is_native(dtype, chip)) return "it does not convert this type";
            }
            if (!is_fp8(call.dtype("to")) || call.flag("saturates") == chip.fp8_saturates)
              return "";
            return chip.fp8_saturates ? "its conversion saturates"
                                      : "its conversion does not saturate";
          },
          .build = build_conversion,
          .data = {Attribute::choice("fill", {"sweep", "edges", "bits"}, "the values of x")},
          .fixed = {"from", "to", "saturates"}};
}

Names products(const Traits& chip) {
  std::vector<std::pair<DType, DType>> pairs = {{DType::f16, DType::f16}};
  for (const DType a : kFp8) {
    for (const DType b : kFp8) {
      if (is_fnuz(a) == is_fnuz(b)) pairs.emplace_back(a, b);
    }
  }
  Names cases;
  for (const std::string unit : {"mfma", "mma", "wgmma", "wmma"}) {
    for (const auto& [a, b] : pairs) {
      if (unit == "wgmma" && !is_fp8(a)) continue;
      for (const char* fill : {"integers", "single"}) {
        cases.push_back(fmt::format("tiles={},unit={},a_type={},b_type={},fill={}",
                                    unit == "wgmma" ? 2 : whole_waves(chip) / chip.wave, unit,
                                    name_of(a), name_of(b), fill));
      }
    }
  }
  return cases;
}

void build_product(const Case& c, Problem& problem) {
  const Index tiles = c.integer("tiles");
  const Shape tile = matrix_tile(c.word("unit"), c.dtype("a_type"));
  const bool is_single = c.word("fill") == "single";
  const auto operand = [&](const std::string& name, Index lines) {
    const DType dtype = c.dtype(name + "_type");
    const Shape shape = {tiles, lines, tile[2]};
    if (!is_single) return whole_numbers(dtype, shape, problem.key(name), 7);
    return normal_numbers(dtype, shape, problem.key(name), encode(dtype, least_normal(dtype)),
                          format_of(dtype).largest_finite() + 1);
  };
  const Tensor a = operand("a", tile[0]);
  const auto one_in_a_row = [=, depth = tile[2], key = problem.key("k")](Index i) {
    return static_cast<Index>(mix(key, i / depth) % depth) == i % depth ? a.bits(i) : 0;
  };
  // RDNA3's unit is exact only if no term is negative, so there a sign belongs to a value of k.
  const auto add_input = [&](const char* name, const Tensor& values) {
    if (c.word("unit") != "wmma" || is_fp8(a.dtype())) return problem.add_input(name, values);
    const bool is_sum = values.dtype() == DType::f32;
    const auto with_sign_of_k = [=, depth = tile[2], key = problem.key("signs")](Index i) {
      const double size = std::fabs(values.value(i));
      return encode(values.dtype(), is_sum || mix(key, i % depth) % 2 == 0 ? size : -size);
    };
    problem.add_input(name, values.redefined(values.dtype(), with_sign_of_k));
  };
  add_input("a", is_single ? a.redefined(a.dtype(), one_in_a_row) : a);
  add_input("b", operand("b", tile[1]));
  add_input("c", whole_numbers(DType::f32, {tiles, tile[0], tile[1]}, problem.key("c"),
                               is_single ? 0 : 1024));
}

std::string lacks_unit(const Attributes& call, const Traits& chip) {
  const std::string& unit = call.word("unit");
  const DType dtype = call.dtype("a_type");
  bool has_it = !is_fp8(dtype) || is_native(dtype, chip);
  if (unit == "wgmma") return has_it && chip.name == "sm_90" ? "" : "it has no such instruction";
  if (unit == "mma") has_it &= chip.vendor == "nvidia" && chip.wave == 32;
  if (unit == "mfma")
    has_it &= chip.vendor == "amd" && chip.wave == 64 && (chip.fp8_mfma || !is_fp8(dtype));
  if (unit == "wmma") has_it &= is_fp8(dtype) ? chip.wmma == "rdna4" : chip.wmma != "none";
  if (!has_it) return "it has no such instruction";
  return call.integer("tiles") * chip.wave > most_threads(chip)
             ? "a block cannot have so many waves"
             : "";
}

Basic matrix_basic() {
  return {
      .name = "basic_matrix",
      .cases = products,
      .subject = [](const Case& c) -> Basic::Subject {
        const std::string& unit = c.word("unit");
        return {matrix(unit, c.dtype("a_type")),
                unit == "wgmma" ? of_launch(c.integer("tiles"), 128, {kLoad, kShared, kBarrier})
                                : of_launch(1, 32, {kLoad})};
      },
      .lacks = lacks_unit,
      .build = build_product,
      .data = {Attribute::choice("fill", {"integers", "single"},
                                 "small whole numbers, or one product of any size in each sum")},
      .fixed = {"unit", "a_type", "b_type"}};
}

}  // namespace

std::string primitive::atomic(const std::string& kind, DType dtype, bool is_packed) {
  if (kind == "add" && format_of(dtype).specials != Specials::integer)
    return fmt::format("{}atomic add {}", is_packed ? "packed " : "", name_of(dtype));
  if (kind.starts_with("cas")) return "atomic compare-and-swap";
  if (kind == "exch") return "atomic exchange";
  return "atomic " + (kind.starts_with("u") ? kind.substr(1) : kind);
}

std::string primitive::conversion(DType from, DType to) {
  return to == DType::f32 ? fmt::format("conversion from {}", name_of(from))
                          : fmt::format("conversion to {}", name_of(to));
}

std::string primitive::matrix(const std::string& unit, DType dtype) {
  return fmt::format("matrix instruction {}{}", is_fp8(dtype) ? "fp8" : "f16",
                     unit == "wgmma" ? " (wgmma)" : "");
}

std::vector<Basic> arithmetic_basics() {
  return {atomic_basic(), conversion_basic(), matrix_basic()};
}

}  // namespace kcts
