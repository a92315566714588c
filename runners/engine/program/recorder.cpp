#include "runners/engine/program/recorder.hpp"

#include <fmt/core.h>

namespace kcts::program {
namespace {

// Each allocation lies in the middle of a window of its own, so that an address names it.
constexpr uint64_t kFirstWindow = uint64_t{0x4B} << 40;
constexpr uint64_t kWindowBytes = uint64_t{1} << 32;
/// It changes every byte of an address but the lowest, which a real allocation keeps too.
constexpr uint64_t kTwinShift = 0x111111111100;

/// It has an address, and nothing behind that.
class AbsentMemory : public Memory {
 public:
  explicit AbsentMemory(uint64_t address) : address_(address) {}

  [[nodiscard]] std::byte* address() const override {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<std::byte*>(address_);
  }
  std::span<const std::byte> read(ByteRange /*range*/) override { return {}; }
  [[nodiscard]] std::vector<ByteRange> judgeable() const override { return {}; }

 private:
  uint64_t address_;
};

}  // namespace

Recorder::Recorder(const Device& real, bool is_twin) : is_twin_(is_twin) {
  arch = real.arch;
  dlpack_device = real.dlpack_device;
  without = real.without;
}

std::optional<Recorder::Place> Recorder::place_of(uint64_t word, uint64_t in_twin) const {
  const uint64_t window = (word - kFirstWindow) / kWindowBytes;
  if (in_twin - word != kTwinShift || window >= allocations.size()) return std::nullopt;
  const MemoryPlan& memory = allocations[window];
  return Place{&memory,
               static_cast<int64_t>(word % kWindowBytes - kWindowBytes / 2 - memory.usable.first)};
}

std::unique_ptr<Memory> Recorder::allocate(const MemoryPlan& plan) {
  if (plan.bytes > kMostBytes)
    throw Unsupported(fmt::format("{} has {} bytes, which is too many", plan.name, plan.bytes));
  const uint64_t window = kFirstWindow + allocations.size() * kWindowBytes;
  allocations.push_back(plan);
  return std::make_unique<AbsentMemory>(window + kWindowBytes / 2 + (is_twin_ ? kTwinShift : 0));
}

bool Recorder::launch(const Launch& launch) {
  launches.push_back({launch.kernel.name, launch.grid, launch.block, launch.shared_bytes, {}});
  for (const kcts_argument& argument : launch.arguments) {
    const auto* first = static_cast<const std::byte*>(argument.data);
    launches.back().arguments.emplace_back(first, first + argument.bytes);
  }
  return true;
}

}  // namespace kcts::program
