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

  const std::string& layout = c.word("lists");
  problem.add_input("lengths", Tensor::of_integers(length_type, lengths), layout);
  if (is_keyed(c)) problem.add_input("offsets", Tensor::of_integers(length_type, offsets), layout);
  problem.add_input(
      "indices",
      index_list(c.word("pattern"), c.dtype("index"), count, batch, problem.key("indices")),
      layout);
  const PickedSegments segments(problem.call());
  problem.add_work((is_keyed(c) ? 8 : 32) * segments.picked_rows());  // each row is searched for
  return segments;
}

}  // namespace

std::vector<Attribute> PickedSegmentsCase::shape_fields(Form form) {
  std::vector<Attribute> fields = {
      Attribute::integer("count", "1", "the number of indices"),
      Attribute::integer("segments", "1", "the number of segments, rounded up to whole batches"),
      Attribute::list("lengths", "1", "the segments' lengths, repeated as needed"),
      Attribute::integer("tail", "0", "rows after the last segment")};
  if (form == Form::plain) fields.push_back(Attribute::integer("cols", "1", "the width of a row"));
  return fields;
}

std::vector<Attribute> PickedSegmentsCase::data_fields(const DTypes& dtypes,
                                                       const std::vector<std::string>& fills) {
  return {dtype_field("dtype", dtypes, "values or grad"),
          dtype_field("index", kIndexTypes, "indices"),
          dtype_field("length", kIndexTypes, "lengths and offsets"),
          pattern_field(),
          layout_field("table", "values, output_weights or grad_input"),
          layout_field("picked", "output, weights or grad"),
          layout_field("lists", "the lengths, offsets and indices"),
          fill_field(fills, "values, weights or grad")};
}

void PickedSegmentsCase::draw(Draw& draw, Form form) {
  const bool keyed = form == Form::keyed;
  // A row costs a wave, however narrow it is, and an element of the keyed form costs a search.
  const Index row_cost =
      keyed ? 8 : std::max<Index>(draw.set("cols", draw.size(draw.budget() / 32)), 24);
  const Index rows = std::min<Index>(draw.room(row_cost), keyed ? 4000 : 1200);
  const Index keys = keyed ? draw.pick<Index>({1, 2, 2, 3, 7, 33}) : 1;
  const auto how_many = [&] {
    return draw.size(draw.one_in(3) ? 4 : std::min<Index>(rows, 1200) / keys);
  };
  const Index count = draw.set("count", how_many());
  const Index batch = count == 0 && draw.one_in(2) ? 0 : std::max<Index>(how_many(), 1);
  draw.set("segments", keys * batch);
  if (keyed && (keys > 1 || !draw.one_in(4))) draw.set("batch_size", batch);

  const Index entries = std::clamp<Index>(draw.between(2, 13), 1, std::max<Index>(keys * batch, 1));
  const Index typical = std::max<Index>(rows / (keys * std::max<Index>({count, batch, 1})), 2);
  std::vector<Index> lengths = draw.ragged(entries, entries * typical);
  // Every index may pick the longest.
  for (Index& length : lengths) length = std::min(length, 3 * typical);
  draw.set("lengths", lengths);
  draw.set("tail", draw.one_in(6) ? draw.between(1, 3) : 0);
}

Edges PickedSegmentsCase::edges(Form form) {
  Edges all = {{"more than 512 picked segments",
                [](const Case& c) { return keys_in(c) * c.integer("count") > 512; }},
               {"rows past the last segment", [](const Case& c) { return c.integer("tail") > 0; }}};
  add_ragged_edges(all, "lengths");
  add_size_edges(all, "lengths", {32});
  add_size_edges(all, "count", {32});
  add_size_edges(all, "segments", {});
  if (form == Form::plain) {
    add_size_edges(all, "cols", {8, 32, 64});
  } else {
    add_size_edges(all, "batch_size", {});
    all.push_back({"more than 32 keys", [](const Case& c) { return keys_in(c) > 32; }});
  }
  return all;
}

LargeCases PickedSegmentsCase::large(Form form, const std::string& fields) {
  const bool keyed = form == Form::keyed;
  LargeCases cases;
  // The keyed form shares the segments and the picks out between two keys.
  const auto add = [&](Index count, Index segments, const std::string& lengths, Index cols,
                       const char* pattern) {
    const std::string sizes =
        keyed ? fmt::format("count={},segments={},batch_size={}", count / 2, segments / 2 * 2,
                            segments / 2)
              : fmt::format("count={},segments={},cols={}", count, segments, cols);
    cases.push_back(
        {fmt::format("{},lengths={},dtype=f16,pattern={}{}", sizes, lengths, pattern, fields)});
  };
  add(8192, 4096, keyed ? "20/0/300/1/77" : "5/0/30/1/12", 128, "random");
  cases.back().when = LargeCase::When::every_gate;
  for (const Index size : kAroundGridY) {
    add(keyed ? 2 * size : size, 999, keyed ? "3" : "1", 46, "random");
  }
  // 2^32 threads, at 512 a row and at a wave of 64 a row
  add(2046, 100, "4096", 8, "reversed");
  add(2050, 100, "4096", 8, "reversed");
  add(2050, 100, "32768", 1, "reversed");
  // Segments of about 2^20 elements.
  const char* lengths = keyed ? "1048001/1049151" : "1001/1047";
  for (const Index segments : rows_around_32_bits(1 << 20, DType::f16)) {
    add(2, segments, lengths, 1024, "reversed");
    add(segments, 400, lengths, 1024, "reversed");
  }
  return cases;
}

void PickedSegmentsCase::build_forward(const Case& c, Problem& problem) {
  const PickedSegments segments = add_segments(c, problem);
  problem.fill_input("values", c.word("fill"), c.dtype("dtype"),
                     shape_of(c, segments.rows() + c.integer("tail")), c.word("table"));
  for (const char* name : {"values", "weights"}) {
    problem.pick_from(name, element_count(shape_of(c, segments.picked_rows())));
  }
  problem.lay_out("output", c.word("picked"));
  problem.lay_out("output_lengths", c.word("lists"));
}

void PickedSegmentsCase::build_backward(const Case& c, Problem& problem) {
  const PickedSegments segments = add_segments(c, problem);
  problem.fill_summed_input("grad", c.word("fill"), c.dtype("dtype"),
                            shape_of(c, segments.picked_rows()), c.word("picked"), 0,
                            c.integer("count"), kExactBf16Terms);
  problem.add_input("num_output_rows",
                    Tensor::of_integers(DType::i64, {segments.rows() + c.integer("tail")}));
  problem.lay_out("grad_input", c.word("table"));
}

}  // namespace kcts
