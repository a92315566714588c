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

/// A run of this length is just short enough for a wave, or just long enough for a block.
constexpr std::array<Index, 3> kAroundLongRun = {31, 32, 33};

}  // namespace

namespace feature_cases {

std::vector<Attribute> shape_fields() {
  return {Attribute::list("count", "1", "the number of indices of each feature"),
          Attribute::list("rows", "1", "of each feature's table; 0 shares the next one's"),
          Attribute::integer("batch", "1", "the bags of each feature")};
}

std::vector<Attribute> data_fields() {
  return {dtype_field("index", kIndexTypes, "indices and offsets"), pattern_field(),
          Attribute::choice("spread", {"even", "ragged", "clumped", "last"},
                            "how indices fall into bags"),
          layout_field("lists", "indices and offsets")};
}

Drawn draw(Draw& draw, Index most_indices, Index most_bags) {
  const Index features = std::min(draw.pick<Index>({1, 1, 1, 2, 3, 4, 7, 33}), most_bags);
  Drawn drawn{draw.ragged(features, most_indices, {32, 256, 1024}),
              draw.size(most_bags / features)};
  if (draw.one_in(6)) {
    drawn.count.back() = kAroundLongRun.at(draw.between(0, 2));
    draw.set("pattern", "same");
    draw.set("spread", "last");
  }
  if (drawn.batch == 0) std::ranges::fill(drawn.count, 0);
  draw.set("count", drawn.count);
  draw.set("batch", drawn.batch);
  return drawn;
}

void draw_rows(Draw& draw, const std::vector<Index>& most_rows) {
  std::vector<Index> rows;
  rows.reserve(most_rows.size());
  for (const Index most : most_rows)
    rows.push_back(draw.one_in(6) ? 0 : draw.size(draw.one_in(3) ? 4 : most));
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
  const std::string& layout = c.word("lists");
  problem.add_input("indices",
                    Tensor(dtype, {starts.back()}, index).known_below(std::ranges::max(reach)),
                    layout);
  problem.add_input("offsets", Tensor(dtype, {bags + 1}, offset).known_below(starts.back() + 1),
                    layout);
  problem.add_input("hash_size_cumsum", Tensor::of_integers(sizes, bases));
  problem.add_work(64 * (bags + 2 * starts.back()));
}

Edges edges() {
  Edges all = {{"more than 32 features", [](const Case& c) { return c.list("count").size() > 32; }},
               {"features share a table",
                [](const Case& c) { return std::ranges::count(c.list("rows"), 0) > 0; }}};
  for (const Index length : kAroundLongRun) {
    all.push_back({fmt::format("a bag of {} equal indices", length), [=](const Case& c) {
                     return c.list("count").back() == length && c.word("pattern") == "same" &&
                            c.word("spread") == "last";
                   }});
  }
  add_ragged_edges(all, "count");
  add_size_edges(all, "count", {32, 64, 256});
  add_size_edges(all, "batch", {4, 32});
  return all;
}

}  // namespace feature_cases

namespace embedding_cases {

std::vector<Attribute> shape_fields() {
  std::vector<Attribute> fields = feature_cases::shape_fields();
  fields.push_back(Attribute::list("cols", "1", "of each feature's table"));
  return fields;
}

std::vector<Attribute> data_fields() {
  std::vector<Attribute> fields = feature_cases::data_fields();
  fields.insert(fields.end(), {dtype_field("dtype", kWideFloats, "the weights and the pooled rows"),
                               layout_field("weights", "dev_weights or grad_dev_weights"),
                               layout_field("pooled", "output or grad_output"),
                               fill_field(kSumFills, "dev_weights or grad_output")});
  return fields;
}

void draw(Draw& draw) {
  // Each index and each bag costs a wave, however narrow its row is.
  const auto [count, batch] = feature_cases::draw(draw, std::min<Index>(draw.budget() / 64, 1100),
                                                  std::min<Index>(draw.budget() / 128, 200));
  const Index budget = draw.budget() / 2 / std::ssize(count);
  const Index busiest = std::max({std::ranges::max(count), batch, Index{8}});
  const Index multiple = draw.one_in(2) ? 4 : 1;  // FBGEMM takes only multiples of 4
  std::vector<Index> cols;
  std::vector<Index> most_rows;
  for (size_t t = 0; t < count.size(); ++t) {
    cols.push_back(ceil_div(draw.size(std::min<Index>(budget / busiest, 1100), {128}), multiple) *
                   multiple);
    most_rows.push_back(budget / std::max<Index>(cols.back(), 16));
  }
  draw.set("cols", cols);
  feature_cases::draw_rows(draw, most_rows);
  if (draw.one_in(3)) draw.set("fill", "integers");
  if (busiest > 128 && draw.one_in(2))
    draw.set("accumulate", "f32");  // long sums in 16 bits prove little
}

Shapes build(const Case& c, Problem& problem) {
  feature_cases::build(c, problem, DType::i64);
  const std::vector<Index> rows = c.list("rows");
  const std::vector<Index> count = c.list("count");
  const std::vector<Index> cols = of_own_table(c.list("cols"), rows);
  std::vector<Index> sizes;
  Index picked = 0;
  for (size_t t = 0; t < rows.size(); ++t) {
    sizes.push_back(element_count({rows[t], cols[t]}));
    picked += element_count({count[t], cols[t]});
  }
  problem.add_work(picked);
  problem.pick_from("dev_weights", picked);
  const std::vector<Index> starts = running_totals(sizes);
  const std::vector<Index> lefts = running_totals(cols);
  require(lefts.back() < Index{1} << 31, "D_offsets cannot reach {} columns", lefts.back());
  problem.add_input("weights_offsets",
                    Tensor::of_integers(DType::i64, {starts.begin(), starts.end() - 1}));
  problem.add_input("D_offsets", Tensor::of_integers(DType::i32, lefts));
  return {{starts.back()}, {c.integer("batch"), lefts.back()}};
}

Edges edges() {
  Edges all = feature_cases::edges();
  add_size_edges(all, "cols", {4, 32, 64});
  return all;
}

LargeCases large() {
  using When = LargeCase::When;
  LargeCases cases = {
      {"count=40960x8,rows=20000x8,batch=2048,cols=128x8,dtype=f16,pattern=skewed,spread=ragged",
       When::every_gate},
      // 2^32 threads, at a wave of 32 or 64 a bag
      {"count=100000,rows=70000,batch=134217729,cols=1,pattern=random"},
      // keys past 2^32
      {"count=99/99,rows=4294967296/9,batch=40,cols=1/1,dtype=f16,pattern=random"}};
  for (const Index batch : kAroundGridY) {
    cases.push_back({fmt::format("count=100000,rows=9999,batch={},cols=4,pattern=random", batch),
                     When::every_gate});
  }
  for (const Index rows : rows_around_32_bits(1024, DType::bf16)) {
    const std::string rest = "cols=1024,dtype=bf16,index=i32,pattern=reversed";
    cases.push_back({fmt::format("count=199,rows={},batch=150,{}", rows, rest)});
    cases.push_back({fmt::format("count=70000,rows=70000,batch={},{}", rows, rest)});
  }
  for (LargeCase& c : cases) c.fields += ",accumulate=f32,fill=uniform";
  return cases;
}

}  // namespace embedding_cases
}  // namespace kcts
