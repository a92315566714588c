#include "cases/families/family.hpp"

namespace kcts {
namespace {

/// `experts` counts those of one group, so any sizes divide evenly.
void draw(Draw& draw) {
  const Index least_groups = draw.is_pinned("topk_groups") ? draw.integer("topk_groups") : 1;
  if (draw.integer("expert_groups") < least_groups) draw.set("expert_groups", 2 * least_groups);
  const Index groups = draw.integer("expert_groups");
  draw.set("topk_groups", draw.between(1, groups));
  if (draw.is_pinned("bias_dtype") || draw.is_pinned("biases")) draw.set("with_bias", "true");
  if (draw.is_pinned("experts") && draw.integer("experts") < 2) draw.set("with_bias", "false");

  const Index k = draw.integer("topk");
  const Index kept = draw.integer("topk_groups");
  const Index least = std::max<Index>(ceil_div(k, kept), groups > 1 ? 2 : 1);
  if (draw.integer("experts") < least) draw.set("experts", least + draw.between(0, 3));
  draw.set("topk", std::min(k, draw.integer("experts") * kept));
}

void build(const Case& c, Problem& problem) {
  const Index experts = element_count({c.integer("experts"), c.integer("expert_groups")});
  problem.fill_input("logits", {c.integer("tokens"), experts});
  if (c.flag("with_bias")) problem.fill_input("bias", {experts});
  problem.add_work(element_count({c.integer("tokens"), experts}) *
                   std::min<Index>(c.integer("topk") + 2, 64));
}

const Registration<Family> registration(
    {.name = "moe_topk",
     .shape = {size_field("tokens", "M"),
               size_field("experts", "in each of the expert_groups",
                          {.is_width = true, .units = {128}, .reach = 65537, .least = 1})},
     .data = {type_field("dtype", {"logits"}), layout_field("logits"),
              layout_field("out", {"ids", "weights"}),
              fill_field({"ones", "ramp", "uniform", "normal", "powers", "sparse", "tiny", "huge",
                          "wide", "spiked", "nan_rows", "masked", "edges"},
                         {"logits"})
                  .mostly("normal", 30),
              Attribute::flag("with_bias", "there is one"), type_field("bias_dtype", {"bias"}),
              layout_field("bias"),
              fill_field({"zeros", "uniform", "normal", "small_powers"}, {"bias"}, "biases")},
     .build = build,
     .cost = "2*tokens*experts*expert_groups*topk+64*tokens*topk",
     .samples = {{"topk", {"2", "3", "4", "6", "8", "9", "33"}},
                 {"expert_groups", {"2", "3", "4", "8", "33"}},
                 {"topk_groups", {"2", "4"}},
                 {"routed_scale", {"2.5"}}},
     .draw = draw,
     .edges = {{"a NaN among the logits", "tokens=40,experts=16,topk=2,fill=spiked"},
               {"a NaN among sigmoids", "tokens=40,experts=16,topk=2,scoring=sigmoid,fill=spiked"},
               {"every expert is chosen", "experts=8,topk=8,expert_groups=1,topk_groups=1"},
               {"fewer experts above -inf than are chosen",
                "tokens=40,experts=6,topk=4,expert_groups=1,topk_groups=1,with_bias=false,"
                "fill=masked"},
               {"ties", "experts=70,topk=4,fill=powers"},
               {"groups by their best",
                "tokens=40,experts=8,topk=6,expert_groups=8,topk_groups=2,"
                "with_bias=false"},
               {"groups by their two best",
                "tokens=40,experts=8,topk=6,expert_groups=8,"
                "topk_groups=2,scoring=sigmoid,with_bias=true"}},
     .limits = {"topk=2,with_bias=true"},
     .large = {{"tokens=4096,experts=32,topk=8,scoring=sigmoid,expert_groups=8,topk_groups=4,"
                "renormalize=true,routed_scale=2.5,fill=normal,with_bias=true,biases=uniform"},
               {"tokens=4096,experts=128,topk=8,renormalize=true,dtype=bf16,fill=normal"}}});

}  // namespace
}  // namespace kcts
