#include "cases/ops/shared/grouped_product.hpp"
#include "support/mix.hpp"

namespace kcts {
namespace {

/// The most ids that a case lists, with their padding.
constexpr Index kMostIds = Index{1} << 24;

struct Lists {
  std::vector<Index> ids;
  std::vector<Index> experts;
  Index total = 0;
};

/// Every row of the output that is listed, under its expert.
std::vector<std::vector<Index>> rows_by_expert(const Case& c, const Problem& problem, Index rows) {
  const Index experts = c.integer("experts");
  const Tensor routes =
      index_list(c.word("pattern"), DType::i64, rows, experts, problem.key("routes"));
  const bool drops = c.word("remote") == "dropped";
  std::vector<std::vector<Index>> lists(experts);
  for (Index row = 0; row < rows; ++row) {
    if (!drops || routes.integer(row) % 3 != 0) lists[routes.integer(row)].push_back(row);
  }
  return lists;
}

/// As moe_align gives them. The order within an expert is free, so every other one is reversed.
Lists lists_of(const Case& c, const Problem& problem, Index rows) {
  const Index block = c.integer("block_size");
  const Index experts = c.integer("experts");
  require(block > 0 && block <= kMostIds && experts <= kMostIds &&
              rows + std::min(experts, rows) * block <= kMostIds,
          "a case may list at most 2^24 ids, in blocks of at least 1");
  Lists lists;
  Index expert = 0;
  for (std::vector<Index>& own : rows_by_expert(c, problem, rows)) {
    if ((expert + problem.seed()) % 2 == 0) std::ranges::reverse(own);
    own.resize(ceil_div(std::ssize(own), block) * block, rows);
    lists.ids.insert(lists.ids.end(), own.begin(), own.end());
    const bool is_remote = c.word("remote") == "marked" && expert % 3 == 0;
    lists.experts.resize(lists.ids.size() / block, is_remote ? -1 : expert);
    ++expert;
  }
  lists.total = std::ssize(lists.ids);
  const std::string& tail = c.word("tail");
  if (tail == "none") return lists;
  // A stale tail names rows and experts that exist, so that using it spoils the output.
  for (Index i = 0; i < 2 * block - 1; ++i)
    lists.ids.push_back(tail == "stale" && rows > 0 ? i % rows : rows);
  lists.experts.resize(ceil_div(std::ssize(lists.ids), block), 0);
  return lists;
}

void add_scales(const Case& c, Problem& problem) {
  const Index tokens = c.integer("tokens");
  const Index experts = c.integer("experts");
  const Index n = c.integer("n");
  const Index block = c.integer("scale_block");
  const Index deep = ceil_div(c.integer("k"), block);
  const bool is_short = c.flag("fewer_axes");
  const Shape whole = is_short ? Shape{} : Shape{1};
  const Shape channels = is_short ? Shape{experts, n} : Shape{experts, n, 1};
  const std::map<std::string, std::pair<Shape, Shape>> shapes = {
      {"tensorwise", {whole, {experts}}},
      {"rowwise", {{tokens, 1}, channels}},
      {"tensor_col", {whole, channels}},
      {"row_tensor", {{tokens, 1}, {experts}}},
      {"blockwise", {{tokens, deep}, {experts, ceil_div(n, block), deep}}}};
  problem.fill_input("scale_a", shapes.at(c.word("scaling")).first);
  problem.fill_input("scale_b", shapes.at(c.word("scaling")).second);
}

void build(const Case& c, Problem& problem) {
  const Index tokens = c.integer("tokens");
  const Index topk = c.integer("topk");
  const Index n = c.integer("n");
  const Index k = c.integer("k");
  const Index rows = element_count({tokens, topk});
  problem.fill_summed_input("a", {tokens, k}, 1, k, kExactProducts);
  problem.fill_summed_input("b", {c.integer("experts"), n, k});
  const Lists lists = lists_of(c, problem, rows);
  const DType index = c.dtype("index");
  problem.add_input("sorted_ids", Tensor::of_integers(index, lists.ids));
  problem.add_input("expert_ids", Tensor::of_integers(index, lists.experts));
  problem.add_input("total", Tensor::of_integers(index, {lists.total}));
  if (is_fp8(c.dtype("format"))) add_scales(c, problem);
  if (c.flag("weighted"))
    problem.fill_input("weights", c.flag("fewer_axes") ? Shape{rows} : Shape{tokens, topk});
  // A kernel multiplies whole blocks, and passes through all of K for each.
  const auto blocks = static_cast<double>(lists.experts.size());
  count_products(problem,
                 static_cast<double>(rows) * static_cast<double>(n) * static_cast<double>(k));
  problem.add_work(static_cast<Index>(
      std::min(blocks * static_cast<double>(n + 64) * static_cast<double>(k + 4), 1e15)));
}

void draw(Draw& draw) {
  draw_long_sum(draw, "k");
  if (draw.is_pinned("scale_block")) draw.set("scaling", "blockwise");
  if (draw.is_pinned("scale_block") || draw.is_pinned("scaling") || draw.is_pinned("scales"))
    draw.set("format", draw.pick(names_of(kFp8)));
  const bool has_blocks = draw.word("scaling") == "blockwise";
  if (!has_blocks) draw.set("scale_block", "128");
  // Scales inside a sum must be close, or it is not exact in 13 bits and hides its small terms.
  if (draw.word("fill") == "integers") draw.set("scales", has_blocks ? "small_powers" : "powers");
  if (draw.integer("experts") == 0) draw.set("tokens", 0);
}

Family family() {
  const Sizing side = {.is_width = true, .units = {16, 128}, .most = 1100, .reach = INT32_MAX};
  const Sizing depth = {.is_width = true, .units = {16, 128}, .most = 1100, .reach = kWalked};
  const Names scales = {"scale_a", "scale_b", "weights"};
  const Names lists = {"sorted_ids", "expert_ids", "total"};
  const std::string exact = ",fill=integers,scales=small_powers,pattern=random,weighted=true";
  return {
      .name = "moe_mm",
      .shape = {size_field("tokens", "M", {.needs = "experts", .most = 1100, .reach = 65537}),
                size_field("experts", "E", {.most = 300, .reach = 65537}),
                size_field("n", "N", side), size_field("k", "K", depth)},
      .data = {type_field("format", {"a", "b"}),
               Attribute::choice("scaling",
                                 {"tensorwise", "rowwise", "blockwise", "tensor_col", "row_tensor"},
                                 "what shares a scale, in FP8"),
               Attribute::flag("weighted", "there are routing weights"),
               Attribute::flag("fewer_axes", "the scales and the weights have their lower ranks"),
               pattern_field().mostly("random", 30),
               Field(Attribute::choice("remote", {"none", "marked", "dropped"},
                                       "every third expert is -1, or its rows are not listed"))
                   .mostly("none", 40),
               Attribute::choice("tail", {"padding", "none", "stale"}, "what lies past the total"),
               type_field("index", lists), fill_field(kScaleFills, scales, "scales"),
               layout_field("scale_layout", scales), layout_field("a"), layout_field("b"),
               layout_field("out"), fill_field(kSumFills, {"a", "b"})},
      .build = build,
      .cost =
          "tokens*topk*n*ceil(k/16)+tokens*topk*k+experts*n*k+4*experts*k+16*experts+"
          "experts*block_size+4*experts*n+16*tokens*topk",
      .samples = {{"topk", {"2", "3", "8"}}, {"block_size", {"1", "24", "32", "64", "128"}}},
      .draw = draw,
      .edges = {{"several blocks for one expert", "tokens=70,topk=2,block_size=16,pattern=same"},
                {"a block of two tiles", "tokens=50,topk=2,block_size=128,pattern=same"},
                {"row scales of repeated tokens", "scaling=rowwise,topk=3,weighted=true"},
                {"blockwise: several blocks of N and K",
                 "scaling=blockwise,scale_block=128,topk=2,experts=2,n=131,k=260"},
                {"a remote expert beside a local one", "remote=marked,experts=3,tokens=9"}},
      .limits = {"scaling=rowwise,topk=2" + exact},
      .large = {{"tokens=32,experts=16,n=512,k=2048,topk=8,scaling=blockwise,weighted=true,"
                 "pattern=random,index=i32,fill=normal,scales=factors"},
                {"tokens=300,experts=8,n=200,k=528,topk=2,block_size=64,format=bf16,remote=marked" +
                 exact}}};
}

const Registration<Family> registration(family());

}  // namespace
}  // namespace kcts
