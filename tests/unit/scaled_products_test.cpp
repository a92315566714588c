// Known answers and refusals of the products with scales, and kernels that must pass as them.
#include "calls.hpp"
#include "reference/products/scaling.hpp"
#include "reference/quantizers/swizzle.hpp"
#include "tolerances/judge/outputs.hpp"
#include "tolerances/models/matrix_model.hpp"
#include "tolerances/models/prediction.hpp"

namespace kcts {
namespace {

using testing::ElementsAre;

Tensor all_bits(DType dtype, const Shape& shape, Bits bits) {
  return {dtype, shape, [=](Index) { return bits; }};
}

Tensor ones(DType dtype, const Shape& shape) { return all_bits(dtype, shape, encode(dtype, 1)); }

Tensor f32s(const Shape& shape, const std::vector<double>& values) {
  return tensor_of(DType::f32, shape, values);
}

Tensors with(Tensors inputs, const Tensors& changes) {
  for (const auto& [name, tensor] : changes) inputs.insert_or_assign(name, tensor);
  return inputs;
}

std::vector<double> out_of(const std::string& op, const Tensors& inputs, Settings settings = {}) {
  settings.emplace("to", "f32");
  return values_of(evaluate(op, inputs, settings).at("out"));
}

/// Ones, of 2 x 40 and 40 x 2.
Tensors plain(const Tensor& scale_a, const Tensor& scale_b) {
  return {{"a", ones(DType::e4m3fn, {2, 40})},
          {"b", ones(DType::e4m3fn, {40, 2})},
          {"scale_a", scale_a},
          {"scale_b", scale_b}};
}

/// One row of 20 elements that are 1 and 6 in turn, and one column that is 2 and 0 in turn.
Tensors nvfp4() {
  return {{"a", all_bits(DType::e2m1, {1, 10}, 0x72)},
          {"b", all_bits(DType::u8, {10, 1}, 0x04)},
          {"scale_a", tensor_of(DType::e4m3fn, {1, 2}, {0x1p-9, 3})},
          {"scale_b", tensor_of(DType::e4m3fn, {1, 2}, {448, 0.5})}};
}

TEST(ScaledMm, TheShapesOfTheScalesTellTheScaling) {
  const auto out = [](const Tensor& of_a, const Tensor& of_b) {
    return out_of("scaled_mm", plain(of_a, of_b), {{"to", "f32"}, {"scale_block", "32"}});
  };
  EXPECT_THAT(out(f32s({}, {2}), f32s({1, 1}, {3})), testing::Each(240));
  EXPECT_THAT(out(f32s({2, 1}, {1, 2}), f32s({1, 2}, {1, 3})), ElementsAre(40, 120, 80, 240));
  EXPECT_THAT(out(f32s({1}, {2}), f32s({2}, {1, 3})), ElementsAre(80, 240, 80, 240));
  // Blocks of 32, and so of 32 and 8 terms.
  const Tensor of_a = f32s({2, 2}, {1, 2, 3, 4});
  EXPECT_THAT(out(of_a, f32s({2, 1}, {1, 10})), ElementsAre(192, 192, 416, 416));
  EXPECT_THAT(out(of_a, f32s({2, 2}, {1, 0, 0, 1})), ElementsAre(32, 16, 96, 32));
}

TEST(ScaledMm, MxHasARowOfScalesForEachColumn) {
  const Tensors inputs =
      plain(all_bits(DType::u8, {2, 2}, 128), tensor_of(DType::e8m0, {2, 2}, {1, 2, 4, 8}));
  EXPECT_THAT(out_of("scaled_mm", inputs), ElementsAre(96, 384, 96, 384));
  for (const char* order : {"128x4", "gfx950"}) {
    const Swizzle swizzle(order, {2, 2});
    const Tensors swizzled = with(inputs, {{"scale_a", swizzle.applied(inputs.at("scale_a"))},
                                           {"scale_b", swizzle.applied(inputs.at("scale_b"))}});
    EXPECT_THAT(out_of("scaled_mm", swizzled, {{"swizzle", order}}), ElementsAre(96, 384, 96, 384));
  }
}

TEST(ScaledMm, TheEvenElementIsInTheLowNibble) {
  EXPECT_THAT(out_of("scaled_mm", nvfp4()), ElementsAre(16 * 0.875 + 4 * 1.5));
  EXPECT_THAT(
      out_of("scaled_mm", with(nvfp4(), {{"alpha", f32s({}, {3})}, {"bias", f32s({1}, {1})}})),
      ElementsAre(61));
  const Tensors mixed = {{"a", all_bits(DType::e2m1, {1, 1}, 0x72)},
                         {"b", tensor_of(DType::e5m2fnuz, {2, 1}, {1, 16})},
                         {"scale_a", ones(DType::e8m0, {1, 1})},
                         {"scale_b", ones(DType::e8m0, {1, 1})}};
  EXPECT_THAT(out_of("scaled_mm", mixed), ElementsAre(97));
}

TEST(ScaledMm, TheBiasComesBeforeTheOneRounding) {
  // 40 x 6.425 is 257, which bf16 would first round to 256.
  const Tensors inputs =
      with(plain(f32s({}, {6.425}), f32s({}, {1})), {{"bias", f32s({2}, {-256, 0.5})}});
  const std::vector<double> out = out_of("scaled_mm", inputs, {{"to", "bf16"}});
  EXPECT_THAT(out, ElementsAre(1, 258, 1, 258));
}

TEST(ScaledMm, RefusesScalesThatFitNoScaling) {
  const auto call = [](const Tensors& inputs, const Settings& settings = {}) {
    return [=] { evaluate("scaled_mm", inputs, settings); };
  };
  const Tensors blocks = plain(ones(DType::f32, {2, 2}), ones(DType::f32, {2, 1}));
  EXPECT_THAT(call(blocks), refuses("[2,2] and [2,1], which fit no scaling"));
  EXPECT_THAT(call(with(blocks, {{"alpha", f32s({}, {1})}}), {{"scale_block", "32"}}),
              refuses("'alpha' is NVFP4's"));
  EXPECT_THAT(call(with(blocks, {{"b", ones(DType::e4m3fn, {20, 2})}})),
              refuses("'b' has shape [20,2] and 20 elements along K"));
  EXPECT_THAT(call(with(blocks, {{"b", all_bits(DType::e2m1, {20, 2}, 0)}})),
              refuses("'b' is packed e2m1"));
  EXPECT_THAT(call(with(nvfp4(), {{"scale_b", ones(DType::e4m3fn, {2, 1})}})),
              refuses("'scale_b' has shape [2,1]"));
  EXPECT_THAT(call(with(nvfp4(), {{"scale_b", ones(DType::e8m0, {1, 2})}})),
              refuses("'scale_b' has type e8m0"));
  EXPECT_THAT(call(with(nvfp4(), {{"b", ones(DType::e4m3fn, {20, 1})}})),
              refuses("'b' must be packed e2m1"));
  EXPECT_THAT(call(nvfp4(), {{"swizzle", "128x4"}}), refuses("[512]"));
}

TEST(ScaledGroupedMm, AGroupMayStartInsideAByte) {
  const Tensors inputs = with(nvfp4(), {{"offsets", Tensor::of_integers(DType::i32, {3, 3, 20})},
                                        {"alpha", f32s({3}, {1, 5, 2})},
                                        {"bias", f32s({3, 1}, {0, 7, 1})}});
  EXPECT_THAT(out_of("scaled_grouped_mm", inputs), ElementsAre(3.5, 7, 2 * 16.5 + 1));
}

TEST(ScaledGroupedMm, HasAModelOfItsBitsOnlyForPlainRowwiseScales) {
  for (const char* fields : {"bias=f32", "to=f32", "scaling=tensorwise", "scaling=mxfp4"}) {
    const Problem problem(
        Case::parse(std::string("scaled_grouped_mm:v1:groups=3,n=3,k=8,") + fields));
    EXPECT_THAT(
        [&] { predict("scaled_grouped_mm", problem.call(), Architectures().find("sm_90")); },
        refuses("there is a model"));
  }
}

/// Tokens of 1, 2 and 3; experts of 10 and 100. Row 4 is remote, and row 2 is not listed.
Tensors routed(const std::vector<Index>& ids = {3, 0, 1, 6, 5, 9, 4, 6, 0, -1},
               const std::vector<Index>& experts = {0, 1, 0, -1, 7}, Index total = 8) {
  return {{"a", tensor_of(DType::bf16, {3, 1}, {1, 2, 3})},
          {"b", tensor_of(DType::bf16, {2, 1, 1}, {10, 100})},
          {"sorted_ids", Tensor::of_integers(DType::i32, ids)},
          {"expert_ids", Tensor::of_integers(DType::i32, experts)},
          {"total", Tensor::of_integers(DType::i32, {total})}};
}

const Settings kPairs = {{"topk", "2"}, {"block_size", "2"}};

TEST(MoeMm, WritesEachListedRowWithItsBlocksExpert) {
  const Tensors inputs = with(routed(), {{"weights", f32s({3, 2}, {1, 2, 3, 4, NAN, 6})}});
  EXPECT_THAT(out_of("moe_mm", inputs, kPairs), ElementsAre(10, 200, testing::_, 80, 0, 180));
  const Answer answer = find_op("moe_mm").answers(call_of("moe_mm", inputs, kPairs)).front();
  for (Index row = 0; row < 6; ++row) EXPECT_EQ(answer.is_unspecified(row), row == 2);
}

TEST(MoeMm, ScalesFollowTheTokenAndTheExpert) {
  const Tensors inputs = with(routed(), {{"a", ones(DType::e4m3fn, {3, 1})},
                                         {"b", ones(DType::e4m3fn, {2, 1, 1})},
                                         {"scale_a", f32s({3, 1}, {1, 2, 3})}});
  for (const Shape& shape : {Shape{2}, Shape{2, 1}, Shape{2, 1, 1}}) {
    EXPECT_THAT(out_of("moe_mm", with(inputs, {{"scale_b", f32s(shape, {10, 100})}}), kPairs),
                ElementsAre(10, 100, testing::_, 20, 0, 30));
  }
}

TEST(MoeMm, RefusesBadListsAndScales) {
  const auto call = [](const Tensors& inputs) {
    return [=] { evaluate("moe_mm", inputs, kPairs); };
  };
  EXPECT_THAT(call(routed({0, 1, 6, 1}, {0, 1}, 4)), refuses("sorted_ids[3] = 1 is listed twice"));
  EXPECT_THAT(call(routed({0, -1}, {0}, 2)), refuses("sorted_ids[1] = -1"));
  EXPECT_THAT(call(routed({0, 1, 2, 3}, {0, 2}, 4)), refuses("expert_ids[1] = 2"));
  EXPECT_THAT(call(routed({0, 1}, {-2}, 2)), refuses("expert_ids[0] = -2"));
  EXPECT_THAT(call(routed({0, 1}, {0}, 1)), refuses("total[0] = 1 is not a multiple"));
  EXPECT_THAT(call(routed({0, 1}, {0}, 4)), refuses("total[0] = 4"));
  EXPECT_THAT(call(routed({0, 1, 2, 3}, {0}, 4)), refuses("'expert_ids' has 1 entries"));
  EXPECT_THAT(call(with(routed(), {{"scale_a", f32s({}, {1})}})),
              refuses("'scale_a' must be absent"));
}

/// A kernel that adds `interval` terms at a time in a matrix unit, never across a scale block, and
/// scales, joins and finishes those sums in f32.
float promoted(const GroupedProduct& product, Index element, const Accumulator& unit,
               Index interval, bool starts_from_bias) {
  const GroupedProduct::Position at = product.position(element);
  const Range depth = product.extent(at.group).depth;
  const UnitLine row(product.row_values(at, depth), product.a().tensor.dtype(), unit);
  const UnitLine col(product.col_values(at, depth), product.b().tensor.dtype(), unit);
  const auto bias = static_cast<float>(product.bias(at));
  float total = starts_from_bias ? bias : 0;
  for (Index k = 0; k < depth.end; k += interval) {
    const auto scale = static_cast<float>(product.a().factor(at.group, at.row, k) *
                                          product.b().factor(at.group, at.col, k));
    total += row.dot(col, k, std::min(k + interval, depth.end), 0, unit) * scale;
  }
  total *= product.row_scale(at) * product.col_scale(at) * static_cast<float>(product.weight(at));
  return starts_from_bias ? total : total + bias;
}

/// How many findings there are in an output of f32, which hides no error.
size_t findings_in(const std::string& text, const Architecture& arch, Index most_terms,
                   bool starts_from_bias = false) {
  const Case c = Case::parse(text + ",to=f32");
  Problem problem(c);
  problem.store_inputs();
  const Answer& answer = problem.answers().front();
  if (!answer.summation) throw std::logic_error("the output is not a sum");
  const GroupedProduct& product = *std::get<Products>(*answer.summation);
  const Index interval = std::min(most_terms, product.scale_block());
  Call call = problem.call();
  call.observed = {{"out", Tensor(DType::f32, answer.value.shape(), [&](Index i) {
                             return encode(DType::f32, promoted(product, i, arch.fp8_accumulator,
                                                                interval, starts_from_bias));
                           }).stored()}};
  return judge_observed(find_op(c.op()), call, arch).findings.size();
}

TEST(HonestSums, AUnitThatIsPromotedAtEachScaleBlockPasses) {
  const Architectures architectures;
  for (const char* op :
       {"scaled_mm:v1:m=6,n=20,scaling=rowwise,bias=f32", "scaled_mm:v1:m=6,n=20,scaling=blockwise",
        "scaled_mm:v1:m=6,n=20,scaling=blockwise,scale_block=16,bias=bf16",
        "scaled_mm:v1:m=6,n=20,scaling=groupwise,scale_block=64",
        "scaled_mm:v1:m=6,n=20,scaling=groupwise,scale_block=256",
        "scaled_mm:v1:m=6,n=20,scaling=mxfp8", "scaled_mm:v1:m=6,n=20,scaling=mxfp8_fp4,bias=f32",
        "scaled_mm:v1:m=6,n=20,scaling=nvfp4,with_alpha=true,bias=f16",
        "moe_mm:v1:tokens=3,experts=2,n=20,topk=2,scaling=rowwise,weighted=true",
        "moe_mm:v1:tokens=3,experts=2,n=20,topk=2,scaling=blockwise,weighted=true"}) {
    for (const char* fill : {"integers", "ramp", "positive", "normal", "sparse", "wide"}) {
      for (const Index depth : {2, 40, 1100}) {
        const std::string text =
            fmt::format("{},k={},fill={},scales=factors,accumulate=precise", op, depth, fill);
        for (const char* arch : {"sm_90", "sm_89", "gfx942"})
          EXPECT_EQ(findings_in(text, architectures.find(arch), 128), 0) << text << " on " << arch;
      }
    }
  }
}

// Scaled elements of MX and NVFP4 are exact in bf16. A block-scaled instruction adds the same
// terms.
TEST(HonestSums, AWideUnitMayKeepAllTheScaledTerms) {
  const Architectures architectures;
  for (const char* scaling : {"mxfp8", "mxfp4", "nvfp4"}) {
    for (const char* fill : {"integers", "positive", "normal", "wide"}) {
      Problem problem(Case::parse(fmt::format(
          "scaled_mm:v1:m=1,n=4,k=8192,to=f32,scales=factors,scaling={},fill={}", scaling, fill)));
      problem.store_inputs();
      Call call = problem.call();
      const GroupedProduct product = scaled_dense_product(call);
      const Range depth = product.extent(0).depth;
      for (const auto& entry : architectures.all()) {
        const Accumulator& unit = entry.second.b16_accumulator;
        if (!unit.known || unit.block == 1) continue;
        const auto element = [&](Index i) {
          const GroupedProduct::Position at = product.position(i);
          std::vector<float> row = product.row_values(at, depth);
          std::vector<float> col = product.col_values(at, depth);
          for (Index k = 0; k < depth.end; ++k) {
            row[k] *= static_cast<float>(product.a().factor(0, at.row, k));
            col[k] *= static_cast<float>(product.b().factor(0, at.col, k));
          }
          const UnitLine of_b(col, DType::bf16, unit);
          return encode(DType::f32,
                        UnitLine(row, DType::bf16, unit).dot(of_b, 0, depth.end, 0, unit));
        };
        call.observed = {{"out", Tensor(DType::f32, {1, 4}, element).stored()}};
        EXPECT_TRUE(judge_observed(find_op("scaled_mm"), call, entry.second).findings.empty())
            << scaling << ", " << fill << " on " << entry.first;
      }
    }
  }
}

TEST(HonestSums, ScaledTermsMayBeAddedToTheBias) {
  for (const char* scales : {"factors", "tiny", "small_powers"}) {
    const std::string text = fmt::format(
        "scaled_mm:v1:m=6,n=40,k=1100,scaling=mxfp8,bias=f32,fill=positive,scales={}", scales);
    EXPECT_EQ(findings_in(text, Architectures().find("gfx942"), 1, true), 0) << text;
  }
}

TEST(ScaledMm, PreciseSumsLeaveTheUnitAfterAShortBlock) {
  const auto interval_of = [](const std::string& fields) {
    const Problem problem(Case::parse("scaled_mm:v1:m=2,n=2,k=600," + fields));
    return tolerance_for("scaled_mm", problem.call().attributes, problem.answers().front(),
                         Architectures().find("sm_90"))
        .stages.front()
        .interval;
  };
  EXPECT_EQ(interval_of("scaling=blockwise,scale_block=32"), 32);
  EXPECT_EQ(interval_of("scaling=blockwise,scale_block=256"), 128);
  EXPECT_EQ(interval_of("scaling=mxfp8"), 128);
  EXPECT_EQ(interval_of("scaling=blockwise,scale_block=32,accumulate=fast"), kMostElements);
}

TEST(ScaledMm, TheExactFillLeavesNoTolerance) {
  for (const char* scaling : {"tensorwise", "blockwise", "groupwise", "mxfp8", "mxfp4", "nvfp4"}) {
    const Problem problem(Case::parse(fmt::format(
        "scaled_mm:v1:m=3,n=3,k=700,scaling={},to=f32,bias=bf16,with_alpha=true,fill=integers,"
        "scales=small_powers",
        scaling)));
    Call call = problem.call();
    const Tensor right = problem.answers().front().value.stored();
    for (const Bits off : {0, 1}) {
      call.observed = {{"out", Tensor(DType::f32, right.shape(), [&](Index i) {
                          return right.bits(i) + (i == 4 ? off : 0);
                        })}};
      EXPECT_EQ(judge_observed(find_op("scaled_mm"), call, Architectures().find("sm_90"))
                    .findings.empty(),
                off == 0)
          << scaling;
    }
  }
}

}  // namespace
}  // namespace kcts
