#include "cases/ops/shared/grouped_product.hpp"

#include <numeric>

namespace kcts {
namespace {

const std::map<std::string, std::string> kSplitField = {
    {"2d3d", "m"}, {"2d2d", "k"}, {"3d2d", "n"}, {"3d3d", ""}};

Index round_to_16(Index size) { return (size + 8) / 16 * 16; }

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

std::vector<Attribute> ProductShape::shape_fields() {
  return {Attribute::list("groups", "1", "each group's size along the axis that is split"),
          Attribute::integer("m", "0", "M; if that is split, the rows past the last group"),
          Attribute::integer("n", "0", "N, likewise"), Attribute::integer("k", "0", "K, likewise")};
}

std::vector<Attribute> ProductShape::data_fields(const std::vector<Attribute>& more) {
  std::vector<Attribute> fields = {
      Attribute::choice("layout", {"2d3d", "2d2d", "3d2d", "3d3d"}, "the ranks of a and b")};
  fields.insert(fields.end(), more.begin(), more.end());
  fields.insert(fields.end(), {layout_field("a"), layout_field("b"), layout_field("out"),
                               fill_field(kSumFills, "a and b")});
  return fields;
}

void ProductShape::draw(Draw& draw) {
  const std::string& split = kSplitField.at(draw.choose("layout"));
  // Libraries want multiples of 16 with K contiguous, so many cases are made that way.
  const bool aligned = draw.one_in(3);
  const bool deep = draw.one_in(5);
  const Index count = deep ? draw.between(1, 2) : draw.pick<Index>({1, 2, 3, 3, 4, 5, 9, 33});
  std::vector<Index> groups(count, 1);
  std::vector<std::string> order = {"k", "m", "n"};
  std::rotate(order.begin(), order.begin() + (deep ? 0 : draw.between(0, 2)), order.end());
  Index room = 16 * draw.budget() / count;  // of multiply-adds in each group
  for (const std::string& field : order) {
    const Index most = std::min<Index>(deep && field == "k" ? 6200 : 270, room);
    Index size = deep && field == "k" ? draw.between(most / 4, most) : draw.size(most, {128});
    if (aligned) size = std::max<Index>(round_to_16(size), 16);
    if (field == split) {
      groups =
          deep && field == "k" ? std::vector(count, size) : draw.ragged(count, size * count, {128});
      if (aligned) std::transform(groups.begin(), groups.end(), groups.begin(), round_to_16);
    }
    room /= std::max<Index>(size, 4);
    if (field == split) size = draw.one_in(4) ? draw.between(1, 2) * (aligned ? 16 : 1) : 0;
    draw.set(field, size);
  }
  draw.set("groups", groups);
  if (aligned) {
    draw.set("a", draw.pick<std::string>({"dense", "dense", "padded"}));
    draw.set("b", "transposed");
  }
  if (draw.one_in(3)) draw.set("fill", deep && draw.one_in(2) ? "positive" : "integers");
}

Edges ProductShape::edges() {
  Edges all = {
      {"K=0 group",
       [](const Case& c) {
         const std::vector<Index> groups = c.list("groups");
         return c.word("layout") == "2d2d" && std::count(groups.begin(), groups.end(), 0) > 0;
       }},
      {"K past 1024", [](const Case& c) { return ProductShape(c).longest_sum > 1024; }},
      {"tail past the last offset", [](const Case& c) {
         return c.word("layout") != "3d3d" && c.integer(kSplitField.at(c.word("layout"))) > 0;
       }}};
  add_ragged_edges(all, "groups");
  add_size_edges(all, "groups", {16});
  add_size_edges(all, "m", {64});
  add_size_edges(all, "n", {64});
  add_size_edges(all, "k", {32, 128});
  return all;
}

LargeCases ProductShape::large(DType dtype, const std::string& fields) {
  using When = LargeCase::When;
  LargeCases cases = {
      {"groups=128x16,n=2048,k=5120,b=transposed,fill=normal", When::every_gate},
      {"groups=0/200/0/57,n=300,k=5120,b=transposed,fill=integers", When::every_gate},
      {"groups=1x65535,n=3,k=5,fill=integers"},
      {"groups=1x65537,n=3,k=5,fill=integers", When::every_gate},
      {"groups=1x65537,m=2,n=3,k=5,layout=3d3d,fill=integers"},
      {"groups=4194368,n=1,k=2,fill=integers"},  // more than 65535 tiles of 64 rows
      {"groups=4194368,m=1,k=2,layout=3d2d,fill=integers"}};
  for (const Index count : rows_around_32_bits(Index{1} << 20, dtype)) {
    cases.push_back({fmt::format("groups=2x{},n=4096,k=256,b=transposed,fill=integers", count)});
    cases.push_back({fmt::format("groups=4096x{},n=2,k=256,fill=integers", count)});
    cases.push_back({fmt::format("groups=2x{},m=1024,n=1024,layout=2d2d,fill=integers", count)});
  }
  for (LargeCase& c : cases) c.fields += fields;
  return cases;
}

void ProductShape::build(const Case& c, Problem& problem, DType a_type, DType b_type) const {
  const Shape a_shape = layout.starts_with("3d") ? Shape{groups, m, k} : Shape{m, k};
  const Shape b_shape = layout.ends_with("3d") ? Shape{groups, k, n} : Shape{k, n};
  // Products are at most 4, so 64 of them stay within the 256 that bf16 holds exactly.
  problem.fill_summed_input("a", c.word("fill"), a_type, a_shape, c.word("a"), a_shape.size() - 1,
                            longest_sum, 64);
  problem.fill_summed_input("b", c.word("fill"), b_type, b_shape, c.word("b"), 0, 1, 1);
  if (layout != "3d3d") problem.add_input("offsets", Tensor::of_integers(DType::i32, ends));
  problem.lay_out("out", c.word("out"));
  const double products = static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k) *
                          static_cast<double>(layout == "3d3d" ? groups : 1);
  problem.add_multiply_adds(products);
  problem.add_work(static_cast<Index>(std::min(products / 4, 1e15)) + 64 * groups);
}

DType second_format(const Case& c) {
  const DType first = c.dtype("format");
  if (!c.flag("mixed")) return first;
  const DType ocp = format_of(first).exponent_bits == 4 ? DType::e5m2 : DType::e4m3fn;
  return is_fnuz(first) ? other_flavour(ocp) : ocp;
}

}  // namespace kcts
