#include "cases/ops/shared/picked_segments.hpp"

#include "reference/ops/shared/picked_segments.hpp"

namespace kcts {
namespace {

/// The reference keeps the start of each segment and of each picked one.
constexpr Index kMostSegments = Index{1} << 26;

bool is_keyed(const Case& c) { return c.all().contains("batch_size"); }
Index batch_size_of(const Case& c) { return is_keyed(c) ? c.integer("batch_size") : 0; }
Index keys_in(const Case& c) {
  return batch_size_of(c) == 0 ? 1 : ceil_div(c.integer("segments"), batch_size_of(c));
}
Shape shape_of(const Case& c, Index rows) {
  return is_keyed(c) ? Shape{rows} : Shape{rows, c.integer("cols")};
}

PickedSegments add_segments(const Case& c, Problem& problem) {
  const Index batch = batch_size_of(c) == 0 ? c.integer("segments") : batch_size_of(c);
  const Index count = c.integer("count");
  require(element_count({keys_in(c), std::max(batch, count)}) <= kMostSegments,
          "a case can have, and pick, at most {} segments", kMostSegments);
  const std::vector<Index> cycle = c.list("lengths");
  std::vector<Index> lengths(keys_in(c) * batch);
  std::vector<Index> offsets = {0};
  for (size_t i = 0; i < lengths.size(); ++i) {
    lengths[i] = cycle[i % cycle.size()];
    offsets.push_back(element_count({offsets.back() + lengths[i]}));
  }
  const DType length_type = c.dtype("length");
  const Index largest =
      is_keyed(c) ? offsets.back() : *std::max_element(cycle.begin(), cycle.end());
  require(length_type == DType::i64 || largest < Index{1} << 31, "i32 cannot hold {}", largest);

  problem.add_input("lengths", Tensor::of_integers(length_type, lengths));
  if (is_keyed(c)) problem.add_input("offsets", Tensor::of_integers(length_type, offsets));
  problem.add_indices("indices", count, batch);
  const PickedSegments segments(problem.call());
  problem.add_work((is_keyed(c) ? 8 : 32) * segments.picked_rows());  // each row is searched for
  return segments;
}

void build_backward(const Case& c, Problem& problem) {
  const PickedSegments segments = add_segments(c, problem);
  problem.fill_summed_input("grad", shape_of(c, segments.picked_rows()), 0, c.integer("count"));
  problem.add_sizes("num_output_rows", {segments.rows() + c.integer("tail")});
}

void draw_keys(Draw& draw) {
  const auto keys = draw.pick<Index>({1, 2, 2, 3, 7});
  draw.divide_budget(keys);
  if (keys > 1 || !draw.one_in(4)) draw.set("batch_size", ceil_div(draw.integer("segments"), keys));
}

Family family_of(const std::string& name, bool keyed, const Names& fills, const std::string& fill) {
  constexpr Index kMostListed = 1 << 17;  // building a case lists them all
  Family family = {
      .name = name,
      .shape = {size_field("count", "the number of indices",
                           {.needs = "segments", .reach = kMostListed}),
                size_field("segments", "the number of segments, rounded up to whole batches",
                           {.reach = kMostListed}),
                list_field("lengths", "the segments' lengths, repeated as needed"),
                count_field("tail", "0", "rows after the last segment", {"1", "3"})},
      .data = {type_field("dtype", {"values", "grad"}), type_field("index", {"indices"}),
               type_field("length", {"lengths", "offsets"}), pattern_field(),
               layout_field("table", {"values", "output_weights", "grad_input"}),
               layout_field("picked", {"output", "weights", "grad"}),
               layout_field("lists", {"indices"})
                   .with_ordered({"lengths", "offsets", "output_lengths"}),
               fill_field(fills, {"values", "weights", "grad"})},
      .build = PickedSegmentsCase::build_forward,
      .most_members = 8,
      .limits = {fill}};
  if (keyed) {
    family.cost = "2*count*lengths+segments*lengths";  // each element is searched for
    family.draw = draw_keys;
    family.edges = {{"one key", "batch_size=0"},
                    {"one segment a key", "batch_size=1"},
                    {"more than 32 keys", "segments=99,batch_size=3"},
                    {"more than 256 keys", "segments=514,batch_size=2,count=3"}};
    family.edges[2].in_smoke = true;
    family.limits = {"batch_size=0," + fill, "count=3,batch_size=2," + fill};
    family.large = {
        {"count=4096,segments=4096,batch_size=2048,lengths=20/0/300/1/"
         "77,dtype=f16,pattern=random," +
         fill}};
  } else {
    family.shape.push_back(
        size_field("cols", "the width of a row", {.is_width = true, .reach = kWalked}));
    family.data.push_back(rank_field(2, {"cols"}, {"values", "grad"}));
    family.cost = "count*lengths*ceil(cols/2)+segments*lengths*ceil(cols/2)+8*count*lengths";
    // The usual edges go from 257 to 1025, and a scan's second block may lie in between.
    family.edges = {{"513 to 1024 segments", "count=3,segments=700,lengths=1/2,cols=2"}};
    family.large = {
        {"count=8192,segments=4096,cols=128,lengths=5/0/30/1/12,dtype=f16,pattern=random," + fill}};
  }
  // A scan of the lengths then has hundreds of blocks.
  family.large.push_back({"count=200000,segments=7,lengths=1/0/0,pattern=random," + fill});
  return family;
}

}  // namespace

Family PickedSegmentsCase::forward(const std::string& name, Form form) {
  const bool keyed = form == Form::keyed;
  return family_of(name, keyed, keyed ? Names{"ramp", "bits"} : Names{"ramp", "edges", "bits"},
                   "fill=bits");
}

Family PickedSegmentsCase::backward(const std::string& name, Form form) {
  Family family = family_of(name, form == Form::keyed, kSumFills, "fill=uniform");
  family.build = build_backward;
  return family;
}

void PickedSegmentsCase::build_forward(const Case& c, Problem& problem) {
  const PickedSegments segments = add_segments(c, problem);
  problem.fill_input("values", shape_of(c, segments.rows() + c.integer("tail")));
  for (const char* name : {"values", "weights"}) {
    problem.pick_from(name, element_count(shape_of(c, segments.picked_rows())));
  }
}

}  // namespace kcts
