// Atomics on LDS and global memory.
#include <cstring>

#include "emulator/amdgpu/instructions/memory_operands.hpp"
#include "emulator/amdgpu/instructions/updates.hpp"

namespace kcts::emu::amdgpu {
namespace {

using Op = Atomic::Op;

uint64_t value_in(const Wavefront& wave, Slot first, int words, int lane) {
  return wave.row(first)[lane] | (words == 2 ? uint64_t{wave.row(first + 1)[lane]} << 32 : 0);
}

Taint taint_in(const Wavefront& wave, Slot first, int words, int lane) {
  return std::max(wave.taint_of(first, lane), wave.taint_of(first + words - 1, lane));
}

struct AtomicStep {
  void operator()(Wavefront& wave) const {
    const int words = update.bytes / 4;
    for (int word = 0; word < words; ++word) {
      wave.require_landed(values[0] + word);
      wave.require_landed(values[1] + word);
      if (update.op == Op::cas)
        wave.require_defined(values[1] + word, "decides a compare-and-swap");
    }
    Parts parts;
    address.resolve(wave, parts, true);
    for (size_t part = 0; part < parts.count; ++part) {
      const Places& places = parts.places[part];
      news ? run_plainly(wave, places, values[part], olds + part * words, *news)
           : run(wave, places, values[part], olds + part * words);
    }
    if (landing.count != 0) give_results(wave);
    address.issue(wave, parts, landing);
  }

  /// Lanes that are out of a buffer's range get 0.
  void run(Wavefront& wave, const Places& places, Slot value_rows, Slot old_rows) const {
    const int words = update.bytes / 4;
    std::fill_n(wave.row(old_rows), words * kMostLanes, 0);
    const std::array flushes = {update.flushes(wave.mode, false, false),
                                update.flushes(wave.mode, true, address.segment == Segment::flat)};
    LoadedShadow shadow;
    const auto apply = [&](int lane, Reached target) {
      uint64_t old = 0;
      std::memcpy(&old, target.bytes, update.bytes);
      const Taint old_taint = wave.memory->taint_at(places, lane, target, update.bytes);
      const uint64_t value = value_in(wave, value_rows, words, lane);
      const uint64_t second = value_in(wave, values[1], words, lane);
      const Update::Flushes flush = flushes[places.in_lds >> lane & 1];
      Taint taint = taint_in(wave, value_rows, words, lane);
      if (update.op == Op::cas) {
        if (!update.swaps(old, second, flush)) taint = old_taint;
      } else if (update.op != Op::exchange && (taint | old_taint) != 0) {
        taint = std::max(taint, old_taint) | kDerived;
      }
      const uint64_t result = update.result(old, value, second, flush);
      wave.memory->accessor(lane).put(target, &result, update.bytes, taint);
      for (int word = 0; word < words; ++word) wave.row(old_rows + word)[lane] = old >> 32 * word;
      shadow.note(lane, old_taint);
    };
    wave.memory->update(traffic, places, update.bytes, std::ref(apply));
    for (int word = 0; word < words; ++word)
      wave.shadows[old_rows + word] = {shadow.undefined, 0, shadow.taint};
  }

  /// A mutant: all lanes load, and then all store.
  void run_plainly(Wavefront& wave, Places places, Slot value_rows, Slot old_rows,
                   Slot new_rows) const {
    const int words = update.bytes / 4;
    wave.memory->load({AccessKind::read}, places, update.bytes, old_rows);
    Mask changed = 0;
    for_each_lane(places.lanes(), [&](int lane) {
      const uint64_t old = value_in(wave, old_rows, words, lane);
      const uint64_t second = value_in(wave, values[1], words, lane);
      const auto flush = update.flushes(wave.mode, (places.in_lds >> lane & 1) != 0,
                                        address.segment == Segment::flat);
      const uint64_t result =
          update.result(old, value_in(wave, value_rows, words, lane), second, flush);
      for (int word = 0; word < words; ++word)
        wave.row(new_rows + word)[lane] = result >> 32 * word;
      changed |= Mask{update.op != Op::cas || update.swaps(old, second, flush)} << lane;
    });
    std::fill_n(&wave.shadows[new_rows], words, Shadow());
    for (Mask* lanes : {&places.in_global, &places.in_lds, &places.in_private}) *lanes &= changed;
    wave.memory->store({AccessKind::write}, places, update.bytes, new_rows);
  }

