#include "cases/ops/shared/jagged_matrix.hpp"

#include <numeric>

namespace kcts {

using When = LargeCase::When;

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

std::vector<Attribute> JaggedMatrix::shape_fields() {
  return {Attribute::list("lengths", "1", "of the segments"),
          Attribute::integer("repeat", "1", "how many times the lengths are taken"),
          Attribute::integer("cols", "1", "the width of a row")};
}

std::vector<Attribute> JaggedMatrix::data_fields(const std::vector<std::string>& fills) {
  return {Attribute::integer("slack", "0", "rows after the last segment"),
          dtype_field("dtype", kWideFloats, "the values"),
          dtype_field("index", kIndexTypes, "the offsets"),
          layout_field("in", "values, dense or grad_output"),
          layout_field("out", "the output"),
          layout_field("offsets", "the offsets"),
          fill_field(fills, "values, dense or grad_output")};
}

Index JaggedMatrix::draw(Draw& draw, Index most_columns, Index most_elements) {
  const Index period = std::min(draw.pick<Index>({1, 1, 2, 3, 4, 7}), most_columns);
  const Index repeat = draw.set(
      "repeat", draw.one_in(4) ? draw.size(std::min<Index>(most_columns / period, 300)) : 1);
  const Index segments = period * std::max<Index>(repeat, 1);
  const Index cols =
      draw.set("cols", draw.size(draw.one_in(3) ? std::min<Index>(most_columns / segments, 3)
                                                : most_columns / segments));
  const std::vector<Index> lengths = draw.ragged(
      period, most_elements / std::max<Index>(cols, 1) / (segments / period), {128, 1024});
  draw.set("lengths", lengths);
  if (draw.one_in(6)) draw.set("slack", draw.between(1, 3));
  const Index length = draw.one_in(2) ? draw.pick(lengths) : std::ranges::max(lengths);
  return std::max<Index>((draw.one_in(6) ? length / 2 : length) + draw.between(-1, 1), 0);
}

Edges JaggedMatrix::edges() {
  const auto longest = [](const Case& c) { return std::ranges::max(c.list("lengths")); };
  Edges all = {{"no segments", [](const Case& c) { return c.integer("repeat") == 0; }},
               {"rows past the last offset", [](const Case& c) { return c.integer("slack") > 0; }},
               {"max_length cuts a segment",
                [=](const Case& c) { return c.integer("max_length") < longest(c); }},
               {"max_length just holds all",
                [=](const Case& c) { return c.integer("max_length") == longest(c); }}};
  add_ragged_edges(all, "lengths");
  add_size_edges(all, "lengths", {32, 64, 128});
  add_size_edges(all, "cols", {8, 32});
  add_size_edges(all, "max_length", {});
  return all;
}

namespace softmax_cases {

void draw(Draw& draw) {
  // Each segment and column costs a block, however short it is.
  const Index max_length = JaggedMatrix::draw(draw, draw.budget() / 384, draw.budget() / 4);
  if (draw.one_in(2)) draw.set("max_length", max_length);
  if (draw.one_in(2)) draw.set("accumulate", "f32");  // long sums in 16 bits prove little
}

Shape build(const Case& c, Problem& problem, const std::string& output) {
  const JaggedMatrix matrix(c);
  problem.add_input("x_offsets", matrix.offsets, c.word("offsets"));
  problem.lay_out(output, c.word("out"));
  problem.add_work(512 * element_count({matrix.offsets.size(), matrix.shape[1]}));
  return matrix.shape;
}

LargeCases large() {
  LargeCases cases = {
      {"lengths=0/17/200/512/1/129,repeat=64,cols=128,dtype=bf16", When::every_gate},
      {"lengths=100001,repeat=1,cols=1"},
      // 2^32 threads, at 128 for each segment and column: from wide to tall, and one just under
      {"lengths=2,repeat=129,cols=262145,dtype=f16"},
      {"lengths=2,repeat=4096,cols=8191,dtype=f16"},
      {"lengths=2,repeat=65535,cols=513,dtype=f16"},
      {"lengths=2,repeat=33554433,cols=1,dtype=f16"},
      // offsets past 2^32
      {"lengths=16777216,repeat=260,cols=1,max_length=200,dtype=f16"}};
  for (const Index segments : kAroundGridY) {
    cases.push_back({fmt::format("lengths=3,repeat={},cols=2", segments), When::every_gate});
  }
  // A small max_length spares the work, but not the addresses.
  for (const Index rows : rows_around_32_bits(64, DType::bf16)) {
    cases.push_back({fmt::format(
        "lengths=65536,repeat={},cols=64,max_length=5,dtype=bf16,index=i32", rows / 65536)});
  }
  for (LargeCase& c : cases) c.fields += ",accumulate=f32,fill=normal";
  return cases;
}

}  // namespace softmax_cases

namespace padding_cases {

std::vector<Attribute> shape_fields() {
  std::vector<Attribute> fields = JaggedMatrix::shape_fields();
  fields.push_back(Attribute::integer("max_length", "1", "the padded length of a segment"));
  return fields;
}

std::vector<Attribute> data_fields() {
  std::vector<Attribute> fields = JaggedMatrix::data_fields({"ramp", "edges", "bits"});
  fields.insert(fields.begin(),
                {Attribute::integer("depth", "0", "the jagged dimensions outside the innermost"),
                 Attribute::integer("max_outer", "3", "the padded size of each of those")});
  return fields;
}

void draw(Draw& draw) {
  const Index depth = draw.set("depth", draw.pick<Index>({0, 0, 0, 0, 0, 1, 1, 2, 4}));
  if (depth > 0) draw.set("max_outer", draw.between(depth > 2 ? 2 : 1, depth > 2 ? 3 : 4));
  const Index budget = draw.budget() >> (2 * depth + 1);  // padding multiplies the size
  draw.set("max_length",
           JaggedMatrix::draw(draw, std::max<Index>(budget / 8, 2), std::max<Index>(budget, 8)));
  if (!draw.one_in(8)) draw.set("fill", "bits");  // every element differs, and NaNs have payloads
}

Shape build(const Case& c, Problem& problem, const std::string& offsets) {
  require(c.integer("depth") <= 4, "depth is at most 4");
  Tensor level = JaggedMatrix(c).offsets;
  Shape dense = {c.integer("max_length"), c.integer("cols")};
  for (Index number = c.integer("depth");; --number) {
    problem.add_input(member_name(offsets, number), level, c.word("offsets"));
    const Index segments = level.size() - 1;
    dense.insert(dense.begin(), number == 0 ? segments : c.integer("max_outer"));
    if (number == 0) return dense;
    level = cyclic_offsets(level.dtype(), {2, 0, 3, 1}, ceil_div(segments, 6), segments);
  }
}

Edges edges() {
  Edges all = JaggedMatrix::edges();
  add_size_edges(all, "depth", {});
  all.push_back({"five jagged dimensions", [](const Case& c) { return c.integer("depth") == 4; }});
  all.push_back({"an outer dimension is cut", [](const Case& c) {
                   return c.integer("depth") > 0 && c.integer("max_outer") < 3;
                 }});
  return all;
}

LargeCases large() {
  LargeCases cases = {
      {"lengths=0/17/200/512/1/129,repeat=32,cols=256,max_length=256,dtype=bf16", When::every_gate},
      // 2^32 threads, at a wave of 32 or 64 a row
      {"lengths=70/58,repeat=1048577,cols=1,max_length=64,dtype=f16"},
      // offsets past 2^32
      {"lengths=16777216,repeat=260,cols=1,max_length=200,dtype=f16"}};
  for (const Index segments : kAroundGridY) {
    cases.push_back(
        {fmt::format("lengths=3,repeat={},cols=9,max_length=4", segments), When::every_gate});
  }
  for (const Index rows : rows_around_32_bits(1024, DType::bf16)) {
    cases.push_back({fmt::format(
        "lengths=70/58,repeat={},cols=1024,max_length=64,dtype=bf16,index=i32", rows / 128)});
  }
  for (LargeCase& c : cases) c.fields += ",fill=bits";
  return cases;
}

}  // namespace padding_cases
}  // namespace kcts
