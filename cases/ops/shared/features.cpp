#include "cases/ops/shared/features.hpp"

#include <numeric>

#include "support/mix.hpp"

namespace kcts {
namespace {

std::vector<Index> running_totals(const std::vector<Index>& sizes) {
  std::vector<Index> totals = {0};
  std::partial_sum(sizes.begin(), sizes.end(), std::back_inserter(totals));
  return totals;
}

/// For each feature, the entry of `values` that belongs to the table that it uses.
std::vector<Index> of_own_table(std::vector<Index> values, const std::vector<Index>& rows) {
  require(values.size() == rows.size(), "the lists must have the same number of entries");
  for (size_t t = rows.size() - 1; t-- > 0;) {
    if (rows[t] == 0) values[t] = values[t + 1];
  }
  return values;
}

/// Where bag `bag` of `batch` starts among a feature's `count` indices.
std::function<Index(Index, Index)> bag_starts(const std::string& spread, Index batch,
                                              uint64_t key) {
  if (spread == "last") return [](Index, Index) { return Index{0}; };
  const Index clump = spread == "clumped" ? 4 : 1;  // three empty bags, and then a full one
  return [=, jitters = spread != "even"](Index bag, Index count) -> Index {
    bag -= bag % clump;
    const uint64_t jitter = jitters && bag > 0 && count > 0 ? mix(key, bag) % count : 0;
    return (static_cast<__int128_t>(bag) * count + jitter) / batch;
  };
}

}  // namespace

namespace feature_cases {

Family family(const std::string& name, void (*build)(const Case&, Problem&)) {
  Family all = {.name = name,
                .shape = {list_field("count", "the number of indices of each feature",
                                     {.needs = "batch", .reach = 70000}),
                          list_field("rows", "of each feature's table; 0 shares the next one's"),
                          size_field("batch", "the bags of each feature", {.units = {4}})},
                .data = {type_field("index", {"indices", "offsets"}), pattern_field(),
                         Attribute::choice("spread", {"even", "ragged", "clumped", "last"},
                                           "how indices fall into bags"),
                         layout_field("lists", {"indices"}).with_ordered({"offsets"})},
                .build = build,
                .draw = draw,
                .edges = {{"features share a table", "rows=7/0/0/9"}}};
  // A run of this length is just short enough for a wave, or just long enough for a block.
  for (const Index length : {31, 32, 33}) {
    all.edges.emplace_back(fmt::format("a bag of {} equal indices", length),
                           fmt::format("count={},pattern=same,spread=last", length));
  }
  return all;
}

void draw(Draw& draw) {
  std::vector<Index> rows = draw.list("rows");
  if (draw.one_in(3)) rows[draw.between(0, std::ssize(rows) - 1)] = 0;
  rows.back() = std::max<Index>(rows.back(), 1);
  draw.set("rows", rows);
}

void build(const Case& c, Problem& problem, DType sizes, Index excess) {
  const std::vector<Index> count = c.list("count");
  const std::vector<Index> rows = c.list("rows");
  require(rows.size() == count.size(), "count and rows must have the same number of entries");
  const std::vector<Index> starts = running_totals(count);
  const std::vector<Index> bases = running_totals(rows);
  const DType dtype = c.dtype("index");
  constexpr Index kPastI32 = Index{1} << 31;
  require(dtype == DType::i64 || starts.back() < kPastI32, "i32 offsets cannot reach {} indices",
          starts.back());
  require(sizes == DType::i64 || bases.back() + excess < kPastI32, "i32 cannot count {} rows",
          bases.back() + excess);

  std::vector<Index> reach = rows;
  reach.back() += excess;
  reach = of_own_table(reach, rows);
  std::vector<Tensor> lists;
  lists.reserve(count.size());
  for (size_t t = 0; t < count.size(); ++t) {
    lists.push_back(index_list(c.word("pattern"), dtype, count[t], reach[t],
                               problem.key(member_name("indices", t))));
  }
  const auto index = [=](Index i) {
    const Index t = segment_of(starts, i);
    return lists[t].bits(i - starts[t]);
  };
  const Index batch = c.integer("batch");
  const Index bags = element_count({std::ssize(count), batch});
  require(batch > 0 || starts.back() == 0, "an empty batch has no indices");
  const auto offset =
      [=, start = bag_starts(c.word("spread"), batch, problem.key("offsets"))](Index i) -> Bits {
    return i == bags ? starts.back() : starts[i / batch] + start(i % batch, count[i / batch]);
  };
  problem.add_input("indices",
                    Tensor(dtype, {starts.back()}, index).known_below(std::ranges::max(reach)));
  problem.add_input("offsets", Tensor(dtype, {bags + 1}, offset).known_below(starts.back() + 1));
  problem.add_input("hash_size_cumsum", Tensor::of_integers(sizes, bases));
  problem.add_work(24 * (bags + 2 * starts.back()));
}

}  // namespace feature_cases

namespace embedding_cases {

Family family(const std::string& name, void (*build)(const Case&, Problem&)) {
  Family all = feature_cases::family(name, build);
  const Names floats = {"dev_weights", "grad_output"};
  all.shape.push_back(list_field("cols", "of each feature's table",
                                 {.is_width = true, .units = {4, 128}, .reach = kWalked}));
  all.data = joined(
      all.data,
      {type_field("dtype", floats), layout_field("weights", {"dev_weights", "grad_dev_weights"}),
       layout_field("pooled", {"output", "grad_output"}), fill_field(kSumFills, floats),
       count_field("gap", "0", "the elements before each table that belong to none",
                   {"4", "1", "100"})});
  // Each index and each bag costs a wave, however narrow its row is.
  all.cost = "64*count+128*batch+2*count*cols+2*batch*cols+2*rows*cols+16*rows";
  all.draw = [](Draw& draw) {
    feature_cases::draw(draw);
    if (draw.is_aimed()) draw.set("accumulate", "f32");  // long sums in 16 bits prove little
  };
  all.edges.emplace_back("gaps between tables", "count=9/5/7,gap=4");
  const std::string data = "accumulate=f32,fill=uniform";
  all.limits = {data};
  all.large = {
      {"count=40960x8,rows=20000x8,batch=2048,cols=128x8,dtype=f16,pattern=skewed,spread=ragged," +
       data},
      // keys past 2^32
      {"count=99/99,rows=4294967296/9,batch=40,cols=1/1,dtype=f16,pattern=random," + data,
       LargeCase::When::sampled_gate}};
  return all;
}

Shapes build(const Case& c, Problem& problem) {
  feature_cases::build(c, problem, DType::i64);
  const std::vector<Index> rows = c.list("rows");
  const std::vector<Index> count = c.list("count");
  const std::vector<Index> cols = of_own_table(c.list("cols"), rows);
  std::vector<Index> sizes;
  const Index gap = c.integer("gap");
  Index picked = 0;
  for (size_t t = 0; t < rows.size(); ++t) {
    sizes.push_back(element_count({rows[t], cols[t]}) + (rows[t] > 0 ? gap : 0));
    picked += element_count({count[t], cols[t]});
  }
  problem.add_work(picked);
  problem.pick_from("dev_weights", picked);
  std::vector<Index> starts = running_totals(sizes);
  for (Index& start : starts) start += gap;
  const std::vector<Index> lefts = running_totals(cols);
  require(lefts.back() < Index{1} << 31, "D_offsets cannot reach {} columns", lefts.back());
  problem.add_sizes("weights_offsets", {starts.begin(), starts.end() - 1});
  problem.add_input("D_offsets", Tensor::of_integers(DType::i32, lefts));
  return {{starts.back()}, {c.integer("batch"), lefts.back()}};
}

}  // namespace embedding_cases
}  // namespace kcts
