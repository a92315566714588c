#include <numeric>

#include "cases/ops/shared/jagged_matrix.hpp"
#include "support/mix.hpp"

// The sets have `misses` new rows each, `repeat` times over, and `hits` entries follow that need no
// insertion. The table has a row for every slot and miss, and `spare` more.

namespace kcts {
namespace {

void draw(Draw& draw) {
  draw.set("time_stamp",
           draw.is_aimed() ? 1000 : draw.pick<Index>({1, 1000, 1000, (Index{1} << 34) + 5}));
  std::vector<Index> misses = draw.list("misses");
  const Index ways = draw.integer("ways");
  if (draw.one_in(3))
    misses.back() =
        std::max<Index>(draw.pick<Index>({ways / 2, ways, 2 * ways}) + draw.between(-1, 1), 1);
  draw.set("misses", misses);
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
  require(ways >= 1 && ways <= 64, "a set has 1 to 64 ways, not {}", ways);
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
  const auto cached = [=, emptied = c.word("ages") == "emptied",
                       key = problem.key("lxu_cache_state")](Index slot) {
    return time(slot) == 0 || (emptied && mix(key, slot) % 3 == 0) ? ~Bits{0} : row(slot);
  };
  const Shape entries = {all_misses + c.integer("hits")};
  const auto set = [=](Index i) -> Bits { return i < all_misses ? set_of_miss[i] : sets; };
  // FBGEMM marks a pruned index with the number of rows, so a hit's must not be used.
  const auto index = [=](Index i) -> Bits { return i < all_misses ? row(slots + i) : rows; };
  problem.add_input("sorted_cache_sets", Tensor(DType::i32, entries, set).known_below(sets + 1));
  problem.add_input("cache_set_sorted_unique_indices", {c.dtype("index"), entries, index});
  problem.add_input("lxu_cache_state", {DType::i64, {sets, ways}, cached});
  problem.add_input("lru_state", {DType::i64, {sets, ways}, time});
  problem.fill_input("weights", {rows, c.integer("cols")});
  problem.fill_input("lxu_cache_weights", {slots, c.integer("cols")});
  problem.add_work(64 * (entries[0] + slots));
}

/// The state of a large case is not read back, so ties could not be judged.
const std::string kUntied = "time_stamp=1000,ages=distinct,dtype=f16,fill=bits";

/// The reference lists every slot, so it is the table's spare rows and wide lines that are many.
LargeCases large() {
  LargeCases cases = {{"misses=3/0/9/70,repeat=256,hits=50000,cols=128,ways=64," + kUntied}};
  cases.push_back({"misses=65537/1,cols=3," + kUntied});
  for (const char* sizes :
       {"repeat=99,cols=1024,spare=1070000", "repeat=99,cols=1024,spare=2140000,table=odd",
        "repeat=99,cols=1024,spare=4280000", "repeat=16640,cols=8192"}) {
    cases.push_back({fmt::format("misses=1,{},{}", sizes, kUntied), LargeCase::When::sampled_gate});
  }
  return cases;
}

const Names kWeights = {"weights", "lxu_cache_weights"};

const Registration<Family> registration(
    {.name = "lru_cache_insert",
     .shape = {list_field("misses", "the entries of each set", {.most = 300}),
               size_field("repeat", "how many times that list is taken",
                          {.most = 300, .reach = 65537}),
               size_field("hits", "the entries to ignore", {.reach = 1 << 27}, "0"),
               size_field("cols", "the width of a row", {.is_width = true, .reach = kWalked})},
     .data = {count_field("spare", "0", "rows of the table that nothing names", {"1", "3"}),
              count_field("ways", "32", "the slots of a set",
                          {"64", "1", "2", "7", "31", "33", "63"})
                  .mostly("32", 0),
              Field(Attribute::choice("ages", {"cold", "distinct", "tied", "busy", "emptied"},
                                      "when the slots were last used"))
                  .mostly("distinct", 0),
              type_field("dtype", kWeights),
              type_field("index", {"cache_set_sorted_unique_indices"}),
              // FBGEMM updates in place, so each output is laid out as its input is.
              layout_field("table", {"weights", "weights_out"}),
              layout_field("lines", {"lxu_cache_weights", "lxu_cache_weights_out"}),
              layout_field("state").with_ordered({"lxu_cache_state", "lru_state",
                                                  "lxu_cache_state_out", "lru_state_out"}),
              layout_field("lists").with_ordered({"sorted_cache_sets",
                                                  "cache_set_sorted_unique_indices"}),
              fill_field({"ramp", "bits"}, kWeights)},
     .build = build,
     .cost = "4*repeat*ways*cols+64*repeat*ways+64*repeat*misses+4*repeat*misses*cols+128*hits",
     .most_members = 8,
     .samples = {{"time_stamp", {"1000", "0", "17179869189"}}},
     .draw = draw,
     .edges = {{"misses around the ways", "misses=31/32/33,ways=32"},
               {"misses around 64 ways", "misses=63/64/65,ways=64"},
               {"an empty slot that is not the oldest", "misses=2/5/9,ages=emptied"}},
     .limits = {"misses=1,ways=2," + kUntied},
     .large = large()});

}  // namespace
}  // namespace kcts
