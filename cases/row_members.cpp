#include "cases/row_members.hpp"

namespace kcts {
namespace {

/// Members take turns through the layouts from the named one on, unless that is dense.
std::string layout_for(const std::string& first, size_t member) {
  const size_t start = std::find(kLayouts.begin(), kLayouts.end(), first) - kLayouts.begin();
  return start == 0 ? first : kLayouts[(start + member) % kLayouts.size()];
}

}  // namespace

std::vector<Attribute> RowMember::shape_fields() {
  return {Attribute::list("count", "1"), Attribute::list("rows", "1"),
          Attribute::list("cols", "1")};
}

std::vector<Attribute> RowMember::data_fields(const std::vector<std::string>& fills) {
  return {dtype_field("dtype", kWideFloats),
          dtype_field("index", kIndexTypes),
          Attribute::choice("pattern", kIndexPatterns),
          layout_field("table"),
          layout_field("picked"),
          layout_field("indices"),
          Attribute::choice("fill", fills)};
}

void RowMember::draw(Draw& draw) {
  const Index members = draw.pick<Index>({1, 1, 2, 3, 4, 7, 33});
  const Index budget = draw.budget() / members;
  // Each row costs a wave, however narrow it is.
  const std::vector<Index> count = draw.ragged(members, std::min<Index>(draw.budget() / 16, 1200));
  std::vector<Index> rows;
  std::vector<Index> cols;
  for (const Index picks : count) {
    cols.push_back(draw.size(budget / std::max<Index>(picks, 1), {1024}));
    const Index most_rows = draw.one_in(3) ? 4 : budget / std::max<Index>(cols.back(), 16);
    rows.push_back(std::max<Index>(draw.size(most_rows), picks > 0 ? 1 : 0));
  }
  draw.set("count", count);
  draw.set("rows", rows);
  draw.set("cols", cols);
}

Edges RowMember::edges() {
  Edges all = {{"more than 32 members", [](const Case& c) { return c.list("count").size() > 32; }}};
  add_ragged_edges(all, "count");
  add_size_edges(all, "count", {32, 64});
  add_size_edges(all, "rows", {});
  add_size_edges(all, "cols", {8, 32, 64});
  return all;
}

LargeCases RowMember::large(const std::string& fields) {
  using When = LargeCase::When;
  LargeCases cases = {
      {"count=16384x8,rows=20000x8,cols=256x8,dtype=bf16,pattern=random", When::every_gate},
      // 2^32 threads, at 512 a row and at a wave of 64 a row
      {"count=8388607,rows=70000,cols=8,dtype=f16,pattern=random"},
      {"count=8388609,rows=70000,cols=8,dtype=f16,pattern=random"},
      {"count=67108865,rows=1000000,cols=1,pattern=sorted"}};
  for (const Index count : kAroundGridY) {
    cases.push_back(
        {fmt::format("count={},rows=999,cols=46,pattern=random", count), When::every_gate});
  }
  for (const Index rows : rows_around_32_bits(1024, DType::bf16)) {
    cases.push_back(
        {fmt::format("count=99,rows={},cols=1024,dtype=bf16,index=i32,pattern=reversed", rows)});
    cases.push_back({fmt::format("count={},rows=500000,cols=1024,dtype=f16,pattern=random", rows)});
  }
  for (LargeCase& c : cases) c.fields += fields;
  return cases;
}

std::vector<RowMember> RowMember::build(const Case& c, Problem& problem) {
  const std::vector<Index> count = c.list("count");
  const std::vector<Index> rows = c.list("rows");
  const std::vector<Index> cols = c.list("cols");
  require(rows.size() == count.size() && cols.size() == count.size(),
          "count, rows and cols must have the same number of entries");
  std::vector<RowMember> members;
  for (size_t i = 0; i < count.size(); ++i) {
    const std::string name = member_name("indices", i);
    problem.add_input(
        name, index_list(c.word("pattern"), c.dtype("index"), count[i], rows[i], problem.key(name)),
        c.word("indices"));
    problem.add_work(32 * (count[i] + rows[i]));
    members.push_back({rows[i], cols[i], count[i], layout_for(c.word("table"), i),
                       layout_for(c.word("picked"), i)});
  }
  return members;
}

}  // namespace kcts