  void give_results(Wavefront& wave) const {
    for (int word = 0; word < landing.count; ++word) {
      const Slot to = landing.first + word;
      if (address.is_scalar()) {
        wave.scalars[to] = {wave.row(olds + word)[wave.first_lane()], 0, wave.scalars[to].pending};
        continue;
      }
      wave.write(to, wave.row(olds + word));
      wave.define(to, wave.shadows[olds + word].undefined, wave.shadows[olds + word].taint);
    }
  }

  Address address;
  Traffic traffic;
  Update update;
  /// The second is a compare-and-swap's expected value, or what goes to LDS's second address.
  std::array<Slot, 2> values;
  Slot olds;
  Landing landing;
  std::optional<Slot> news;  // only in a mutant
};

bool returns_in_place(const Decoder& d) {
  for (const Modifier& modifier : d.statement.modifiers) {
    if (modifier.name == "glc" || modifier.name == "sc0" || modifier.text.ends_with("_RETURN"))
      return true;
  }
  return false;
}

void define_atomic(Decoder& d) {
  Mnemonic name(d.opcode());
  const Segment segment = name.take_segment();
  const bool is_lds = segment == Segment::lds;
  const bool returns = name.take("atomic") ? returns_in_place(d) : name.take("rtn");
  const std::optional<Update> update = Update::take(name, d.family);
  if (!update) Decoder::not_modelled();
  // A buffer's or a scalar's result replaces its data, which come first.
  const bool is_in_place = segment == Segment::buffer || segment <= Segment::scalar_buffer;
  const size_t vector = is_in_place || returns ? 1 : 0;
  const Address address(d, name, segment, vector, update->bytes);
  if (!name.is_used_up()) Decoder::not_modelled();

  const int words = update->bytes / 4;
  const bool has_two = update->has_second() || address.addresses == 2;
  const Operand& data = d.operand(is_in_place ? 0 : vector + 1);
  const Slot first = data_rows(d, data, has_two && !is_lds ? 2 * words : words);
  std::array values = {first, first};
  if (has_two) values[1] = is_lds ? Decoder::rows(d.operand(vector + 2), words) : first + words;
  if (is_lds && update->op == Op::cas && !is_rdna(d.family)) std::swap(values[0], values[1]);

  const int result_words = words * static_cast<int>(address.addresses);
  Landing landing;
  if (returns && address.is_scalar() && data.first + data.count > kM0) Decoder::not_modelled();
  if (returns) {
    landing = {is_in_place ? data.first : Decoder::rows(d.operand(0), result_words), result_words};
  }
  const AccessKind kind = update->op == Op::cas ? AccessKind::compare_and_swap : AccessKind::atomic;
  d.emit(AtomicStep{
      address, Traffic::take(d, kind, returns), *update, values, d.temporary(result_words), landing,
      d.statement.flaw == Flaw::plain_atomic ? std::optional(d.temporary(words)) : std::nullopt});
}

/// Adds the number of active lanes to a counter, or takes it away. All get the old count.
void define_append(Decoder& d) {
  const bool adds = d.opcode() == "ds_append";
  d.emit([adds, offset = d.take_number("offset"), to = Decoder::rows(d.operand(0)),
          traffic = Traffic::take(d, AccessKind::atomic, true)](Wavefront& wave) {
    const uint32_t m0 = wave.read({kM0}).bits;
    if (m0 != 0 && m0 != ~0U)
      wave.not_modelled("a counter's address in M0, which LLVM adds and AMD's manuals do not");
    Places places;
    place_in_lds(places, wave.active & -wave.active, offset, 0);
    wave.memory->update(traffic, places, 4, [&](int lane, Reached target) {
      uint32_t old = 0;
      std::memcpy(&old, target.bytes, sizeof old);
      const uint32_t count = std::popcount(wave.active);
      const uint32_t result = adds ? old + count : old - count;
      const Taint taint = wave.memory->taint_at(places, lane, target, sizeof old);
      wave.memory->accessor(lane).put(target, &result, sizeof result,
                                      taint == 0 ? 0 : taint | kDerived);
      for_each_lane(wave.active, [&](int each) { wave.row(to)[each] = old; });
      wave.define(to, taint == 0 ? 0 : wave.active, taint);
    });
    wave.waits.issue(Queue::lds, {to, 1});
  });
}

void define_nop(Decoder& d) {
  d.emit([](Wavefront& wave) { wave.waits.issue(Queue::lds); });
}

const InstructionFamily kFamily = {
    {"s_atomic_* s_buffer_atomic_* ds_* global_atomic_* flat_atomic_* buffer_atomic_*",
     define_atomic},
    {"ds_append ds_consume", define_append},
    {"ds_nop", define_nop},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
