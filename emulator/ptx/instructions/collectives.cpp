// What a warp's lanes do together: shuffles, votes, matches and reductions.
#include "emulator/machine/wide_vectors.hpp"
#include "emulator/ptx/decoder.hpp"

namespace kcts::emu::ptx {
namespace {

void merge(Shadow& into, Mask lanes, Mask undefined, Taint taint) {
  into.undefined = (into.undefined & ~lanes) | undefined;
  if (undefined != 0) into.taint = taint;
}

struct Arrival {
  Exchange::Combine combine;
  Slot value;
  bool is_wide;
  Slot masks;

  void operator()(Warp& warp) const {
    Exchange& exchange = warp.exchange;
    warp.require_defined(masks, "is a mask of lanes");
    warp.require_landed(value);
    for_each_lane(warp.active, [&](int lane) {
      exchange.values[lane] = is_wide ? warp.lanes<uint64_t>(value)[lane] : warp.lanes(value)[lane];
    });
    merge(exchange.values_shadow, warp.active, warp.shadows[value].undefined & warp.active,
          warp.shadows[value].taint);
    exchange.arrive(warp, combine, warp.lanes(masks));
  }
};

/// Emits the copy of a meeting's results to the first operand, which may be `d|p`.
void collect(Decoder& d) {
  const std::span results = d.elements(0);
  if (results.size() > 2) d.malformed("it has too many results");
  d.emit([result = d.destination(results[0])](Warp& warp) {
    const Shadow& shadow = warp.exchange.results_shadow;
    warp.write(result, warp.exchange.results.data());
    warp.define(result, shadow.undefined & warp.active, shadow.taint);
  });
  if (results.size() == 2) {
    d.emit([flag = d.destination(results[1])](Warp& warp) {
      warp.write(flag, warp.exchange.flags.data());
      warp.define(flag);
    });
  }
}

void meet(Decoder& d, Exchange::Combine combine, Slot value, bool is_wide, size_t mask_operand) {
  d.emit(Arrival{combine, value, is_wide, d.source(d.operand(mask_operand))});
  collect(d);
}

/// All lanes get one result. It is undefined if any value is, or for a mask if all are.
void give_all(Exchange& exchange, Mask lanes, uint32_t result, bool is_mask) {
  for_each_lane(lanes, [&](int lane) { exchange.results[lane] = result; });
  const Mask undefined = exchange.values_shadow.undefined & lanes;
  const bool is_undefined = is_mask ? undefined == lanes : undefined != 0;
  merge(exchange.results_shadow, lanes, is_undefined ? lanes : 0,
        exchange.values_shadow.taint | kDerived);
}

enum class Shuffle : uint8_t { up, down, butterfly, index };

// A lane that takes no part gives an undefined value. Reductions over part of a warp read such
// lanes, and then ignore them.
template <Shuffle>
void shuffle(Warp& warp, Exchange& exchange, Mask lanes) {
  Mask undefined = 0;
  Taint taint = exchange.values_shadow.taint;
  for_each_lane(lanes, [&](int lane) {
    const auto source = static_cast<int>(exchange.sources[lane]);
    exchange.results[lane] = exchange.values[source];
    if ((lanes >> source & 1) == 0) {
      exchange.results[lane] = ~0U;
      taint = kDerived | warp.executor.origins.at(exchange.pcs[lane], Kind::wave_source, [&] {
        return LaneCheck::absent_source(warp.wave(), lane, source);
      });
    }
    undefined |= ((exchange.values_shadow.undefined | ~lanes) >> source & 1) << lane;
  });
  merge(exchange.results_shadow, lanes, undefined, taint);
}

template <Shuffle kMode>
void choose_sources(const uint32_t* __restrict operands, const uint32_t* __restrict limits,
                    uint32_t* __restrict sources, uint32_t* __restrict flags) {
  for (int lane = 0; lane < kLanes; ++lane) {
    const int operand = static_cast<int>(operands[lane] & 31);
    const int clamp = static_cast<int>(limits[lane] & 31);
    const int segment = static_cast<int>(limits[lane] >> 8 & 31);
    const int limit = (lane & segment) | (clamp & ~segment);
    const int source = kMode == Shuffle::up          ? lane - operand
                       : kMode == Shuffle::down      ? lane + operand
                       : kMode == Shuffle::butterfly ? lane ^ operand
                                                     : (lane & segment) | (operand & ~segment);
    const bool is_in_range = kMode == Shuffle::up ? source >= limit : source <= limit;
    sources[lane] = is_in_range ? source : lane;
    flags[lane] = is_in_range ? 1 : 0;
  }
}

template <Shuffle kMode>
struct ShuffleStep {
  Slot operands;
  Slot limits;
  Arrival arrival;

  /// A whole warp that names all its lanes, and has nothing undefined, need not wait for any.
  static bool shuffle_at_once(const ShuffleStep* step, Warp* warp) {
    const uint32_t* masks = warp->lanes(step->arrival.masks);
    Mask named = warp->active;
    for (int lane = 0; lane < kLanes; ++lane) named &= masks[lane];
    for (const Slot slot : {step->arrival.value, step->arrival.masks})
      named &= ~(warp->shadows[slot].undefined | warp->shadows[slot].ticket);
    if (named != kWholeWarp) return false;
    Exchange& exchange = warp->exchange;
    choose_sources<kMode>(warp->lanes(step->operands), warp->lanes(step->limits),
                          exchange.sources.data(), exchange.flags.data());
    const uint32_t* values = warp->lanes(step->arrival.value);
#pragma GCC unroll 8
    for (int lane = 0; lane < kLanes; ++lane)
      exchange.results[lane] = values[exchange.sources[lane]];
    exchange.results_shadow.undefined = 0;
    return true;
  }

