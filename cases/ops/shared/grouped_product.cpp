#include "cases/ops/shared/grouped_product.hpp"

#include <numeric>

namespace kcts {
namespace {

const std::map<std::string, std::string> kSplitField = {
    {"2d3d", "m"}, {"2d2d", "k"}, {"3d2d", "n"}, {"3d3d", ""}};

}  // namespace

ProductShape::ProductShape(const Case& c)
    : layout(c.word("layout")),
      ends(c.list("groups")),
      groups(std::ssize(ends)),
      m(c.integer("m")),
      n(c.integer("n")),
      k(c.integer("k")),
      longest_sum(layout == "2d2d" ? *std::max_element(ends.begin(), ends.end()) : k) {
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  if (layout == "3d3d") return;
  require(ends.back() <= INT32_MAX, "the groups add up to {}, but offsets are i32", ends.back());
  (layout == "2d3d" ? m : layout == "2d2d" ? k : n) += ends.back();
}

void ProductShape::draw(Draw& draw) {
  const std::string split = kSplitField.at(draw.word("layout"));
  if (draw.is_aligned()) draw.set("b", "transposed");  // libraries want K contiguous
  if (!split.empty()) draw.set(split, 0);
  draw_long_sum(draw, split == "k" ? "groups" : "k");
  const size_t groups = draw.list("groups").size();
  if (split.empty()) return draw.set("groups", std::vector<Index>(groups, 1));
  if (draw.one_in(4)) draw.set(split, draw.between(1, 2) * (draw.is_aligned() ? 16 : 1));
}

Family ProductShape::family(const std::string& name, void (*build)(const Case&, Problem&),
                            const Fields& more, const std::string& fields) {
  const Sizing side = {.is_width = true, .units = {16, 128}, .most = 1100, .reach = INT32_MAX};
  const Sizing depth = {.is_width = true, .units = {16, 128}, .most = 1100, .reach = kWalked};
  const Field layout =
      Attribute::choice("layout", {"2d3d", "2d2d", "3d2d", "3d3d"}, "the ranks of a and b");
  const std::string exact = ",fill=integers" + fields;
  return {.name = name,
          .shape = {list_field("groups", "each group's size along the axis that is split", side),
                    size_field("m", "M; if that is split, the rows past the last group", side, "0"),
                    size_field("n", "N, likewise", side, "0"),
                    size_field("k", "K, likewise", depth, "0")},
          .data = joined(joined({layout}, more),
                         {layout_field("a"), layout_field("b"), layout_field("out"),
                          fill_field(kSumFills, {"a", "b"})}),
          .build = build,
          .cost = "groups*m*n*ceil(k/16)+groups*k+m*k+n*k+8*groups+8*m+8*n+128",
          .draw = draw,
          .edges = {{"K=0 group", "layout=2d2d,groups=5/0/3"},
                    {"rows past the last group", "layout=2d3d,m=2"},
                    {"columns past the last group", "layout=3d2d,n=2"},
                    {"terms past the last group", "layout=2d2d,k=2"},
                    {"a with permuted axes", "layout=3d3d,groups=1x3,a=permuted"},
                    {"b with permuted axes", "layout=3d3d,groups=1x3,b=permuted"},
                    {"out with permuted axes", "layout=3d3d,groups=1x3,out=permuted"}},
          .limits = {"layout=2d3d,m=0" + exact, "layout=3d2d,n=0" + exact,
                     "layout=2d2d,groups=3,k=0" + exact, "layout=3d3d,groups=1x2" + exact},
          .large = {{"groups=128x16,n=2048,k=5120,b=transposed,fill=normal" + fields},
                    {"groups=0/200/0/57,n=300,k=5120,b=transposed" + exact}}};
}

Shape ProductShape::of_a() const {
  return layout.starts_with("3d") ? Shape{groups, m, k} : Shape{m, k};
}

Shape ProductShape::of_b() const {
  return layout.ends_with("3d") ? Shape{groups, k, n} : Shape{k, n};
}

void ProductShape::add_matrices(Problem& problem) const {
  problem.fill_summed_input("a", of_a(), of_a().size() - 1, longest_sum, kExactProducts);
  problem.fill_summed_input("b", of_b());
}

void ProductShape::add_groups(Problem& problem) const {
  if (layout != "3d3d") problem.add_input("offsets", Tensor::of_integers(DType::i32, ends));
  const double products = static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k) *
                          static_cast<double>(layout == "3d3d" ? groups : 1);
  count_products(problem, products);
  problem.add_work(64 * groups);
}

void count_products(Problem& problem, double products) {
  problem.add_multiply_adds(products);
  problem.add_work(static_cast<Index>(std::min(products / 4, 1e15)));
}

void draw_long_sum(Draw& draw, const std::string& field) {
  if (draw.is_aimed() || !draw.one_in(5)) return;
  const Index most = std::min<Index>(6200, 4 * draw.budget());
  const Index depth = draw.between(most / 4, most);
  draw.set(field, draw.is_aligned() ? depth / 16 * 16 : depth);
  if (draw.one_in(4)) draw.set("fill", "positive");
}

Fields fp8_fields(const std::string& first, const Names& scales) {
  Field format = type_field("format", {first});
  format.choices = names_of(kFp8);  // where the operand may be e2m1 too, its scaling says so
  return {
      format,
      Field(Attribute::flag("mixed", "the second operand has the other FP8 type of that flavour"))
          .mostly("false", 75),
      fill_field(kScaleFills, scales, "scales"), layout_field("scale_layout", scales)};
}

DType second_format(const Case& c) {
  const DType first = c.dtype("format");
  if (!c.flag("mixed")) return first;
  const DType ocp = format_of(first).exponent_bits == 4 ? DType::e5m2 : DType::e4m3fn;
  return is_fnuz(first) ? other_flavour(ocp) : ocp;
}

}  // namespace kcts
