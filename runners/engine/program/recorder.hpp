#pragma once

#include "device/backends/device.hpp"

namespace kcts::program {

/// A device that runs nothing, and notes what it is asked for. A launcher never reads a device's
/// memory, so it asks for the same as on a real one, and no kernel can crash or hang it.
class Recorder : public Device {
 public:
  struct Launched {
    std::string kernel;
    std::array<uint32_t, 3> grid;
    std::array<uint32_t, 3> block;
    size_t shared_bytes;
    std::vector<std::vector<std::byte>> arguments;
  };

  /// Where a pointer points.
  struct Place {
    const MemoryPlan* memory;
    int64_t offset;  // in bytes, from the first usable one
  };

  /// A `twin` gives other addresses, so that two recordings of a call show which words hold one.
  Recorder(const Device& real, bool is_twin);

  /// Nothing unless the word is an address. One recording could not tell: a struct's padding may
  /// hold half of an old address, which makes the fields beside it look like the other half.
  [[nodiscard]] std::optional<Place> place_of(uint64_t word, uint64_t in_twin) const;

  void begin_case(uint64_t /*seed*/, Scale /*scale*/) override {}
  [[nodiscard]] size_t free_bytes() const override { return kMostBytes; }
  std::unique_ptr<Memory> allocate(const MemoryPlan& plan) override;
  Module load(const Code& /*code*/) override { return {}; }
  Kernel find_kernel(Module /*module*/, const char* kernel) override { return {kernel, nullptr}; }
  bool launch(const Launch& launch) override;
  std::optional<std::string> try_launch(const Launch& /*launch*/, bool /*opt_in*/) override {
    return "nothing runs here";
  }
  std::vector<Finding> finish() override { return {}; }
  [[nodiscard]] bool ran_to_end() const override { return true; }

  std::vector<MemoryPlan> allocations;
  std::vector<Launched> launches;

 private:
  static constexpr size_t kMostBytes = size_t{1} << 30;

  bool is_twin_;
};

}  // namespace kcts::program
