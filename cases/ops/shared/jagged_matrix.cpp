#include "cases/ops/shared/jagged_matrix.hpp"

#include <numeric>

namespace kcts {
namespace {

Family jagged_family(const std::string& name, void (*build)(const Case&, Problem&),
                     const Names& fills, const std::string& output, Index longest) {
  const Names values = {"values", "dense", "grad_output"};
  return {.name = name,
          .shape = {list_field("lengths", "of the segments", {.units = {128}, .reach = longest}),
                    size_field("repeat", "how many times the lengths are taken"),
                    size_field("cols", "the width of a row", {.is_width = true, .reach = kWalked})},
          .data = {count_field("slack", "0", "rows after the last segment", {"1", "3"}),
                   type_field("dtype", values), type_field("index", {"offsets", "x_offsets"}),
                   layout_field("in", values), layout_field("out", {output}),
                   layout_field("offsets").with_ordered({"offsets", "x_offsets"}),
                   fill_field(fills, values),
                   rank_field(2, {"cols"}, {"values", "output", "dense", "grad_output"})
                       .mostly("2", 80)},
          .build = build,
          .most_members = 8,
          .edges = {{"max_length cuts a segment", "lengths=9/40,max_length=33"},
                    {"max_length just holds all", "lengths=40/9,max_length=40"}}};
}

/// A `max_length` near one of the lengths.
Index near_a_length(Draw& draw) {
  const std::vector<Index> lengths = draw.list("lengths");
  const Index length = draw.one_in(2) ? draw.pick(lengths) : std::ranges::max(lengths);
  return std::max<Index>((draw.one_in(6) ? length / 2 : length) + draw.between(-1, 1),
                         draw.is_aimed() ? 2 : 1);
}

}  // namespace

Tensor cyclic_offsets(DType dtype, const std::vector<Index>& lengths, Index repeat, Index most) {
  std::vector<Index> starts = {0};
  std::partial_sum(lengths.begin(), lengths.end(), std::back_inserter(starts));
  const Index period = std::ssize(lengths);
  const Index total = std::min(most, element_count({starts.back(), repeat}));
  require(dtype == DType::i64 || total < Index{1} << 31, "i32 offsets cannot reach {} rows", total);
  const auto offset = [=](Index i) -> Bits {
    return std::min(total, i / period * starts.back() + starts[i % period]);
  };
  return Tensor(dtype, {element_count({period, repeat}) + 1}, offset).known_below(total + 1);
}

JaggedMatrix::JaggedMatrix(const Case& c)
    : offsets(cyclic_offsets(c.dtype("index"), c.list("lengths"), c.integer("repeat"))),
      shape{offsets.integer(offsets.size() - 1) + c.integer("slack"), c.integer("cols")} {}

namespace softmax_cases {

Family family(const std::string& name, void (*build)(const Case&, Problem&), const Names& fills,
              const std::string& output) {
  Family all = jagged_family(name, build, fills, output, kWalked);
  all.cost = "384*repeat*cols+4*lengths*repeat*cols";  // a column costs a block, however short
  all.samples = {{"max_length", {"1", "0"}}};
  all.draw = draw;
  // A small max_length spares the work of long segments, but not their addresses.
  const std::string cut = "max_length=5,accumulate=f32,fill=normal";
  all.limits = {cut, "lengths=65536," + cut};
  all.large = {
      {"lengths=0/17/200/512/1/129,repeat=64,cols=128,dtype=bf16,accumulate=f32,fill=normal"},
      {"lengths=100001,repeat=1,cols=1,accumulate=f32,fill=normal"}};
  return all;
}

void draw(Draw& draw) {
  if (draw.is_aimed()) draw.set("repeat", 1);
  draw.set("max_length", draw.one_in(2) ? near_a_length(draw) : kMostElements);
  if (draw.is_aimed() || draw.one_in(2))
    draw.set("accumulate", "f32");  // long sums in 16 bits prove little
}

Shape build(const Case& c, Problem& problem) {
  const JaggedMatrix matrix(c);
  problem.add_input("x_offsets", matrix.offsets);
  problem.add_work(512 * element_count({matrix.offsets.size(), matrix.shape[1]}));
  return matrix.shape;
}

}  // namespace softmax_cases

namespace padding_cases {

void draw(Draw& draw) {
  if (draw.is_pinned("max_outer") || draw.is_pinned("outer_step")) draw.set("depth", 2);
  draw.divide_budget(Index{1} << 2 * draw.integer("depth"));  // padding multiplies the size
  if (!draw.one_in(3)) draw.set("max_length", std::min(near_a_length(draw), draw.budget() / 4 + 2));
}

Family family(const std::string& name, void (*build)(const Case&, Problem&)) {
  Family all = jagged_family(name, build, {"ramp", "edges", "bits"}, "output", kMostElements);
  all.shape.push_back(size_field("max_length", "the padded length of a segment"));
  all.data = joined({count_field("depth", "0", "the jagged dimensions outside the innermost",
                                 {"1", "2", "3", "4"})
                         .mostly("0", 45),
                     count_field("max_outer", "3", "the padded size of the outermost of those",
                                 {"0", "1", "2", "4"})},
                    all.data);
  all.data.push_back(
      count_field("outer_step", "0", "how much larger each next one's is", {"1"}).mostly("0", 0));
  all.cost = "2*lengths*repeat*cols+2*max_length*repeat*cols+16*repeat*max_length";
  all.draw = draw;
  all.large = {
      {"lengths=0/17/200/512/1/129,repeat=32,cols=256,max_length=256,dtype=bf16,fill=bits"}};
  return all;
}

Shape build(const Case& c, Problem& problem, const std::string& offsets) {
  require(c.integer("depth") <= 4, "depth is at most 4");
  Tensor level = JaggedMatrix(c).offsets;
  Shape dense = {c.integer("max_length"), c.integer("cols")};
  for (Index number = c.integer("depth");; --number) {
    problem.add_input(member_name(offsets, number), level);
    const Index segments = level.size() - 1;
    const Index outer = c.integer("max_outer") + (number - 1) * c.integer("outer_step");
    dense.insert(dense.begin(), number == 0 ? segments : outer);
    if (number == 0) return dense;
    level = cyclic_offsets(level.dtype(), {2, 0, 3, 1}, ceil_div(segments, 6), segments);
  }
}

}  // namespace padding_cases
}  // namespace kcts
