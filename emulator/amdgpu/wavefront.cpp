#include "emulator/amdgpu/wavefront.hpp"

#include <cstring>
#include <utility>

#include "emulator/amdgpu/lane_masks.hpp"
#include "emulator/amdgpu/memory_model.hpp"
#include "emulator/amdgpu/wave_memory.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr size_t kRowsBytes = kSlots * sizeof(Row);

/// Few kernels use all the rows, and calloc does not touch them.
Row* aligned_rows(void* storage) {
  if (storage == nullptr) throw std::bad_alloc();
  size_t bytes = kRowsBytes + alignof(Row);
  return static_cast<Row*>(std::align(alignof(Row), kRowsBytes, storage, bytes));
}

}  // namespace

Wavefront::Wavefront(Program& code, const Start& start, WaveExecutor& wave_executor,
                     ResidentBlock& resident, int wave)
    : family(code.family),
      lanes(code.lanes),
      all_lanes(~Mask{0} >> (kMostLanes - lanes)),
      number(wave),
      program(code),
      executor(wave_executor),
      machine(wave_executor.machine),
      block(resident),
      waits(*this),
      memory(std::make_unique<WaveMemory>(*this)),
      model(std::make_unique<MemoryModel>(*this)),
      start_(start),
      storage_(std::calloc(kRowsBytes + alignof(Row), 1), std::free),
      rows_(aligned_rows(storage_.get())) {}

Wavefront::~Wavefront() = default;

void Wavefront::begin() {
  waits.clear();
  // Compilers compute with masks that are partly unset, so these hold junk but count as defined.
  scalars.fill({~0U});
  scalars[kScc].bits = 0;
  polls = {};
  start_.set_up(*this);
  resume_ = next;
  memory->begin();
  model->begin();
}

void Wavefront::allot(int vectors, int accumulators) {
  for (const auto& [first, wanted] : {std::pair(0, vectors), {kFirstAccumulator, accumulators}}) {
    const int count = std::clamp(wanted, 0, kFirstAccumulator);
    std::memset(row(first), static_cast<int>(kPoison), count * sizeof(Row));
    std::fill_n(&shadows[first], count, Shadow{all_lanes, 0, kUnwrittenRegister});
  }
}

void Wavefront::run() {
  next = resume_;
  while (const Step* step = next) {
    next = step + 1;
    pc = step->pc;
    step->run(*this, step->data.get());
  }
}

void Wavefront::write(Slot slot, const uint32_t* values, Mask which) const {
  blend_lanes(row(slot), values, which);
}

void Wavefront::move(Slot to, Source from) {
  require_landed(from.slot);
  require_landed(to, Halves::both, "overwritten");
  write(to, lanes_of(from));
  define(to, shadows[from.slot].undefined & active, shadows[from.slot].taint);
}

void Wavefront::take_exec() {
  active = exec();
  ScalarRegister& low = scalars[kExec];
  ScalarRegister& high = scalars[kExec + 1];
  if ((low.undefined | high.undefined) == 0) return;
  const Mask undefined = (Mask{high.undefined} << 32 | low.undefined) & wave().present;
  if (undefined != 0) {
    report_undefined(low.undefined != 0 ? low.taint : high.taint, "decides a branch",
                     std::countr_zero(undefined));
  }
  low.undefined = high.undefined = 0;
}

const Step* Wavefront::step_at(const std::byte* address) {
  const Step* step = program.step_at(address);
  if (step == nullptr)
    fail(Kind::out_of_bounds, "a jump to an address that holds no code", first_lane());
  return step;
}

void Wavefront::yield() {
  if (next != nullptr) resume_ = std::exchange(next, nullptr);
}

void Wavefront::exit() {
  waits.wait_for_all();
  next = nullptr;
  wave().runnable = 0;
  block.barriers.note_exit(executor, number);
}

std::string Wavefront::place(int lane) const {
  return machine.place(pc, machine.block.index, thread(lane));
}

void Wavefront::report(Kind kind, const std::string& what, int lane) const {
  if (!machine.findings.has(kind)) machine.findings.add(kind, what, place(lane));
}

void Wavefront::report_undefined(Taint taint, const char* use, int lane) {
  machine.thread = thread(lane);
  executor.origins.report(machine, taint, use, pc);
}

void Wavefront::fail(Kind kind, const std::string& what, int lane) const {
  machine.fail(kind, what, place(lane));
  machine.abandon_block();
}

void Wavefront::not_modelled(const std::string& what) const {
  machine.not_modelled(what, place(first_lane()));
  machine.abandon_block();
}

}  // namespace kcts::emu::amdgpu
