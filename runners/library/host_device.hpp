#pragma once

#include "device/backends/device.hpp"

namespace kcts {

/// Holds tensors, and runs no kernel. `cpu` would not do under `kcts exec`, where it would take the
/// emulator from the program.
class HostDevice : public Device {
 public:
  explicit HostDevice(Architecture architecture) { arch = std::move(architecture); }

  void begin_case(uint64_t /*seed*/, Scale /*scale*/) override {}
  [[nodiscard]] size_t free_bytes() const override { return size_t{1} << 34; }
  std::unique_ptr<Memory> allocate(const MemoryPlan& plan) override {
    return std::make_unique<Bytes>(plan);
  }
  Module load(const Code& /*code*/) override { throw Unsupported(kNoKernels); }
  Kernel find_kernel(Module /*module*/, const char* /*name*/) override {
    throw Unsupported(kNoKernels);
  }
  bool launch(const Launch& /*launch*/) override { throw Unsupported(kNoKernels); }
  std::optional<std::string> try_launch(const Launch& /*launch*/, bool /*opt_in*/) override {
    return kNoKernels;
  }
  std::vector<Finding> finish() override { return {}; }
  [[nodiscard]] bool ran_to_end() const override { return true; }

 private:
  static constexpr const char* kNoKernels = "this device runs no kernels";

  class Bytes : public Memory {
   public:
    explicit Bytes(const MemoryPlan& plan)
        : lines_(plan.bytes / sizeof(Line) + 1), size_(plan.bytes) {
      plan.filler(0, {lines_.front().bytes.data(), size_});
    }

    [[nodiscard]] std::byte* address() const override { return lines_.front().bytes.data(); }
    std::span<const std::byte> read(ByteRange range) override {
      return {address() + range.first, address() + range.end};
    }
    [[nodiscard]] std::vector<ByteRange> judgeable() const override { return {{0, size_}}; }

   private:
    struct alignas(256) Line {
      std::array<std::byte, 256> bytes;
    };

    mutable std::vector<Line> lines_;
    size_t size_;
  };
};

}  // namespace kcts
