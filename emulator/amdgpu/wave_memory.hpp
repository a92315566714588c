#pragma once

namespace kcts::emu::amdgpu {

class Wavefront;

class WaveMemory {
 public:
  explicit WaveMemory(Wavefront& /*wave*/) {}
  void begin() {}
};

}  // namespace kcts::emu::amdgpu
