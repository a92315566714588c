// The registers that a launch's waves start with.
#pragma once

#include "emulator/amdgpu/object/descriptor.hpp"
#include "emulator/amdgpu/object/dispatch.hpp"
#include "emulator/amdgpu/wavefront.hpp"

namespace kcts::emu::amdgpu {

class WaveStart final : public Start {
 public:
  WaveStart(const Descriptor& descriptor, const std::byte* entry)
      : descriptor_(descriptor), entry_(entry) {}

  /// Works out what all of a launch's waves have in common. Its arguments must be complete.
  void prepare(const Dispatch& dispatch, Bytes arguments, uint64_t launch_number);
  void set_up(Wavefront& wave) const override;

 private:
  void set_block_scalars(Wavefront& wave) const;

  Descriptor descriptor_;
  const std::byte* entry_;
  uint32_t private_bytes_ = 0;
  std::vector<uint32_t> user_scalars_;
  std::vector<uint32_t> thread_indices_;  // v0 of each thread
};

}  // namespace kcts::emu::amdgpu
