#include "cases/ops/shared/row_members.hpp"

namespace kcts {
namespace {

/// Members take turns through the first seven layouts from the named one on, unless that is dense.
std::string layout_for(const std::string& first, size_t member) {
  constexpr size_t kTurns = 7;
  const size_t start = std::ranges::find(kDistinctLayouts, first) - kDistinctLayouts.begin();
  return start == 0 || start >= kTurns ? first : kDistinctLayouts[(start + member) % kTurns];
}

/// A backward chooses its kernel by how many indices are equal.
Edges backward_edges() {
  Edges all = {{"32 or more indices a row", "count=200,rows=5,pattern=random"}};
  for (const Index run : {31, 32, 33})
    all.emplace_back(fmt::format("a run of {} equal indices", run),
                     fmt::format("count={},pattern=same", run));
  return all;
}

}  // namespace

Family RowMember::family(const std::string& name, void (*build)(const Case&, Problem&),
                         const Names& fills) {
  const bool adds = std::ranges::count(fills, "integers") > 0;
  const Names data = {"input", "inputs", "grad", "grad_output"};
  const std::string fill = adds ? "fill=uniform" : "fill=bits";
  return {.name = name,
          .shape = {list_field("count",
                               "the number of indices of each member, and so the rows it takes",
                               {.needs = "rows", .reach = adds ? kMostSorted : kMostElements}),
                    list_field("rows", "the rows of each member's table"),
                    list_field("cols", "the columns of each member's table",
                               {.is_width = true, .units = {1024}})},
          .data = {type_field("dtype", data), type_field("index", {"indices"}), pattern_field(),
                   layout_field("table", {"input", "inputs", "grad_input"}),
                   layout_field("picked", {"output", "grad", "grad_output"}),
                   layout_field("indices"), fill_field(fills, data)},
          .build = build,
          .cost = "count*cols+rows*cols+16*count+16*rows",  // a row costs a wave, however narrow
          .edges = adds ? backward_edges() : Edges(),
          .limits = {fill},
          .large = {{"count=16384x8,rows=20000x8,cols=256x8,dtype=bf16,pattern=random," + fill}}};
}

Family RowMember::group_family(const std::string& name, void (*build)(const Case&, Problem&),
                               const Names& fills) {
  Family all = family(name, build, fills);
  all.data.push_back(rank_field(2, {"cols"}, {"input", "grad"}));
  all.data.push_back(Field(Attribute::flag("mixed_ranks", "only every second member has that rank"))
                         .mostly("false", 60));
  for (const char* rank : {"1", "3"})
    all.edges.emplace_back(fmt::format("ranks 2 and {}", rank),
                           fmt::format("count=3/5/4,rank={},mixed_ranks=true", rank));
  // FBGEMM needs equal counts. Its waves then go on from one member to another.
  all.edges.emplace_back(
      "many rows each, in members of different widths",
      "count=600/600,rows=5/5,cols=3/4,rank=2,table=dense,picked=dense,indices=dense");
  all.edges.emplace_back(
      "many rows of one vector",
      "count=1100,rows=70,cols=8,dtype=f16,rank=2,table=dense,picked=dense,pattern=random");
  all.edges.emplace_back(
      "many picks of one row that is several waves wide",
      "count=600,rows=1,cols=130,dtype=f16,rank=2,table=dense,picked=dense,indices=dense");
  all.most_members = 1025;
  return all;
}

std::vector<RowMember> RowMember::all_of(const Case& c) {
  const std::vector<Index> count = c.list("count");
  const std::vector<Index> rows = c.list("rows");
  const std::vector<Index> cols = c.list("cols");
  require(rows.size() == count.size() && cols.size() == count.size(),
          "count, rows and cols must have the same number of entries");
  std::vector<RowMember> members;
  members.reserve(count.size());
  for (size_t i = 0; i < count.size(); ++i) members.push_back({rows[i], cols[i], count[i]});
  return members;
}

std::vector<RowMember> RowMember::build(const Case& c, Problem& problem, const std::string& table,
                                        const std::string& picked) {
  std::vector<RowMember> members = all_of(c);
  for (size_t i = 0; i < members.size(); ++i) {
    problem.add_indices(member_name("indices", i), members[i].count, members[i].rows);
    problem.lay_out(member_name(table, i), layout_for(c.word("table"), i));
    problem.lay_out(member_name(picked, i), layout_for(c.word("picked"), i));
    if (i % 2 == 0 && c.all().contains("mixed_ranks") && c.flag("mixed_ranks")) {
      for (const std::string& operand : {table, picked}) problem.keep_rank(member_name(operand, i));
    }
    problem.add_work(32 * (members[i].count + members[i].rows));
  }
  return members;
}

}  // namespace kcts
