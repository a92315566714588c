#include "device/backends/gpu.hpp"

#include <fmt/core.h>

#include <utility>

#include "device/launch_limits.hpp"

namespace kcts {

class Gpu::GpuMemory : public Memory {
 public:
  GpuMemory(Gpu& gpu, std::byte* address, size_t bytes)
      : gpu_(gpu), address_(address), bytes_(bytes) {}
  ~GpuMemory() override { gpu_.release(address_); }
  GpuMemory(const GpuMemory&) = delete;
  GpuMemory& operator=(const GpuMemory&) = delete;

  [[nodiscard]] std::byte* address() const override { return address_; }
  [[nodiscard]] std::vector<ByteRange> judgeable() const override { return {{0, bytes_}}; }

  std::span<const std::byte> read(ByteRange range) override {
    gpu_.download(address_ + range.first, range.end - range.first);
    return {gpu_.staging(), range.end - range.first};
  }

 private:
  Gpu& gpu_;
  std::byte* address_;
  size_t bytes_;
};

std::unique_ptr<Memory> Gpu::allocate(const MemoryPlan& plan) {
  std::byte* address = allocate_bytes(std::max<size_t>(plan.bytes, 1));
  if (address == nullptr) {
    throw Unsupported(fmt::format("needs {} more bytes of device memory for {}; {} are free",
                                  plan.bytes, plan.name, free_bytes()));
  }
  auto memory = std::make_unique<GpuMemory>(*this, address, plan.bytes);
  for (size_t offset = 0; offset < plan.bytes; offset += Memory::kPieceBytes) {
    const size_t bytes = std::min(Memory::kPieceBytes, plan.bytes - offset);
    plan.filler(offset, {staging(), bytes});
    upload(address + offset, bytes);
  }
  return memory;
}

bool Gpu::launch(const kcts_launch& launch) {
  // Checked here, because a runtime may wrap an oversized grid and run a smaller one.
  const auto sizes = [](const uint32_t* size) {
    return std::array<int64_t, 3>{size[0], size[1], size[2]};
  };
  if (auto excess = exceeded_launch_limit(arch, sizes(launch.grid), sizes(launch.block))) {
    excess->evidence += fmt::format("\nin {} at {}:{}", launch.name, launch.file, launch.line);
    report(*excess, false);
  }
  if (!failed_) start(launch);
  return !failed_;
}

std::vector<Finding> Gpu::finish() {
  if (usable_) synchronise();
  return std::exchange(findings_, {});
}

void Gpu::report(const Finding& finding, bool sticky) {
  findings_.push_back(finding);
  failed_ = true;
  usable_ &= !sticky;
}

const void* Gpu::image_for(const kcts_launch& launch, const std::string& arch_name) {
  for (const kcts_image* image = launch.images; image != nullptr && image->arch != nullptr;
       ++image) {
    if (image->arch == arch_name) return image->data;
  }
  throw Unsupported(fmt::format("the kernels were not built for {}{}", arch_name,
                                arch_name == "cuda" ? "" : "; add it to CMAKE_HIP_ARCHITECTURES"));
}

}  // namespace kcts
