#include <numeric>

#include "reference/contracts/latitude.hpp"

namespace kcts {
namespace {

constexpr Index kMostChosen = 64;

Signature signature() {
  return {
      .name = "moe_topk",
      .summary = "Routes each token to the experts with the highest scores.",
      .inputs = {{"logits", "[M, E]", kWideFloats, "of each token, for each expert"},
                 Operand{"bias", "[E]", kWideFloats, "is added to the scores, for the choice alone"}
                     .optional()},
      .outputs = {{"ids", "[M, topk]", DType::i32, "the experts, in any order"},
                  {"weights", "[M, topk]", DType::f32, "their scores"}},
      .attributes = {Attribute::integer("topk", "1", "experts for each token; at most 64"),
                     Attribute::choice("scoring", {"softmax", "sigmoid"}, "from logits to scores"),
                     Attribute::integer("expert_groups", "1", "equal runs of experts"),
                     Attribute::integer("topk_groups", "1", "how many of those a token may use"),
                     Attribute::flag("renormalize", "divide a token's weights by their sum"),
                     Attribute::real("routed_scale", "1", "multiplies the weights last")}};
}

Expression scores_of(const Tensor& logits, const std::string& scoring) {
  const Expression x = logits;
  if (scoring == "sigmoid") return 1 / (1 + exp_of(-x));
  // The products are for kernels that change to base 2, or take a logsumexp, before they subtract.
  const Expression powers = exp_of(x * 1 + -(x.row_maxima(logits.dim(0), logits.dim(1)) * 1));
  return powers / powers.row_sums(logits.dim(0), logits.dim(1));
}

/// The places of the `count` largest, largest first. Ties go to the first.
std::vector<Index> largest(const std::vector<double>& values, std::vector<Index> places,
                           Index count) {
  std::partial_sort(places.begin(), places.begin() + count, places.end(), [&](Index a, Index b) {
    return values[a] != values[b] ? values[a] > values[b] : a < b;
  });
  places.resize(count);
  return places;
}

std::vector<Index> places_from(Index first, Index count) {
  std::vector<Index> places(count);
  std::iota(places.begin(), places.end(), first);
  return places;
}

struct Routing {
  std::array<int32_t, kMostChosen> experts;
  bool has_nan;
};

Routing route(const TopChoice& choice, const std::function<double(Index)>& score, Index row) {
  Routing routing{};
  const auto number = [&](double value) {
    routing.has_nan |= std::isnan(value);
    return std::isnan(value) ? -INFINITY : value;
  };
  std::vector<double> scores(choice.width);
  for (Index e = 0; e < choice.width; ++e) scores[e] = number(score(row * choice.width + e));
  const Index size = choice.width / choice.groups;
  std::vector<double> of_groups(choice.groups);
  for (Index g = 0; g < choice.groups; ++g) {
    for (const Index e : largest(scores, places_from(g * size, size), choice.adds_two ? 2 : 1))
      of_groups[g] = number(of_groups[g] + scores[e]);
  }
  std::vector<Index> candidates;
  for (const Index g : largest(of_groups, places_from(0, choice.groups), choice.kept_groups))
    std::ranges::copy(places_from(g * size, size), std::back_inserter(candidates));
  std::ranges::copy(largest(scores, candidates, choice.k), routing.experts.begin());
  return routing;
}

void require_possible(const TopChoice& choice) {
  const auto& [scores, rows, experts, k, groups, kept, adds_two, chosen] = choice;
  require(k >= 1 && k <= kMostChosen, "topk = {} must be from 1 to {}", k, kMostChosen);
  require(experts <= INT32_MAX, "there are {} experts, but ids are i32", experts);
  require(groups >= 1 && experts % groups == 0, "expert_groups = {} must divide the {} experts",
          groups, experts);
  require(kept >= 1 && kept <= groups, "topk_groups = {} must be from 1 to expert_groups = {}",
          kept, groups);
  require(k <= experts / groups * kept,
          "topk = {} is more than the {} experts that a token may use", k, experts / groups * kept);
  require(!adds_two || experts / groups >= 2,
          "with a bias, each of the expert_groups needs 2 experts");
}

Answers reference(const Call& call) {
  const Tensor& logits = call.input("logits");
  const Attributes& attributes = call.attributes;
  const Index experts = logits.dim(1);
  const Index k = attributes.integer("topk");
  const Shape shape = {logits.dim(0), k};
  const Expression scores = scores_of(logits, attributes.word("scoring"));
  const auto expert_of = [=](Index i) { return i % experts; };
  const TopChoice choice{
      .scores = call.has("bias") ? scores + Expression(call.input("bias")).at(expert_of) : scores,
      .rows = shape[0],
      .width = experts,
      .k = k,
      .groups = attributes.integer("expert_groups"),
      .kept_groups = attributes.integer("topk_groups"),
      .adds_two = call.has("bias") && attributes.integer("expert_groups") > 1,
      .chosen = observed(call, "ids", shape)};
  require_possible(choice);
  const auto factor = static_cast<float>(attributes.real("routed_scale"));
  require(std::isfinite(factor), "routed_scale must fit in f32");

  const auto routing = memoized(shape[0], [choice, score = choice.scores.exact()](Index row) {
    return route(choice, score, row);
  });
  const Tensor ids(DType::i32, shape, [=](Index i) { return routing(i / k).experts.at(i % k); });
  // A weight belongs to the expert beside it, whichever that is.
  Expression weights = scores.at([=, chosen = choice.chosen](Index i) {
    const Index given = chosen ? chosen->integer(i) : -1;
    return i / k * experts + (given >= 0 && given < experts ? given : ids.integer(i));
  });
  if (attributes.flag("renormalize")) weights = weights / weights.row_sums(shape[0], k);
  Answer of_weights = computed_answer("weights", DType::f32, shape, weights * factor);
  of_weights.is_unspecified = [routing, k, is_known = choice.chosen.has_value()](Index i) {
    return !is_known || routing(i / k).has_nan;
  };
  return {with_latitude({"ids", ids}, {choice}), of_weights};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
