// ld and st.
#include <cstring>
#include <utility>

#include "emulator/ptx/addresses.hpp"
#include "emulator/ptx/instructions/memory_operands.hpp"
#include "emulator/ptx/instructions/warp_places.hpp"
#include "emulator/ptx/routine_builder.hpp"

namespace kcts::emu::ptx {
namespace {

struct Move {
  Space space;
  Semantics semantics;
  Address address;
  Elements elements;
  bool is_in_waiting_loop;

  bool find_all(Warp& warp, AccessKind kind, WarpPlaces& found) const {
    return semantics.order == Order::plain && !semantics.may_be_widened &&
           found.find(warp, space, address, warp.active, elements.total_bytes(), kind);
  }

  [[nodiscard]] bool is_shared_at(uint64_t at) const {
    return window_of(space) == kSharedWindow || is_in_window(at, kSharedWindow);
  }

  [[nodiscard]] bool is_local_at(uint64_t at) const {
    return space == Space::local || space == Space::param || is_in_window(at, kLocalWindow);
  }

  /// PTX makes a volatile access a relaxed one. It is taken to acquire, as CUDA's guide has no
  /// fence on the reader's side. In shared memory it is mostly a bet on lockstep, and still races.
  [[nodiscard]] Semantics semantics_at(uint64_t at, bool is_read) const {
    if (semantics.order != Order::volatile_access) return semantics;
    if (is_shared_at(at) && !(is_read && is_in_waiting_loop)) return semantics;
    return {is_read ? Order::acquire : Order::relaxed, Scope::system, semantics.may_be_widened};
  }
};

template <class T>
[[gnu::always_inline]] inline void copy_to_lane(const Warp& warp, const Elements& elements,
                                                int lane, const std::byte* from) {
  for (size_t i = 0; i < elements.count; ++i) {
    T value;
    std::memcpy(&value, from + i * sizeof(T), sizeof(T));
    warp.lanes<T>(elements.slots[i])[lane] = to_lane(value);
  }
}

template <class T>
void load_together(Warp& warp, const Elements& elements, const WarpPlaces& from) {
  warp.executor.read(from.accesses);
  const Mask lanes = warp.active;
  LoadedTaints taints;
  for (size_t i = 0; i < elements.count; ++i) {
    LaneOf<T>* to = warp.lanes<T>(elements.slots[i]);
    for_each_lane(lanes, [&](int lane) {
      T value;
      std::memcpy(&value, from.places[lane] + i * sizeof(T), sizeof(T));
      to[lane] = to_lane(value);
    });
    Taint any = 0;
    for_each_lane(from.is_shared() ? lanes : 0,
                  [&](int lane) { any |= from.of(lane).taints[i * sizeof(T)]; });
    for_each_lane(any != 0 ? lanes : 0, [&](int lane) {
      taints.note(i, lane, warp.taint_at(from.of(lane), i * sizeof(T), sizeof(T), lane));
    });
  }
  taints.define(warp, elements);
}

/// Of defined values.
template <class T>
void store_together(Warp& warp, const Elements& elements, const WarpPlaces& to) {
  // Lanes are aligned alike, so where two overlap the later wins in every element.
  warp.executor.write(to.accesses, [&](uint64_t lanes) {
    for (size_t i = 0; i < elements.count; ++i) {
      const LaneOf<T>* from = warp.lanes<T>(elements.slots[i]);
      for_each_lane(lanes, [&](int lane) {
        const auto value = static_cast<T>(from[lane]);
        std::memcpy(to.places[lane] + i * sizeof(T), &value, sizeof(T));
      });
      for_each_lane(to.is_shared() ? lanes : 0, [&](int lane) {
        std::memset(to.of(lane).taints + i * sizeof(T), 0, sizeof(T));
      });
    }
  });
}

template <class T>
void run_load(Warp& warp, const Move& load) {
  const Elements& elements = load.elements;
  if (WarpPlaces from; load.find_all(warp, AccessKind::read, from))
    return load_together<T>(warp, elements, from);
  const bool is_plain = load.semantics.order == Order::plain;
  LoadedTaints taints;
  Poll poll{0, false, load.is_in_waiting_loop};
  for_each_lane(warp.active, [&](int lane) {
    const uint64_t at = load.address.in(warp, lane);
    const Reached from = warp.reach(load.space, lane, at, elements.total_bytes(), AccessKind::read,
                                    load.semantics_at(at, true));
    copy_to_lane<T>(warp, elements, lane, from.bytes);
    for (size_t i = 0; i < elements.count; ++i) {
      if (from.taints != nullptr && from.taints[i * sizeof(T)] != 0)
        taints.note(i, lane, warp.taint_at(from, i * sizeof(T), sizeof(T), lane));
      if (!is_plain) poll.seen = mix(poll.seen ^ at, elements.get(warp, i, lane));
    }
    poll.is_for_blocks |= from.taints == nullptr;
  });
  taints.define(warp, elements);
  if (!is_plain) warp.paths.note(poll);
}

template <class T>
void run_store(Warp& warp, const Move& store) {
  const Elements& elements = store.elements;
  Mask undefined = 0;
  for (size_t i = 0; i < elements.count; ++i) {
    // Compilers spill what wgmma is yet to write, and ptxas then adds the wait.
    if (warp.shadows[elements.slots[i]].ticket != 0 &&
        !store.is_local_at(store.address.in(warp, warp.first_lane()))) {
      warp.require_landed(elements.slots[i]);
    }
    undefined |= warp.shadows[elements.slots[i]].undefined;
  }
  if (WarpPlaces to; (undefined & warp.active) == 0 && store.find_all(warp, AccessKind::write, to))
    return store_together<T>(warp, elements, to);
  for_each_lane(warp.active, [&](int lane) {
    const uint64_t at = store.address.in(warp, lane);
    const Reached to = warp.reach(store.space, lane, at, elements.total_bytes(), AccessKind::write,
                                  store.semantics_at(at, false));
    for (size_t i = 0; i < elements.count; ++i) {
      const auto value = static_cast<T>(warp.lanes<T>(elements.slots[i])[lane]);
      if ((undefined >> lane & 1) != 0) {
        warp.put(to, i * sizeof(T), &value, sizeof(T), warp.taint_of(elements.slots[i], lane),
                 lane);
        continue;
      }
      std::memcpy(to.bytes + i * sizeof(T), &value, sizeof(T));
      if (to.taints != nullptr) std::memset(to.taints + i * sizeof(T), 0, sizeof(T));
    }
    warp.stored();
  });
}

template <class T>
void run_argument_load(Warp& warp, const Elements& elements, size_t offset) {
  for (size_t i = 0; i < elements.count; ++i) {
    T value;
    std::memcpy(&value, warp.executor.arguments.start() + offset + i * sizeof(T), sizeof(T));
    warp.fill(elements.slots[i], value);
  }
}

/// Calls `visit` with a value of the elements' type, as far as loads tell types apart.
template <class Visit>
auto with_type(const Elements& elements, Visit visit) {
  if (elements.bytes == 8) return visit(uint64_t{});
  if (elements.bytes == 4) return visit(uint32_t{});
  if (is_signed(elements.type)) return elements.bytes == 2 ? visit(int16_t{}) : visit(int8_t{});
  return elements.bytes == 2 ? visit(uint16_t{}) : visit(uint8_t{});
}

/// Most kernels begin with these, which can be checked once and for all.
bool define_argument_load(Decoder& d, const Elements& elements) {
  const Operand& address = d.operand(1);
  if (address.form != Operand::Form::address || d.space_of(address.parts[0]) != Space::param)
    return false;
  const Routine& routine = d.builder.routine;
  const uint32_t parameter = address.parts[0].index;
  const auto within = static_cast<size_t>(address.value);
  const size_t offset = routine.offsets[parameter] + within;
  if (within > kMostArgumentBytes ||
      within + elements.total_bytes() > routine.function->variables[parameter].bytes) {
    return false;
  }
  d.emit([offset, to = elements.written_to(d, 0), run = with_type(elements, []<class T>(T) {
                                                    return &run_argument_load<T>;
                                                  })](Warp& warp) { run(warp, to, offset); });
  return true;
}

/// Whether a compare-and-swap comes soon after this load.
bool may_begin_a_swap(const Decoder& d) {
  constexpr uint32_t kNear = 64;
  const auto& body = d.builder.routine.function->body;
  const auto next = std::ranges::upper_bound(body, d.statement.number, {}, &Statement::number);
  return std::any_of(
      next, next + std::min<ptrdiff_t>(kNear, body.end() - next), [](const Statement& each) {
        return each.opcode() == "atom" && each.mnemonic.find(".cas") != std::string_view::npos;
      });
}

/// The active lanes, less those that have the shared address of an earlier one.
Mask first_at_each_place(const Warp& warp, Address address) {
  std::array<uint32_t, kLanes> places;  // NOLINT(*-member-init): filled below
  for (int lane = 0; lane < kLanes; ++lane)
    places[lane] = (warp.active >> lane & 1) != 0 ? address.in(warp, lane) : ~lane;
  uint32_t matches = 0;  // counted first, as this loop is vectorised and most stores have none
  for (const uint32_t one : places) {
    for (const uint32_t other : places) matches += one == other ? 1 : 0;
  }
  Mask firsts = warp.active;
  for_each_lane(matches == kLanes ? 0 : warp.active, [&](int lane) {
    if (std::ranges::find(places, places[lane]) != &places[lane]) firsts ^= Mask{1} << lane;
  });
  return firsts;
}

bool define_move(Decoder& d) {
  const bool is_load = d.opcode() != "st";
  if (d.has("async") || d.has("bulk")) return false;
  const Space space = d.take_space();
  d.take("mmio");
  const Semantics semantics{take_order(d).value_or(Order::plain),
                            take_scope(d).value_or(Scope::system), is_load && may_begin_a_swap(d)};
  if (d.operand_count() != (take_cache_hints(d) ? 3 : 2)) d.malformed("it takes two operands");
  const Elements elements = Elements::take(d);
  if (is_load && space == Space::param && define_argument_load(d, elements)) return true;
  if (!is_load && space == Space::constant) d.malformed("constant memory cannot be written");

  const Move move{
      space, semantics, d.address(is_load ? 1 : 0),
      is_load ? elements.written_to(d, 0) : elements.read_from(d, 1),
      is_load && semantics.order != Order::plain && d.builder.is_in_waiting_loop(d.statement)};
  const auto run = with_type(elements, [&]<class T>(T) {
    return is_load ? &run_load<T> : &run_store<std::make_unsigned_t<T>>;
  });
  if (!is_load && space == Space::shared && d.builder.program.entry().function->is_like_tritons()) {
    // Triton has every lane store its copy of a sum, and copies may have been rounded differently.
    d.emit([move, run](Warp& warp) {
      const Mask all = std::exchange(warp.active, first_at_each_place(warp, move.address));
      run(warp, move);
      warp.active = all;
    });
    return true;
  }
  d.emit([move, run](Warp& warp) { run(warp, move); });
  return true;
}

/// These only steer caches.
bool define_hint(Decoder& d) {
  d.take_space();
  take_cache_hints(d);
  d.take_one_of({"L1", "L2", "tensormap"});
  return true;
}

bool define_createpolicy(Decoder& d) {
  d.take_one_of({"range", "fractional", "cvt"});
  define_hint(d);
  d.take_type();
  d.emit([policy = d.destination<uint64_t>(d.operand(0))](Warp& warp) {
    warp.fill(policy, uint64_t{0});
  });
  return true;
}

const InstructionFamily kFamily = {
    {"ld", define_move},
    {"ldu", define_move},
    {"st", define_move},
    {"prefetch", define_hint},
    {"prefetchu", define_hint},
    {"applypriority", define_hint},
    {"createpolicy", define_createpolicy},
};

}  // namespace
}  // namespace kcts::emu::ptx
