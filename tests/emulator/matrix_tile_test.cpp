#include "emulator/machine/matrix_tile.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace kcts::emu {
namespace {

using minifloat::Spec;

/// Codes in a random range of magnitudes, with a random share of zeros.
class Codes {
 public:
  Codes(std::mt19937& random, Spec spec)
      : random_(random),
        sign_(spec.sign),
        span_(std::max(spec.sign >> random() % 6, 1U)),
        least_(random() % 2 == 0 ? (spec.sign - span_) / 2 : random() % (spec.sign - span_ + 1)),
        zeros_(random() % 5) {}

  uint32_t operator()() {
    const uint32_t size = random_() % 4 < zeros_ ? 0 : least_ + random_() % span_;
    return size | (random_() % 2 == 0 ? 0 : sign_);
  }

 private:
  std::mt19937& random_;
  uint32_t sign_, span_, least_, zeros_;
};

void expect_the_definition(const TileFormat& format, std::mt19937& random) {
  std::array<Tile::Row, kTileRows> rows;
  Codes of_rows(random, format.row_spec);
  const int most_scale = format.is_scaled ? 127 >> random() % 4 : 0;
  const auto scale = [&] { return static_cast<int>(random() % (2 * most_scale + 1)) - most_scale; };
  for (Tile::Row& row : rows) {
    std::generate_n(row.codes.begin(), format.depth, std::ref(of_rows));
    row.scale = scale();
  }
  const Tile tile(format, rows);
  const bool is_f16 = format.sum_type == SumType::f16;
  for (int trial = 0; trial < 8; ++trial) {
    TileLine column;
    std::generate(column.begin(), column.end(), Codes(random, format.column_spec));
    Codes of_sums(random, is_f16 ? minifloat::f16() : Spec{23, 127, 1U << 31, 0, 0, 0});
    TileSums before;
    for (float& sum : before)
      sum = is_f16 ? widen(of_sums(), minifloat::f16()) : minifloat::float_of(of_sums());
    TileSums after = before;
    const int column_scale = scale();
    tile.add_products(column, after, column_scale);
    for (int row = 0; row < kTileRows; ++row) {
      const float expected = tile.sum_of(row, column, before[row], column_scale);
      if (std::isnan(expected) && std::isnan(after[row])) continue;
      ASSERT_EQ(minifloat::bits_of(after[row]), minifloat::bits_of(expected));
    }
  }
}

TEST(MatrixTile, GivesTheBitsOfTheDefinition) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): so that a failure repeats
  const Architectures architectures;
  for (const char* name : {"sm_89", "sm_90", "sm_100"}) {
    const Architecture& arch = architectures.all().at(name);
    const TileFormat formats[] = {
        {arch.fp8_accumulator, minifloat::e4m3fn(), minifloat::e5m2(), SumType::f32, 32},
        {arch.fp8_accumulator, minifloat::e4m3fn(), minifloat::e4m3fn(), SumType::f16, 64},
        {arch.b16_accumulator, minifloat::f16(), minifloat::f16(), SumType::f32, 16},
        {arch.b16_accumulator, minifloat::f16(), minifloat::f16(), SumType::f16, 16},
        {arch.b16_accumulator, minifloat::bf16(), minifloat::bf16(), SumType::f32, 16},
        {arch.b16_accumulator, minifloat::bf16(), minifloat::bf16(), SumType::f32, 4}};
    for (const TileFormat& format : formats) {
      SCOPED_TRACE(testing::Message() << name << ", format " << &format - formats);
      for (int trial = 0; trial < 300; ++trial)
        ASSERT_NO_FATAL_FAILURE(expect_the_definition(format, random));
    }
  }
}

TEST(MatrixTile, GivesTheBitsOfTheDefinitionOnAmd) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): so that a failure repeats
  const Architectures architectures;
  for (const char* name : {"gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"}) {
    const Architecture& arch = architectures.all().at(name);
    const Accumulator fp8 = as_emulated(arch.fp8_accumulator);
    const TileFormat formats[] = {
        {fp8, minifloat::e4m3fnuz(), minifloat::e5m2fnuz(), SumType::f32, 32},
        {fp8, minifloat::e5m2(), minifloat::e4m3fn(), SumType::f32, 64},
        {fp8, minifloat::e4m3fn(), minifloat::e5m2(), SumType::f32, 32, true},
        {as_emulated(arch.b16_accumulator), minifloat::f16(), minifloat::f16(), SumType::f32, 16},
        {as_emulated(arch.b16_accumulator, true), minifloat::bf16(), minifloat::bf16(),
         SumType::f32, 16},
        {as_emulated(arch.b16_accumulator, true), minifloat::bf16(), minifloat::bf16(),
         SumType::f32, 2}};
    for (const TileFormat& format : formats) {
      SCOPED_TRACE(testing::Message() << name << ", format " << &format - formats);
      for (int trial = 0; trial < 300; ++trial)
        ASSERT_NO_FATAL_FAILURE(expect_the_definition(format, random));
    }
  }
}

}  // namespace
}  // namespace kcts::emu
