#include "cases/ops/shared/row_members.hpp"

namespace kcts {
namespace {

/// Members take turns through the layouts from the named one on, unless that is dense.
std::string layout_for(const std::string& first, size_t member) {
  const size_t start = std::find(kLayouts.begin(), kLayouts.end(), first) - kLayouts.begin();
  return start == 0 ? first : kLayouts[(start + member) % kLayouts.size()];
}

}  // namespace

std::vector<Attribute> RowMember::shape_fields() {
  return {Attribute::list("count", "1", "the number of indices of each member"),
          Attribute::list("rows", "1", "of each member's table"),
          Attribute::list("cols", "1", "of each member's table")};
}

std::vector<Attribute> RowMember::data_fields(const std::vector<std::string>& fills) {
  return {dtype_field("dtype", kWideFloats, "the tables and the picked rows"),
          dtype_field("index", kIndexTypes, "the indices"),
          pattern_field(),
          layout_field("table", "the tables: input.i, inputs or grad_input"),
          layout_field("picked", "the picked rows: output, grad.i or grad_output"),
          layout_field("indices"),
          fill_field(fills, "the tables, or of the gradient")};
}

void RowMember::draw(Draw& draw, bool equal_counts) {
  const auto members = draw.pick<Index>({1, 1, 2, 3, 4, 7, 33});
  const Index budget = draw.budget() / members;
  // Each row costs a wave, however narrow it is.
  const Index total = std::min<Index>(draw.budget() / 16, 1200);
  const std::vector<Index> count =
      equal_counts ? std::vector(members, draw.size(total / members)) : draw.ragged(members, total);
  // Tuned kernels want every member's rows to be whole vectors.
  const Index unit = draw.one_in(6) ? 8 : 1;
  if (unit > 1) {
    for (const char* name : {"table", "picked"}) draw.set(name, "dense");
  }
  std::vector<Index> rows;
  std::vector<Index> cols;
  for (const Index picks : count) {
    cols.push_back(ceil_div(draw.size(budget / std::max<Index>(picks, 1), {1024}), unit) * unit);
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

Edges RowMember::backward_edges() {
  Edges all = edges();
  const auto add = [&](const std::string& name, auto holds) {
    all.push_back(
        {name, [=](const Case& c) {
           const std::vector<RowMember> members = all_of(c);
           return std::any_of(members.begin(), members.end(), [&](const RowMember& member) {
             return member.cols > 0 && member.count > 0 && holds(member, c.word("pattern"));
           });
         }});
  };
  add("fewer indices than rows", [](const RowMember& m, auto&) { return m.count < m.rows; });
  add("32 or more indices a row", [](const RowMember& m, auto&) { return m.count >= 32 * m.rows; });
  for (const Index run : {31, 32, 33}) {
    add(fmt::format("a run of {} equal indices", run), [=](const RowMember& m, auto& pattern) {
      if (pattern == "same" || m.rows == 1) return m.count == run;
      // These two share the indices out evenly.
      return (pattern == "sorted" || pattern == "reversed") &&
             (m.count / m.rows == run || ceil_div(m.count, m.rows) == run);
    });
  }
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

std::vector<RowMember> RowMember::all_of(const Case& c) {
  const std::vector<Index> count = c.list("count");
  const std::vector<Index> rows = c.list("rows");
  const std::vector<Index> cols = c.list("cols");
  require(rows.size() == count.size() && cols.size() == count.size(),
          "count, rows and cols must have the same number of entries");
  std::vector<RowMember> members;
  members.reserve(count.size());
  const std::string& table = c.word("table");
  const std::string& picked = c.word("picked");
  for (size_t i = 0; i < count.size(); ++i) {
    members.push_back({rows[i], cols[i], count[i], layout_for(table, i), layout_for(picked, i)});
  }
  return members;
}

std::vector<RowMember> RowMember::build(const Case& c, Problem& problem) {
  std::vector<RowMember> members = all_of(c);
  for (size_t i = 0; i < members.size(); ++i) {
    const std::string name = member_name("indices", i);
    problem.add_input(name,
                      index_list(c.word("pattern"), c.dtype("index"), members[i].count,
                                 members[i].rows, problem.key(name)),
                      c.word("indices"));
    problem.add_work(32 * (members[i].count + members[i].rows));
  }
  return members;
}

}  // namespace kcts
