#include <algorithm>
#include <numeric>
#include <span>
#include <unordered_map>

#include "reference/ops/shared/offsets.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "lru_cache_insert",
          .summary = "Inserts rows into a set-associative cache, evicting the least recently used.",
          .inputs = {{"weights", "[R, D]", kWideFloats, "the table"},
                     {"sorted_cache_sets", "[N]", kIndexTypes,
                      "each entry's set, rising; C to ignore it"},
                     {"cache_set_sorted_unique_indices", "[N]", kIndexTypes,
                      "each entry's row, not yet cached"},
                     {"lxu_cache_state", "[C, W]", kIndexTypes, "the row in each slot, or -1"},
                     Operand{"lxu_cache_weights", "[C*W, D]", "weights", "the cached rows"}
                         .sized_by_reference(),
                     Operand{"lru_state", "[C, W]", DType::i64, "when each slot was last used"}
                         .sized_by_reference()},
          .outputs = {{"weights_out", "[R, D]", "weights", "with evicted rows written back"},
                      {"lxu_cache_state_out", "[C, W]", "lxu_cache_state", "after the insertion"},
                      {"lxu_cache_weights_out", "[C*W, D]", "weights", "after the insertion"},
                      {"lru_state_out", "[C, W]", DType::i64, "after the insertion"},
                      {"num_conflict_unique_misses", "[1]", DType::i32,
                       "the entries that found no slot"}},
          .attributes = {Attribute::integer("time_stamp", "1", "the time now")}};
}

constexpr Index kEmpty = -1;
constexpr Index kMostWays = 64;
constexpr const char* kIndices = "cache_set_sorted_unique_indices";

/// What the insertion does to each slot.
struct Plan {
  std::vector<Index> incoming;  // the row that a slot takes, or kEmpty
  /// Slots whose fate hangs on a tie, when there is no observed state to say how it was broken.
  std::vector<bool> undecided;
  std::unordered_map<Index, Index> slot_of_row;  // before the insertion
  Index conflict_misses = 0;
};

/// The l-th of `rows` takes the l-th oldest slot of the set that starts at `first`. Slots used at
/// `time_stamp` are kept. Among equally old ones, any that `observed` chose is right.
void insert_into_set(Plan& plan, std::span<const Index> rows, Index first, const Tensor& times,
                     Index time_stamp, const Tensor* observed) {
  const auto time_of = [&](Index slot) { return times.integer(slot); };
  std::vector<Index> slots(times.dim(1));
  std::iota(slots.begin(), slots.end(), first);
  std::erase_if(slots, [&](Index slot) { return time_of(slot) == time_stamp; });
  std::ranges::sort(slots, {}, [&](Index slot) { return std::pair(time_of(slot), slot); });
  const size_t inserted = std::min(rows.size(), slots.size());
  plan.conflict_misses += static_cast<Index>(rows.size() - inserted);

  for (size_t l = 0; l < inserted; ++l) {
    const auto is_older = [&](Index a, Index b) { return time_of(a) < time_of(b); };
    const auto [oldest, end] = std::equal_range(slots.begin(), slots.end(), slots[l], is_older);
    const std::span tied(oldest, end);
    for (Index& slot : tied) {
      if (observed == nullptr) {
        plan.undecided[slot] = tied.size() > 1;
      } else if (observed->integer(slot) == rows[l]) {
        std::swap(slot, slots[l]);
        break;
      }
    }
  }
  for (size_t l = 0; l < inserted; ++l) plan.incoming[slots[l]] = rows[l];
}

/// Refuses a cache that holds a row twice, or that was used after `time_stamp`.
Plan empty_plan(const Tensor& state, const Tensor& times, Index rows, Index time_stamp) {
  Plan plan{std::vector<Index>(state.size(), kEmpty), std::vector<bool>(state.size()), {}};
  plan.slot_of_row.reserve(state.size());
  const Index ways = state.dim(1);
  for (Index slot = 0; slot < state.size(); ++slot) {
    const Index row = state.integer(slot);
    require(
        row >= kEmpty && row < rows,
        "lxu_cache_state[{},{}] = {} is out of range: there are {} rows, and -1 is an empty slot",
        slot / ways, slot % ways, row, rows);
    require(row == kEmpty || plan.slot_of_row.emplace(row, slot).second,
            "lxu_cache_state[{},{}] = {} is in another slot too", slot / ways, slot % ways, row);
    require(times.integer(slot) <= time_stamp,
            "lru_state[{},{}] = {} is later than time_stamp = {}", slot / ways, slot % ways,
            times.integer(slot), time_stamp);
  }
  return plan;
}

