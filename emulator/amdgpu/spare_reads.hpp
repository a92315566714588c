// Where a Triton program has more threads than elements, spare waves load copies and store nothing
// that comes of them. So an update in place races with their reads, to no effect.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <unordered_set>

#include "emulator/amdgpu/program.hpp"

namespace kcts::emu::amdgpu {

using Instructions = std::unordered_set<const void*>;

/// Which stores and atomics depend on each load of a code object.
class Dependents {
 public:
  explicit Dependents(Listing& listing) : listing_(listing) {}

  /// Null if any may, as the load goes straight to LDS, or its value outlives a call or a return.
  const Instructions* of(const void* load);

 private:
  Listing& listing_;
  std::map<const void*, std::optional<Instructions>> found_;
};

/// The races of one wave's reads, which count once it has run a write that depends on them.
class SpareReads {
 public:
  explicit SpareReads(Dependents& dependents) : dependents_(dependents) {}

  void begin();
  void note_write(const void* pc);
  void weigh(const void* load, std::function<void()> report);

 private:
  Dependents& dependents_;
  Instructions written_;
  std::map<const Instructions*, std::function<void()>> doubts_;
};

}  // namespace kcts::emu::amdgpu
