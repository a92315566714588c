#include "emulator/amdgpu/instructions/matrix_product.hpp"

#include <cstdio>

#include "emulator/amdgpu/instructions/matrix_arithmetic.hpp"
#include "emulator/amdgpu/instructions/small_floats.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr int kMostRegisters = 32;

/// D, until every operand has been read.
struct Results {
  std::array<Row, kMostRegisters> rows;
  std::array<Shadow, kMostRegisters> shadows;
};

void read_sums(const Wavefront& wave, const Sums& sums, Results& results) {
  const uint32_t sign = is_16_bit(sums.type) ? 0x80008000 : kF32.sign;
  for (int i = 0; i < sums.registers; ++i) {
    const Source from = sums.before[i];
    wave.require_landed(from.slot);
    wave.require_landed(sums.result + i, Halves::both, "overwritten");
    results.shadows[i] = wave.shadows[from.slot];
    const bool has_sign = !is_64_bit(sums.type) || i % 2 == 1;
    const uint32_t kept = has_sign && sums.is_absolute ? ~sign : ~0U;
    const uint32_t flipped = has_sign && sums.is_negated ? sign : 0;
    const uint32_t* words = wave.lanes_of(from);
    for (int lane = 0; lane < kMostLanes; ++lane)
      results.rows[i].lanes[lane] = (words[lane] & kept) ^ flipped;
  }
}

void write_sums(Wavefront& wave, const Sums& sums, const Results& results) {
  const uint32_t kept = sums.keeps_other_half ? 0xFFFF0000 >> sums.places[0].shift : 0;
  for (int i = 0; i < sums.registers; ++i) {
    uint32_t* words = wave.row(sums.result + i);
    for (int lane = 0; lane < kMostLanes; ++lane)
      words[lane] = (words[lane] & kept) | (results.rows[i].lanes[lane] & ~kept);
    Shadow& shadow = wave.shadows[sums.result + i];
    shadow.undefined =
        results.shadows[i].undefined & (kept != 0 ? shadow.undefined : wave.all_lanes);
    shadow.taint = results.shadows[i].taint | kDerived;
  }
}

/// Returns the lanes, among the first 16, of which either copy is undefined.
Mask require_repeated(const Wavefront& wave, const Factors& factors, Mask undefined) {
  undefined = (undefined | undefined >> 16) & 0xFFFF;
  for (int i = 0; i < factors.registers; ++i) {
    const uint32_t* words = wave.row(factors.first + i);
    for (int lane = 0; lane < 16; ++lane) {
      if (words[lane] != words[lane + 16] && (undefined >> lane & 1) == 0)
        wave.not_modelled("a WMMA of RDNA3 whose operands differ between the halves of the wave");
    }
  }
  return undefined;
}

void read_lines(const Wavefront& wave, const Factors& factors, Shadow shadow, int first_lane,
                std::span<Line> lines) {
  for (Line& line : lines) {
    line.taint = shadow.undefined != 0 && (shadow.undefined & factors.lanes_of(first_lane)) != 0
                     ? shadow.taint
                     : 0;
    factors.read(wave, first_lane++, line);
  }
}

/// Kernels multiply rows of junk and then mask their stores, so the rest stays defined.
void spread_taints(std::span<const Line> rows, std::span<const Line> columns,
                   std::span<const Sums::Place> places, int words, Results& results) {
  Shadow of_columns;
  for (size_t column = 0; column < columns.size(); ++column) {
    if (columns[column].taint != 0)
      of_columns = {of_columns.undefined | Mask{1} << column, 0, columns[column].taint};
  }
  for (size_t row = 0; row < rows.size(); ++row) {
    const Shadow spoilt = rows[row].taint != 0
                              ? Shadow{(Mask{1} << columns.size()) - 1, 0, rows[row].taint}
                              : of_columns;
    for (int i = 0; i < words && spoilt.undefined != 0; ++i) {
      Shadow& shadow = results.shadows[places[row].word + i];
      shadow = {shadow.undefined | spoilt.undefined << places[row].lane, 0, spoilt.taint};
    }
  }
}

}  // namespace

MatrixForm::MatrixForm(const Decoder& decoder) {
  const std::string& opcode = decoder.opcode();
  const size_t start = opcode.rfind('_', opcode.find('x'));
  int columns = 0;
  int size = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): three digits cannot overflow
  if (std::sscanf(opcode.c_str() + start, "_%3dx%3dx%3d%n", &lines, &columns, &depth, &size) != 3 ||
      lines != columns || (lines != 4 && lines != 16 && lines != kMostLines) || depth <= 0 ||
      depth > kMostDepth) {
    Decoder::not_modelled();
  }
  const std::string_view sum = words_of(std::string_view(opcode).substr(0, start)).back();
  sum_type = sum == "f64"    ? Type::f64
             : sum == "i32"  ? Type::i32
             : sum == "f16"  ? Type::f16
             : sum == "bf16" ? Type::bf16
                             : Type::f32;
  // The other words, such as 2b and 1k, say nothing that the registers do not.
  for (const std::string_view word : words_of(std::string_view(opcode).substr(start + size))) {
    if (const std::optional<Element> element = Element::named(word, decoder.family)) b = element;
    if (!a) a = b;
  }
}

void MatrixProduct::operator()(Wavefront& wave) const {
  wave.machine.used_matrix_unit = true;
  wave.machine.steps +=
      sums.places.size() * b.places.size();  // a row's products take as long as an access
  Results results;                           // NOLINT(*-member-init): filled as far as it is read
  read_sums(wave, sums, results);
  Shadow a_shadow = a.inspect(wave);
  Shadow b_shadow = b.inspect(wave);
  if (is_repeated) {
    a_shadow.undefined = require_repeated(wave, a, a_shadow.undefined);
    b_shadow.undefined = require_repeated(wave, b, b_shadow.undefined);
  }
  std::array<Line, 2 * kMostLines> both;  // NOLINT(*-member-init): likewise
  const std::span rows = std::span(both).first(lines);
  const std::span columns = std::span(both).last(lines);
  for (int first = 0; first < std::ssize(sums.places); first += lines) {
    read_lines(wave, a, a_shadow, first, rows);
    read_lines(wave, b, b_shadow, first, columns);
    const std::span places = std::span(sums.places).subspan(first, lines);
    spread_taints(rows, columns, places, is_64_bit(sums.type) ? 2 : 1, results);
    add_products({wave, *this, rows, columns, places, results.rows});
  }
  write_sums(wave, sums, results);
}

}  // namespace kcts::emu::amdgpu