  void operator()(Warp& warp) const {
    warp.require_defined(operands, "chooses a lane");
    if (in_wide_vectors<shuffle_at_once>(this, &warp)) return;
    std::array<uint32_t, kLanes> sources;  // NOLINT(*-member-init): filled below
    std::array<uint32_t, kLanes> flags;    // NOLINT(*-member-init)
    choose_sources<kMode>(warp.lanes(operands), warp.lanes(limits), sources.data(), flags.data());
    for_each_lane(warp.active, [&](int lane) {
      warp.exchange.sources[lane] = sources[lane];
      warp.exchange.flags[lane] = flags[lane];
    });
    arrival(warp);
  }
};

template <Shuffle kMode>
void emit_shuffle(Decoder& d) {
  d.emit(
      ShuffleStep<kMode>{d.source(d.operand(2)),
                         d.source(d.operand(3)),
                         {shuffle<kMode>, d.source(d.operand(1)), false, d.source(d.operand(4))}});
  collect(d);
}

bool define_shfl(Decoder& d) {
  const int mode = d.take_one_of({"up", "down", "bfly", "idx"});
  if (mode < 0 || !d.take("sync") || !d.take("b32")) return false;
  std::array{emit_shuffle<Shuffle::up>, emit_shuffle<Shuffle::down>,
             emit_shuffle<Shuffle::butterfly>, emit_shuffle<Shuffle::index>}[mode](d);
  return true;
}

enum class Vote : uint8_t { all, any, uniform, ballot };

template <Vote kMode>
void vote(Warp& /*warp*/, Exchange& exchange, Mask lanes) {
  Mask ayes = 0;
  for_each_lane(lanes, [&](int lane) { ayes |= (exchange.values[lane] & 1) << lane; });
  const bool holds = (kMode != Vote::any && ayes == lanes) || (kMode == Vote::any && ayes != 0) ||
                     (kMode == Vote::uniform && ayes == 0);
  give_all(exchange, lanes, kMode == Vote::ballot ? ayes : uint32_t{holds}, kMode == Vote::ballot);
}

bool define_vote(Decoder& d) {
  const int mode = d.take_one_of({"all", "any", "uni", "ballot"});
  if (mode < 0 || !d.take("sync")) return false;
  d.take_type();
  meet(d,
       std::array{vote<Vote::all>, vote<Vote::any>, vote<Vote::uniform>, vote<Vote::ballot>}[mode],
       d.source(d.operand(1)), false, 2);
  return true;
}

template <bool kAll>
void match(Warp& /*warp*/, Exchange& exchange, Mask lanes) {
  give_all(exchange, lanes, 0, true);
  for_each_lane(lanes, [&](int lane) {
    Mask same = 0;
    for_each_lane(lanes, [&](int other) {
      same |= Mask{exchange.values[other] == exchange.values[lane]} << other;
    });
    exchange.results[lane] = kAll && same != lanes ? 0 : same;
    exchange.flags[lane] = same == lanes ? 1 : 0;
  });
}

bool define_match(Decoder& d) {
  const int mode = d.take_one_of({"any", "all"});
  if (mode < 0 || !d.take("sync")) return false;
  const bool is_wide = d.take_type() == Type::b64;
  meet(d, mode == 0 ? match<false> : match<true>, d.source(d.operand(1), is_wide), is_wide, 2);
  return true;
}

template <class T, class Fold>
void reduce(Warp& /*warp*/, Exchange& exchange, Mask lanes) {
  auto result = static_cast<T>(exchange.values[std::countr_zero(lanes)]);
  for_each_lane(lanes & (lanes - 1),
                [&](int lane) { result = Fold()(result, static_cast<T>(exchange.values[lane])); });
  give_all(exchange, lanes, result, false);
}

template <class Less>
struct First {
  template <class T>
  T operator()(T a, T b) const {
    return std::min(a, b, Less());
  }
};

bool define_redux(Decoder& d) {
  using Min = First<std::less<>>;
  using Max = First<std::greater<>>;
  constexpr std::array kUnsigned = {
      reduce<uint32_t, Min>,           reduce<uint32_t, Max>,
      reduce<uint32_t, std::plus<>>,   reduce<uint32_t, std::bit_and<>>,
      reduce<uint32_t, std::bit_or<>>, reduce<uint32_t, std::bit_xor<>>};
  constexpr std::array kSigned = {reduce<int32_t, Min>, reduce<int32_t, Max>};
  const int op = d.take_one_of({"min", "max", "add", "and", "or", "xor"});
  const Type type = d.take_type();
  if (op < 0 || !d.take("sync") || !is_integer(type)) return false;
  meet(d, is_signed(type) && op < 2 ? kSigned[op] : kUnsigned[op], d.source(d.operand(1)), false,
       2);
  return true;
}

void elect(Warp& /*warp*/, Exchange& exchange, Mask lanes) {
  const int leader = std::countr_zero(lanes);
  give_all(exchange, lanes, leader, false);
  for_each_lane(lanes, [&](int lane) { exchange.flags[lane] = lane == leader ? 1 : 0; });
}

bool define_elect(Decoder& d) {
  d.require_target(90);
  meet(d, elect, d.constant(0, false), false, 1);
  return d.take("sync");
}

bool define_activemask(Decoder& d) {
  d.emit([result = d.destination(d.operand(0))](Warp& warp) { warp.fill(result, warp.active); });
  return d.take("b32");
}

const InstructionFamily kFamily = {
    {"shfl", define_shfl},   {"vote", define_vote},   {"match", define_match},
    {"redux", define_redux}, {"elect", define_elect}, {"activemask", define_activemask},
};

}  // namespace
}  // namespace kcts::emu::ptx
