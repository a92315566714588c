#include <numeric>

#include "cases/ops/shared/jagged_matrix.hpp"
#include "support/mix.hpp"

// The sets have `misses` new rows each, `repeat` times over, and `hits` entries follow that need no
// insertion. The table has a row for every slot and miss, and `spare` more.

namespace kcts {
namespace {

void draw(Draw& draw) {
  const Index ways = std::stoi(draw.choose("ways"));
  const Index most_sets = std::clamp<Index>(draw.budget() / (64 * ways), 1, 20);
  const Index period = draw.between(1, std::min<Index>(most_sets, 5));
  const Index repeat = draw.set("repeat", draw.one_in(4) ? draw.size(most_sets / period) : 1);
  std::vector<Index> misses = draw.ragged(period, 4 * period);
  if (draw.one_in(3))
    misses[draw.between(0, period - 1)] =
        draw.pick<Index>({ways / 2, ways, 2 * ways}) + draw.between(-1, 1);
  draw.set("misses", misses);
  draw.set("hits", draw.one_in(2) ? 0 : draw.size(20));
  draw.set("cols", draw.size(draw.room(4 * ways * period * std::max<Index>(repeat, 1))));
  draw.set("spare", draw.between(0, 3));
  draw.set("time_stamp", draw.pick<Index>({1, 1000, 1000, (Index{1} << 34) + 5}));
  if (!draw.one_in(8)) draw.set("fill", "bits");  // every element differs, and NaNs have payloads
}

/// How long ago each slot was used. Anything longer than `time_stamp` stands for time 0.
std::function<Index(Index)> ages_of(const std::string& ages, Index ways, Index time_stamp,
                                    uint64_t key) {
  if (ages == "cold") return [=](Index) { return time_stamp; };
  if (ages == "tied") return [=](Index slot) { return static_cast<Index>(1 + mix(key, slot) % 3); };
  return [=, busy = ages == "busy"](Index slot) -> Index {
    const uint64_t of_set = mix(key, slot / ways);
    // One set in four is wholly in use, and half of each other.
    if (busy && (of_set % 4 == 0 || mix(key + 1, slot) % 2 == 0)) return 0;
    // Some sets' times differ only in their low bits, and others' in their high ones.
    const Index step = (of_set >> 8) % 2 == 0 ? 1 : std::max<Index>(time_stamp / 128, 1);
    const uint64_t order = ((of_set >> 16 | 1) * slot + (of_set >> 32)) % ways;
    return step * static_cast<Index>(1 + order);
  };
}

void build(const Case& c, Problem& problem) {
  const Index ways = c.integer("ways");
  const std::vector<Index> misses = c.list("misses");
  const Index sets = element_count({std::ssize(misses), c.integer("repeat")});
  const Index slots = sets * ways;
  const Tensor ends = cyclic_offsets(DType::i64, misses, c.integer("repeat"));
  const Index all_misses = ends.integer(sets);
  // The reference reads every slot and miss when it checks them.
  require(slots + all_misses <= 1 << 24, "a case can have at most 2^24 slots and misses");
  std::vector<Index> set_of_miss;
  for (Index set = 0; set < sets; ++set) set_of_miss.resize(ends.integer(set + 1), set);

  // Slots and misses take distinct rows, from all over the table.
  const Index rows = slots + all_misses + c.integer("spare");
  require(c.dtype("index") == DType::i64 || rows < Index{1} << 31,
          "i32 indices cannot reach {} rows", rows);
  Index stride = rows * 5 / 8;
  while (rows > 0 && std::gcd(stride, rows) != 1) ++stride;
  const auto row = [=](Index k) -> Bits {
    return rows - 1 - static_cast<__int128_t>(k) * stride % rows;
  };

  const Index time_stamp = c.integer("time_stamp");
  const auto age = ages_of(c.word("ages"), ways, time_stamp, problem.key("lru_state"));
  // Slots at time 0 were never used.
  const auto time = [=](Index slot) -> Bits { return std::max<Index>(time_stamp - age(slot), 0); };
  const Shape entries = {all_misses + c.integer("hits")};
  const auto set = [=](Index i) -> Bits { return i < all_misses ? set_of_miss[i] : sets; };
  // FBGEMM marks a pruned index with the number of rows, so a hit's must not be used.
  const auto index = [=](Index i) -> Bits { return i < all_misses ? row(slots + i) : rows; };
  problem.add_input("sorted_cache_sets", Tensor(DType::i32, entries, set).known_below(sets + 1),
                    c.word("lists"));
  problem.add_input("cache_set_sorted_unique_indices", {c.dtype("index"), entries, index},
                    c.word("lists"));
  problem.add_input("lxu_cache_state",
                    {DType::i64,
                     {sets, ways},
                     [=](Index slot) { return time(slot) == 0 ? ~Bits{0} : row(slot); }},
                    c.word("state"));
  problem.add_input("lru_state", {DType::i64, {sets, ways}, time}, c.word("state"));
  problem.fill_input("weights", c.word("fill"), c.dtype("dtype"), {rows, c.integer("cols")},
                     c.word("table"));
  problem.fill_input("lxu_cache_weights", c.word("fill"), c.dtype("dtype"),
                     {slots, c.integer("cols")}, c.word("lines"));
  // FBGEMM updates in place, so each output is laid out as its input is.
  problem.lay_out("lxu_cache_state_out", c.word("state"));
  problem.lay_out("lru_state_out", c.word("state"));
  problem.lay_out("weights_out", c.word("table"));
  problem.lay_out("lxu_cache_weights_out", c.word("lines"));
  problem.add_work(64 * (entries[0] + slots));
}

Edges edges() {
  Edges all = {
      {"times past 2^32", [](const Case& c) { return c.integer("time_stamp") > Index{1} << 32; }}};
  for (const Index beyond : {-1, 0, 1}) {
    all.push_back({fmt::format("misses=ways{:+}", beyond), [=](const Case& c) {
                     return std::ranges::count(c.list("misses"), c.integer("ways") + beyond) > 0;
                   }});
  }
  add_ragged_edges(all, "misses");
  for (const char* field : {"misses", "repeat", "hits"}) add_size_edges(all, field, {});
  add_size_edges(all, "cols", {8, 32});
  return all;
}

/// Ages are distinct: the state of a large case is not read back, so ties could not be judged.
LargeCases large() {
  LargeCases cases = {
      {"misses=3/0/9/70,repeat=256,hits=50000,cols=128,ways=64", LargeCase::When::every_gate}};
  // 2^32 threads, at a wave of 64 or 32 an entry
  for (const Index hits : {(1 << 26) - 64, 1 << 26, 1 << 27}) {
    cases.push_back({fmt::format("misses=3/0/40,repeat=1,hits={},cols=4", hits)});
  }
  for (const Index entries : kAroundGridY) {
    cases.push_back({fmt::format("misses=5,repeat=999,hits={},cols=4", entries - 5 * 999),
                     LargeCase::When::every_gate});
  }
  for (const Index rows : rows_around_32_bits(1024, DType::f16)) {
    cases.push_back({fmt::format("misses=2,repeat=99,hits=0,cols=1024,spare={}", rows - 34 * 99)});
  }
  cases.push_back({"misses=1,repeat=16640,hits=0,cols=8192"});  // a cache past 2^32 elements
  for (LargeCase& c : cases) c.fields += ",time_stamp=1000,ages=distinct,dtype=f16,fill=bits";
  return cases;
}

const Registration<Family> registration(
    {.name = "lru_cache_insert",
     .shape = {Attribute::list("misses", "1", "the entries of each set"),
               Attribute::integer("repeat", "1", "how many times that list is taken"),
               Attribute::integer("hits", "0", "the entries to ignore"),
               Attribute::integer("cols", "1", "the width of a row")},
     .data = {Attribute::integer("spare", "0", "rows of the table that nothing names"),
              Attribute::choice("ways", {"32", "64"}, "the slots of a set"),
              Attribute::choice("ages", {"cold", "distinct", "tied", "busy"},
                                "when the slots were last used"),
              dtype_field("dtype", kWideFloats, "the weights"),
              dtype_field("index", kIndexTypes, "cache_set_sorted_unique_indices"),
              layout_field("table", "weights and weights_out"),
              layout_field("lines", "lxu_cache_weights and its output"),
              layout_field("state", "the two states and their outputs"),
              layout_field("lists", "the entries' sets and rows"),
              fill_field({"ramp", "bits"}, "the weights")},
     .draw = draw,
     .build = build,
     .edges = edges,
     .large = large});

}  // namespace
}  // namespace kcts
