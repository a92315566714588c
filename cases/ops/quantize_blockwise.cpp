#include "cases/ops/shared/quantized.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  // Nearly every block of this fill has a NaN, which many recipes leave unjudged.
  if (!draw.is_aimed() && draw.one_in(4)) draw.set("fill", "edges");
  if (draw.is_aligned()) draw.set("dtype", "bf16");                 // as tuned kernels want
  if (draw.one_in(2)) draw.set("input_dtype", draw.word("dtype"));  // as TransformerEngine
}

void build(const Case& c, Problem& problem) {
  problem.fill_input("x", {c.integer("rows"), c.integer("cols")}, c.dtype("format"));
  add_given_scale(c, problem);
}

Edges edges() {
  Edges all;
  // Tuned kernels take only dense bf16, and the chip's own flavour of FP8.
  for (const char* format : {"e4m3fn", "e4m3fnuz"}) {
    all.emplace_back(fmt::format("whole vectors, to {}", format),
                     fmt::format("rows=16,cols=144,dtype=bf16,x=dense,q=dense,format={}", format))
        .in_smoke = true;
    for (const char* block : {"1x128", "128x128"}) {
      all.emplace_back(
          fmt::format("whole vectors in several tiles of {}, to {}", block, format),
          fmt::format("rows=144,cols=272,dtype=bf16,x=dense,q=dense,grid=0,block={},format={}",
                      block, format));
    }
  }
  for (const char* block : {"128x128", "256x256"}) {
    all.emplace_back(
        fmt::format("NaN is sought in one tile of {} after another", block),
        fmt::format("rows=257,cols=9,block={},non_finite=keep,outputs=plain,grid=1", block));
  }
  return joined(all,
                {{"several blocks each way", "rows=130,cols=259,block=1x128"},
                 {"several tiles each way", "rows=259,cols=130,block=128x128"},
                 {"several words of scales in a row", "rows=3,cols=700,block=1x128,scale_type=i32"},
                 {"several large tiles, whose scales divide",
                  "rows=257,cols=9,block=256x256,recipe=divide,fill=normal"},
                 {"several small tiles each way", "rows=70,cols=100,block=32x32"}});
}

const Sizing kSide = {.is_width = true, .units = {128}, .most = 1100};

const Registration<Family> registration(
    {.name = "quantize_blockwise",
     .shape = {size_field("rows", "of x", kSide), size_field("cols", "of x", kSide)},
     .data = {type_field("dtype", {"x"}), layout_field("x"), layout_field("q", {"q", "q_t"}),
              layout_field("scales", {"scale_inv", "scale_inv_t"}),
              fill_field(joined(kValueFills, {"nan_rows"}), {"x"}).mostly("normal", 10)},
     .build = build,
     .samples = {{"max", {"224"}}},
     .draw = draw,
     .edges = edges(),
     .limits = {"block=1x128,dtype=bf16,fill=normal", "block=128x128,dtype=bf16,fill=normal"},
     .large = {{"rows=4096,cols=7168,block=1x128,dtype=bf16,fill=normal"},
               {"rows=4096,cols=7168,block=128x128,dtype=bf16,fill=normal"}}});

}  // namespace
}  // namespace kcts
