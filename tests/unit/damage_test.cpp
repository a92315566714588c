// A right answer that is damaged must fail, or its case be weak. KCTS_DAMAGE_SWEEP=N draws N times
// as many cases.
#include <algorithm>
#include <cstdlib>

#include "analysis_of.hpp"
#include "calls.hpp"
#include "support/mix.hpp"
#include "support/text.hpp"
#include "tolerances/bounds/rules.hpp"
#include "tolerances/judge/judge.hpp"

namespace kcts {
namespace {

/// Sums as long as those of models, in outputs cut down to a few tiles.
const std::string kModelCases = R"(
scaled_grouped_mm:v1:groups=40/24,n=96,k=5120,scales=factors,fill=normal
scaled_grouped_mm:v1:groups=48,n=48,k=4096,scales=factors,fill=positive
scaled_grouped_mm:v1:groups=32,n=130,k=7168,scales=factors,scaling=blockwise,fill=normal
grouped_mm:v1:groups=40/24,n=96,k=5120,dtype=bf16,fill=normal
fp8_gemv:v1:m=4,n=256,k=8192,scales=factors,fill=normal
scaled_mm:v1:m=32,n=96,k=7168,scaling=blockwise,scale_block=64,bias=bf16,scales=factors,fill=normal
scaled_mm:v1:m=32,n=96,k=4096,scaling=nvfp4,with_alpha=true,scales=factors,fill=normal
moe_mm:v1:tokens=16,experts=4,n=96,k=2048,topk=2,scaling=rowwise,weighted=true,pattern=random,scales=factors,fill=normal
index_add:v1:count=4096,rows=4,cols=32,dtype=bf16,pattern=random,fill=normal,start=normal
scatter_add:v1:count=2048,rows=200,cols=16,dtype=bf16,pattern=skewed,fill=normal
group_index_select_backward:v1:count=2048,rows=300,cols=32,dtype=f16,pattern=skewed,fill=normal
batch_index_select_backward:v1:count=2048,rows=300,cols=16,dtype=f16,pattern=skewed,fill=normal
jagged_index_select_backward:v1:count=512,segments=4,lengths=3/0/9/1,cols=16,dtype=f16,pattern=random,fill=normal
keyed_jagged_index_select_backward:v1:count=2048,segments=4,lengths=3/0/9/40,dtype=f16,pattern=random,fill=normal
embedding_bag:v1:count=2560,rows=1000,batch=128,cols=16,dtype=f16,pattern=random,fill=normal
embedding_bag_backward:v1:count=2560,rows=300,batch=128,cols=16,dtype=f16,pattern=skewed,fill=normal
moe_unpermute:v1:tokens=16,topk=8,cols=128,dtype=bf16,weighted=true,fill=normal,weight_fill=factors
jagged_acc_weights_and_counts:v1:count=40000,rows=500,pattern=skewed,fill=uniform
jagged_softmax:v1:lengths=3/128/17,cols=32,dtype=bf16,fill=normal
jagged_softmax:v1:lengths=3/2048/256,cols=4,dtype=bf16,fill=normal
jagged_softmax_backward:v1:lengths=3/2048/256,cols=4,dtype=f16,fill=normal
subwarp_reduce:v1:rows=16,cols=4096,width=64,dtype=bf16,fill=normal
)";

/// The size of a sum whose terms have random signs. In a softmax, the mean of the column.
double typical_size(const Analysis& analysis, Index element) {
  if (analysis.share) return 1 / static_cast<double>(analysis.share(element).length);
  if (analysis.columns.typical_size) return analysis.columns.typical_size(element);
  double squares = 0;
  for (const Term& term : analysis.terms(element)) {
    const bool may_be_flushed =
        term.has_subnormal_factor && term.value != 0 && !is_fp8(analysis.operands);
    squares += may_be_flushed ? INFINITY : term.nominal * term.nominal;
  }
  return std::sqrt(squares) * std::fabs(analysis.sum(element).scale);
}

/// Where a damage to one element is more than rounding: it is of typical size or more, and far
/// from both ends of its type's range. No limit is consulted.
bool is_worth_damaging(const Answer& answer, const Analysis& analysis, Index element) {
  if (answer.is_unspecified && answer.is_unspecified(element)) return false;
  const DType dtype = answer.value.dtype();
  const double size = std::fabs(answer.value.value(element));
  double least = 4 * least_normal(dtype);
  if (analysis.sum) {
    const Sum sum = analysis.sum(element);
    const double lost = sum.rounds_products && dtype == DType::f16 ? 0x1p-24 : 0x1p-126;
    least += 64 * lost * (1 + static_cast<double>(sum.length) * std::fabs(sum.scale));
  }
  return size >= least && size <= max_finite(dtype) / 4 && size >= typical_size(analysis, element);
}

using Place = std::pair<std::string, std::vector<Index>>;

/// A part, whatever it holds; and an element worth damaging, with its row and its tile.
std::vector<Place> places_in(const Answer& answer, const Analysis& analysis, uint64_t seed) {
  const Index size = answer.value.size();
  const auto random = [&](Index i) { return static_cast<Index>(mix(seed, i) % size); };
  const auto is_specified = [&](Index i) {
    return !answer.is_unspecified || !answer.is_unspecified(i);
  };
  const auto part_of = [&](Index i) {
    return analysis.parts.of ? analysis.parts.of(i) : Parts::kRest;
  };
  std::vector<Place> places = {{"a part", {}}};
  const Index part = part_of(random(0));
  for (Index i = 0; i < size; ++i) {
    if (is_specified(i) && part_of(i) == part) places[0].second.push_back(i);
  }
  for (Index attempt = 1; attempt <= 64; ++attempt) {
    const Index element = random(attempt);
    if (!is_worth_damaging(answer, analysis, element)) continue;
    const Index cols = answer.value.shape().back();
    const auto around = [&](Index height, Index width) {
      std::vector<Index> elements;
      const Index top = element / cols / height * height;
      const Index left = element % cols / width * width;
      for (Index row = top; row < std::min(top + height, size / cols); ++row) {
        for (Index col = left; col < std::min(left + width, cols); ++col)
          elements.push_back(row * cols + col);
      }
      return elements;
    };
    places.insert(
        places.end(),
        {{"an element", {element}}, {"a row", around(1, cols)}, {"a tile", around(16, 16)}});
    break;
  }
  return places;
}

/// Nothing if no element changes.
std::optional<Tensor> damaged(const Tensor& right, const std::vector<Index>& elements,
                              double factor) {
  const auto bytes = std::make_shared<std::vector<std::byte>>(right.bytes());
  right.copy_to(bytes->data(), 0, right.size());
  const int width = format_of(right.dtype()).bytes;
  bool changed = false;
  for (const Index i : elements) {
    const double was = right.value(i);
    const double now = factor == 0 ? 0 : round_to(right.dtype(), factor * was);
    if (now == was || std::isnan(now)) continue;
    changed = true;
    store_bits(&(*bytes)[i * width], width, encode(right.dtype(), now));
  }
  if (!changed) return std::nullopt;
  return Tensor(right.dtype(), right.shape(),
                std::shared_ptr<const std::byte>(bytes, bytes->data()));
}

/// Returns how many damages of single elements were tried, in outputs that are not weak.
Index expect_damage_shows(const Case& c, const std::string& arch) {
  static const Architectures architectures;
  Problem problem(c);
  problem.store_inputs();
  Index tried = 0;
  const Answers& answers = problem.answers();
  for (size_t number = 0; number < std::min<size_t>(answers.size(), 2); ++number) {
    const Answer& answer = answers[number];
    if (!answer.summation || answer.value.size() == 0) continue;
    const OutputJudge judge(
        answer, tolerance_for(c.op(), problem.call().attributes, answer, architectures.find(arch)),
        0);
    const Tensor right = answer.value.stored();
    const Judgement judgement = judge.judge(right);
    EXPECT_TRUE(judgement.findings.empty()) << c.text();
    if (!judgement.weakness().empty()) continue;
    for (const auto& [place, elements] : places_in(answer, analysis_of(answer), problem.seed())) {
      for (const double factor : {0.0, 0.5, 2.0, -1.0}) {
        const std::optional<Tensor> got = damaged(right, elements, factor);
        if (!got) continue;
        EXPECT_FALSE(judge.judge(*got).findings.empty())
            << c.text() << " on " << arch << ": " << place << " of " << answer.name << " from "
            << elements.front() << ", times " << factor;
        tried += place == "an element" ? 1 : 0;
      }
    }
  }
  return tried;
}

std::vector<Case> in_every_mode(const Case& c) {
  std::vector<Case> cases;
  for (const Attribute& attribute : find_op(c.op()).attributes) {
    if (attribute.name != "accumulate") continue;
    for (const std::string& mode : attribute.choices)
      cases.push_back(c.with({{"accumulate", mode}}));
  }
  return cases.empty() ? std::vector{c} : cases;
}

std::vector<std::string> ops_with_a_tolerance() {
  std::vector<std::string> names;
  for (const std::string& name : registry<Op>().names()) {
    if (!tolerance_rule(name).accumulators.empty()) names.push_back(name);
  }
  return names;
}

class Damage : public testing::TestWithParam<std::string> {};

TEST_P(Damage, FailsOrIsWeakInDrawnCases) {
  const char* sweep = std::getenv("KCTS_DAMAGE_SWEEP");  // NOLINT(concurrency-mt-unsafe)
  const Index count = 24 * (sweep == nullptr ? 1 : std::stoi(sweep));
  const std::array<const char*, 4> archs = {"sm_90", "gfx942", "gfx950", "gfx1100"};
  Index tried = 0;
  for (Index i = 0; i < count; ++i) {
    const Index budget = i % 8 == 0 ? 1 << 14 : 1 << 11;
    for (const Case& c : in_every_mode(draw_case(GetParam(), 3, i, {budget}))) {
      tried += expect_damage_shows(c, archs.at(i % archs.size()));
    }
  }
  EXPECT_GE(tried, count) << "too many cases are weak";
}

TEST_P(Damage, FailsOrIsWeakAtTheSizesOfModels) {
  std::vector<Case> cases;
  for (const std::string& text : split(kModelCases, '\n')) {
    if (text.starts_with(GetParam() + ":")) cases.push_back(Case::parse(text));
  }
  ASSERT_FALSE(cases.empty()) << "kModelCases lacks this op";
  for (const Case& model : cases) {
    Index tried = 0;
    for (const Case& c : in_every_mode(model)) tried += expect_damage_shows(c, "sm_90");
    EXPECT_GT(tried, 0) << model.text() << " is weak in every mode";
  }
}

INSTANTIATE_TEST_SUITE_P(, Damage, testing::ValuesIn(ops_with_a_tolerance()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace kcts
