#pragma once

namespace kcts::emu::amdgpu {

class Wavefront;

class MemoryModel {
 public:
  explicit MemoryModel(Wavefront& /*wave*/) {}
  void begin() {}
  void on_wait() {}
};

}  // namespace kcts::emu::amdgpu
