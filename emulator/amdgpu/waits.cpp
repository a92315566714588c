#include "emulator/amdgpu/waits.hpp"

#include <fmt/core.h>

#include "emulator/amdgpu/wave_memory.hpp"
#include "emulator/amdgpu/wavefront.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr uint32_t kMostLdsOnCdna = 15;
constexpr uint32_t kFromMemory = 0x00010001;
constexpr uint32_t kFromLds = 0x01000100;

uint32_t count_of(Queue queue, Halves halves) {
  return (queue == Queue::lds ? kFromLds : kFromMemory) & static_cast<uint32_t>(halves);
}

std::string register_name(Slot slot, bool is_scalar) {
  if (is_scalar) return slot == kVcc || slot == kVcc + 1 ? "vcc" : fmt::format("s{}", slot);
  return fmt::format("{}{}", slot < kFirstAccumulator ? 'v' : 'a', slot % kFirstAccumulator);
}

}  // namespace

Waits::Waits(Wavefront& wave) : wave_(wave), rings_() {
  if (!is_rdna(wave.family)) rings_[static_cast<int>(Queue::lds)].limit = kMostLdsOnCdna;
}

void Waits::issue(Queue queue, Landing landing) {
  if (queue == Queue::stores && !is_rdna(wave_.family)) {
    queue = Queue::loads;
    after_last_store_ = ring_of(queue).oldest + ring_of(queue).size + 1;
  }
  Ring& ring = rings_[static_cast<int>(queue)];
  if (ring.size == ring.limit) retire(queue);
  const Queue other = queue == Queue::lds ? Queue::loads : Queue::lds;
  for (Slot slot = landing.first; slot < landing.first + landing.count; ++slot) {
    if (queue == Queue::scalar) {
      if (wave_.scalars[slot].pending != 0) report(slot, true, "loaded again");
      ++wave_.scalars[slot].pending;
      continue;
    }
    uint32_t& pending = wave_.shadows[slot].pending;
    // A flat load is in both queues.
    if ((pending & count_of(other, landing.halves) * 0xFF) != 0 &&
        loader_of(slot, false) != wave_.pc)
      report(slot, false, "loaded again");
    pending += count_of(queue, landing.halves);
  }
  ring[ring.size++] = {landing, wave_.pc, false};
}

void Waits::add_transfer() {
  Ring& ring = rings_[static_cast<int>(Queue::loads)];
  ring[ring.size - 1].has_transfer = true;
}

void Waits::retire(Queue queue) {
  Ring& ring = rings_[static_cast<int>(queue)];
  const auto& [landing, pc, has_transfer] = ring[0];
  for (Slot slot = landing.first; slot < landing.first + landing.count; ++slot) {
    if (queue == Queue::scalar) {
      --wave_.scalars[slot].pending;
    } else {
      wave_.shadows[slot].pending -= count_of(queue, landing.halves);
    }
  }
  ++ring.oldest;
  --ring.size;
  if (has_transfer) wave_.memory->land_transfer();
}

void Waits::wait(Queue queue, int most) {
  if (queue == Queue::scalar && most != 0) return;  // any of them may be the one that is left
  while (outstanding(queue) > most) retire(queue);
}

bool Waits::has_unfinished_stores() const {
  const Ring& loads = ring_of(Queue::loads);
  return is_rdna(wave_.family) ? outstanding(Queue::stores) != 0
                               : after_last_store_ - loads.oldest - 1 < loads.size;
}

void Waits::wait_for_all() {
  for (const Queue queue : {Queue::loads, Queue::stores, Queue::lds, Queue::scalar}) wait(queue, 0);
}

void Waits::clear() {
  // Shared memory has forgotten its transfers.
  for (Ring& ring : rings_) {
    for (uint32_t age = 0; age < ring.size; ++age) ring[age].has_transfer = false;
  }
  wait_for_all();
}

const void* Waits::loader_of(Slot slot, bool is_scalar) const {
  for (const Queue queue : {Queue::scalar, Queue::loads, Queue::lds}) {
    if ((queue == Queue::scalar) != is_scalar) continue;
    const Ring& ring = ring_of(queue);
    for (uint32_t age = ring.size; age-- > 0;) {
      const Landing& landing = ring[age].landing;
      if (slot - landing.first < static_cast<Slot>(landing.count)) return ring[age].pc;
    }
  }
  return wave_.pc;
}

void Waits::report(Slot slot, bool is_scalar, const char* verb) const {
  Findings& findings = wave_.machine.findings;
  if (findings.has(Kind::missing_wait)) return;
  findings.add(Kind::missing_wait,
               fmt::format("{} is {} before the s_waitcnt for its load",
                           register_name(slot, is_scalar), verb),
               fmt::format("{}\nthe load is at {}", wave_.place(wave_.first_lane()),
                           wave_.executor.line_of(loader_of(slot, is_scalar))));
}

}  // namespace kcts::emu::amdgpu
