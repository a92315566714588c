#include "emulator/amdgpu/object/wave_start.hpp"

#include "emulator/amdgpu/addresses.hpp"

namespace kcts::emu::amdgpu {
namespace {

// The rest of the private buffer's resource, as ROCm's runtime sets it: swizzled, with elements of
// 4 bytes, and with each of 64 lanes adding its number to the index.
constexpr uint64_t kSwizzled = uint64_t{1} << 63;
constexpr uint64_t kPrivateFormatAndSize = uint64_t{0x00EA4FAC} << 32 | 0xFFFFFFFF;

}  // namespace

void WaveStart::prepare(const Dispatch& dispatch, Bytes arguments, uint64_t launch_number) {
  using enum Descriptor::Wants;
  private_bytes_ = dispatch.private_bytes;
  user_scalars_.clear();
  const auto add_pair = [&](Descriptor::Wants what, uint64_t value) {
    if (descriptor_.wants(what))
      user_scalars_.insert(user_scalars_.end(), {uint32_t(value), uint32_t(value >> 32)});
  };
  add_pair(private_buffer, kPrivateBufferBase | kSwizzled);
  add_pair(private_buffer, kPrivateFormatAndSize);
  add_pair(dispatch_packet, dispatch.write_packet());
  add_pair(queue, queue_address());
  add_pair(argument_address, address_of(arguments.data()));
  add_pair(dispatch_number, launch_number);
  add_pair(flat_scratch, kPrivateBufferBase);
  if (descriptor_.wants(private_bytes)) user_scalars_.push_back(private_bytes_);
  for (uint32_t i = 0; i < descriptor_.preloaded_words(); ++i) {
    const size_t offset = sizeof(uint32_t) * (descriptor_.first_preloaded_word() + i);
    uint32_t& word = user_scalars_.emplace_back();
    if (offset < arguments.size())
      std::memcpy(&word, &arguments[offset], std::min(sizeof word, arguments.size() - offset));
  }
  user_scalars_.resize(std::min<size_t>(user_scalars_.size(), descriptor_.user_scalars()));

  // The axes that a kernel does not ask for are 0, so that it need not mask the others.
  const int axes = descriptor_.thread_index_axes();
  const Dim3 block = dispatch.launch.block;
  thread_indices_.clear();
  for (uint32_t z = 0; z < block.z; ++z) {
    for (uint32_t y = 0; y < block.y; ++y) {
      for (uint32_t x = 0; x < block.x; ++x)
        thread_indices_.push_back(x | (axes > 1 ? y << 10 : 0) | (axes > 2 ? z << 20 : 0));
    }
  }
}

void WaveStart::set_up(Wavefront& wave) const {
  const int registers = descriptor_.registers();
  const int vectors = is_rdna(wave.family) ? registers : descriptor_.vector_registers();
  wave.allot(vectors, registers - vectors);
  const Mask present = wave.wave().present;
  wave.write({kExec, true}, {present});
  std::copy_n(&thread_indices_[wave.thread(0)], std::popcount(present), wave.row(0));
  wave.define(0);

  for (size_t i = 0; i < user_scalars_.size(); ++i) wave.scalars[i].bits = user_scalars_[i];
  set_block_scalars(wave);
  constexpr uint32_t kClampAndIeee = 3 << 8;  // RDNA4 has other uses for their bits
  wave.mode.bits = descriptor_.mode() | (wave.family == Family::rdna4 ? kClampAndIeee : 0);
  wave.private_bytes = private_bytes_;
  wave.pc = entry_;
  wave.jump(entry_);
}

void WaveStart::set_block_scalars(Wavefront& wave) const {
  const auto [x, y, z] = unflatten(wave.machine.block.index, wave.machine.launch.grid);
  const auto number = static_cast<uint32_t>(wave.number);
  const auto waves = static_cast<uint32_t>(wave.machine.block.waves.size());
  const auto set = [&](int scalar, uint32_t bits) { wave.scalars[scalar].bits = bits; };
  int next = descriptor_.user_scalars();
  if (wave.family == Family::rdna4) {
    const bool has_y_and_z = descriptor_.wants_block_index(1) || descriptor_.wants_block_index(2);
    if (has_y_and_z) set(kTtmp + 7, y | (descriptor_.wants_block_index(2) ? z << 16 : 0));
    set(kTtmp + 8, number << 25 | (has_y_and_z ? 1 << 30 : 0));
    set(kTtmp + 9, x);
    if (descriptor_.wants_block_info()) set(next, waves);
    return;
  }
  const std::array<uint32_t, 3> index = {x, y, z};
  for (int axis = 0; axis < 3; ++axis) {
    if (descriptor_.wants_block_index(axis)) set(next++, index[axis]);
  }
  if (descriptor_.wants_block_info())
    set(next++, (number == 0 ? 1U << 31 : 0) | number << 20 | waves);
  if (wave.family == Family::cdna2) {
    if (descriptor_.wants_wave_offset()) set(next, 0);
  } else if (!is_rdna(wave.family)) {
    for (int axis = 0; axis < 3; ++axis) set(kTtmp + 8 + axis, index[axis]);
    set(kTtmp + 11, number);
  }
}

}  // namespace kcts::emu::amdgpu
