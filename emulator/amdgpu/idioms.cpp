#include "emulator/amdgpu/idioms.hpp"

#include <algorithm>
#include <bitset>

#include "emulator/amdgpu/effects.hpp"

namespace kcts::emu::amdgpu {
namespace {

// How far to look, in statements.
constexpr size_t kLongestLoop = 96;
constexpr size_t kNear = 24;
constexpr size_t kFar = 512;

/// Whether what it returns can differ with the same operands.
bool reads_memory(const Statement& s) { return (is_load(s) && !begins(s, {"s_"})) || is_atomic(s); }

/// What a compare-and-swap expects and stores, without its address.
Registers data_of_swap(const Statement& s) {
  const size_t first = begins(s, {"buffer_"}) ? 0 : has_result(s) ? 2 : 1;
  const size_t end = std::min(first + (begins(s, {"ds_"}) ? 2 : 1), s.operands.size());
  Registers data;
  for (size_t i = first; i < end; ++i) data |= registers_of(s.operands[i]);
  return data;
}

int64_t offset_of(const Statement& statement) {
  const auto found = std::ranges::find(statement.modifiers, "offset", &Modifier::name);
  return found == statement.modifiers.end() || found->values.empty() ? 0 : found->values[0];
}

}  // namespace

bool is_swap(const Statement& s) { return names(s, {"swap", "ds_cmpst", "xchg"}); }
bool is_on_floats(const Statement& s) { return names(s, {"f16", "_f32", "_f64"}); }

std::span<const Statement> Idioms::next(size_t most) const {
  return function_.subspan(at_ + 1, std::min(most, function_.size() - at_ - 1));
}

/// From the target of the first branch that goes back past this statement, to that branch. One that
/// cannot be reached from here only ends a block that the compiler has moved out of line.
std::optional<Idioms::Loop> Idioms::loop() const {
  const size_t end = at_ + 1 + next(kLongestLoop).size();
  std::bitset<kLongestLoop + 1> is_reached;
  std::optional<Loop> found;
  for (std::vector starts = {at_}; !starts.empty();) {
    size_t at = starts.back();
    starts.pop_back();
    for (; at < end && !is_reached[at - at_]; ++at) {
      is_reached.set(at - at_);
      const Statement& statement = function_[at];
      if (is_branch(statement) && !statement.operands.empty()) {
        const size_t target = index_of_target(function_, statement);
        if (target > at_) {
          starts.push_back(target);
        } else if (!found || at < found->end) {
          found = {target, at + 1};
        }
      }
      if (!falls_through(statement)) break;
    }
  }
  return found && at_ - found->first <= kLongestLoop ? found : std::nullopt;
}

Idioms::Polling Idioms::polling_in(Loop loop, bool is_plain) const {
  const std::span<const Statement> body = function_.subspan(loop.first, loop.end - loop.first);
  const Statement& read = function_[at_];
  const bool stores = std::ranges::any_of(body, is_store);
  const bool meets = std::ranges::any_of(body, is_barrier);
  if ((stores && !is_swap(read)) || (meets && is_plain)) return Polling::no;

  std::vector<Effect> effects;
  Registers varying;
  for (const Statement& statement : body)
    varying |= effects.emplace_back(effect_of(statement)).writes;
  Registers counting = varying;  // those that vary by themselves, whatever memory holds
  Registers seen;
  bool steers = false;
  bool works = stores;
  // The first pass finds what an iteration hands to the next.
  for (size_t turn = 0; turn < 2 * body.size(); ++turn) {
    const Statement& statement = body[turn % body.size()];
    const Effect& effect = effects[turn % body.size()];
    const bool varies = (effect.reads & varying).any();
    const bool counts = (effect.reads & counting).any();
    const bool sees = (effect.reads & seen).any();
    if (turn >= body.size()) {
      if (varies && (&statement == &read || (is_plain && is_load(statement)))) return Polling::no;
      steers |= sees && is_comparison(statement);
      works |=
          (counts && is_comparison(statement)) || (is_atomic(statement) && &statement != &read);
    }
    effect.mark(varying, varies || reads_memory(statement));
    effect.mark(counting, counts);
    effect.mark(seen, sees || &statement == &read);
  }
  if (!steers && !is_swap(read)) return Polling::no;
  return steers && !works ? Polling::only : Polling::maybe;
}

Idioms::Polling Idioms::polling(bool is_plain) const {
  const auto polling_at = [&](size_t at) {
    const Idioms there(function_, at);
    const std::optional<Loop> around = there.loop();
    return around ? there.polling_in(*around, is_plain) : Polling::no;
  };
  if (const Polling here = polling_at(at_); here != Polling::no) return here;
  // A loop's first look is often made before it.
  size_t at = at_;
  for (const Statement& statement : next(kNear)) {
    ++at;
    if (is_plain && (is_barrier(statement) || is_store(statement))) break;
    if (statement.opcode == function_[at_].opcode)
      return polling_at(at) == Polling::no ? Polling::no : Polling::maybe;
  }
  return Polling::no;
}

bool Idioms::swaps_a_float() const {
  const std::optional<Loop> around = loop();
  if (!around || !is_compare_and_swap(function_[at_])) return false;
  Registers wanted = effect_of(function_[at_]).reads;
  for (size_t at = at_; at-- > around->first;) {
    const Effect effect = effect_of(function_[at]);
    if ((effect.writes & wanted).none()) continue;
    if (is_on_floats(function_[at])) return true;
    wanted = (wanted & ~effect.writes) | effect.reads;
  }
  return false;
}

bool Idioms::tests_for_update() const {
  const Statement& load = function_[at_];
  const auto updates = [](const Statement& s) { return begins(s, {"ds_"}) && is_atomic(s); };
  if (!begins(load, {"ds_"}) || std::ranges::none_of(next(kLongestLoop), updates)) return false;
  Registers seen = effect_of(load).writes;
  bool is_compared = false;
  for (const Statement& statement : next(kLongestLoop)) {
    if (is_barrier(statement)) break;
    if (updates(statement))
      return is_compared && offset_of(statement) == offset_of(load) && !names(statement, {"_add"});
    const Effect effect = effect_of(statement);
    const bool sees = (effect.reads & seen).any();
    is_compared |= sees && is_comparison(statement);
    effect.mark(seen, sees);
  }
  return false;
}

bool Idioms::seeds_a_swap() const {
  if (std::ranges::none_of(next(kFar), is_compare_and_swap)) return false;
  Registers copies = effect_of(function_[at_]).writes;
  if (begins(function_[at_], {"s_"}) && copies.count() > 2) return false;  // wider than any atomic
  Registers live_elsewhere;  // at the target of a branch, whatever is written on the way there
  for (const Statement& statement : next(kFar)) {
    if (is_barrier(statement) || copies.none()) break;
    if (is_branch(statement)) live_elsewhere = copies;
    const Effect effect = effect_of(statement);
    const bool sees = (effect.reads & copies).any();
    if (is_compare_and_swap(statement) && (data_of_swap(statement) & copies).any()) return true;
    const bool computes =
        names(statement, {"_add", "_sub", "_mul", "_mad", "_fma", "_min", "_max", "_cvt", "_cmp"});
    effect.mark(copies, sees && !computes && !reads_memory(statement));
    copies |= live_elsewhere;
  }
  return false;
}

bool Idioms::may_be_widened() const {
  const Statement& statement = function_[at_];
  if (!is_load(statement))
    return is_compare_and_swap(statement) || names(statement, {"_and", "_or", "_xor", "_mskor"});
  return (statement.opcode.ends_with("_dword") || statement.opcode.ends_with("_b32")) &&
         std::ranges::any_of(next(kLongestLoop), is_compare_and_swap);
}

std::array<const void*, 2> Idioms::summed_loads() const {
  const Statement& store = function_[at_];
  std::array<const void*, 2> loads{};
  if (store.operands.size() < 2) return loads;
  Registers wanted = registers_of(store.operands[begins(store, {"buffer_"}) ? 0 : 1]);
  bool adds = false;
  size_t found = 0;
  for (size_t at = at_; at-- > at_ - std::min(at_, kNear);) {
    const Statement& statement = function_[at];
    if (is_branch(statement) || is_barrier(statement)) break;
    const Effect effect = effect_of(statement);
    if ((effect.writes & wanted).none()) continue;
    // Lanes that all hold their wave's total mean to add it once.
    if (crosses_lanes(statement)) return {};
    wanted &= ~effect.writes;
    if (!is_load(statement)) {
      adds |= names(statement, {"_add", "_sub", "_fma", "_mad"});
      wanted |= effect.reads;
    } else if (adds && found < loads.size()) {
      loads[found++] = statement.address;
    }
  }
  return loads;
}

}  // namespace kcts::emu::amdgpu