Plan plan_of(const Call& call, const Tensor& state, const Tensor& times, Index rows) {
  const Index time_stamp = call.attributes.integer("time_stamp");
  const Tensor& sets = call.input("sorted_cache_sets");
  const Tensor& indices = call.input(kIndices);
  require_rising(sets, "sorted_cache_sets", state.dim(0));
  const auto found = call.observed.find("lxu_cache_state_out");
  const bool is_observed = found != call.observed.end() && found->second.shape() == state.shape();

  Plan plan = empty_plan(state, times, rows, time_stamp);
  std::unordered_map<Index, Index> seen;
  // The set after the last marks entries that need no insertion.
  for (Index i = 0; i < sets.size() && sets.integer(i) < state.dim(0);) {
    const Index set = sets.integer(i);
    std::vector<Index> run;
    for (; i < sets.size() && sets.integer(i) == set; ++i) {
      const Index row = run.emplace_back(indices.integer(i));
      require(row >= 0 && row < rows, "{}[{}] = {} is out of range: there are {} rows", kIndices, i,
              row, rows);
      require(!plan.slot_of_row.contains(row),
              "{}[{}] = {} is cached already, so its set must be {}", kIndices, i, row,
              state.dim(0));
      const Index earliest = seen.emplace(row, i).first->second;
      require(earliest == i, "{}[{}] = {} repeats entry {}", kIndices, i, row, earliest);
    }
    insert_into_set(plan, run, set * state.dim(1), times, time_stamp,
                    is_observed ? &found->second : nullptr);
  }
  return plan;
}

Answers reference(const Call& call) {
  const Tensor& weights = call.input("weights");
  const Tensor& state = call.input("lxu_cache_state");
  require(state.dim(1) >= 1 && state.dim(1) <= kMostWays,
          "'lxu_cache_state' has shape {}, but a set must have from 1 to {} slots",
          to_string(state.shape()), kMostWays);
  require(state.dtype() == DType::i64 || weights.dim(0) <= Index{1} << 31,
          "an i32 lxu_cache_state cannot name {} rows", weights.dim(0));
  const Tensor& times = call.input("lru_state");
  require_shape(times, "lru_state", state.shape());
  const Index width = weights.dim(1);
  const Tensor& lines = call.input("lxu_cache_weights");
  require_shape(lines, "lxu_cache_weights", {state.size(), width});
  const Bits time_stamp = call.attributes.integer("time_stamp");
  const auto plan = std::make_shared<const Plan>(plan_of(call, state, times, weights.dim(0)));

  const auto is_victim = [=](Index slot) {
    return slot != kEmpty && plan->incoming[slot] != kEmpty;
  };
  const auto is_undecided = [=](Index slot) { return slot != kEmpty && plan->undecided[slot]; };
  const auto slot_of = [=](Index row) {
    const auto entry = plan->slot_of_row.find(row);
    return entry == plan->slot_of_row.end() ? kEmpty : entry->second;
  };
  const auto updated = [](const std::string& name, const Tensor& old, const auto& element,
                          const auto& is_open) {
    return Answer{.name = name + "_out",
                  .value = {old.dtype(), old.shape(), element},
                  .is_unspecified = is_open};
  };
  return {updated(
              "lxu_cache_state", state,
              [=](Index slot) -> Bits {
                return is_victim(slot) ? plan->incoming[slot] : state.bits(slot);
              },
              is_undecided),
          updated(
              "lru_state", times,
              [=](Index slot) { return is_victim(slot) ? time_stamp : times.bits(slot); },
              is_undecided),
          updated(
              "lxu_cache_weights", lines,
              [=](Index i) {
                const Index row = plan->incoming[i / width];
                return row == kEmpty ? lines.bits(i) : weights.bits(row * width + i % width);
              },
              [=](Index i) { return is_undecided(i / width); }),
          // An evicted row is written back.
          updated(
              "weights", weights,
              [=](Index i) {
                const Index slot = slot_of(i / width);
                return is_victim(slot) ? lines.bits(slot * width + i % width) : weights.bits(i);
              },
              [=](Index i) { return is_undecided(slot_of(i / width)); }),
          {"num_conflict_unique_misses", Tensor::of_integers(DType::i32, {plan->conflict_misses})}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
