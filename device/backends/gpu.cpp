#include "device/backends/gpu.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "arch/launch_limits.hpp"
#include "device/backends/service.hpp"

#include "device/backends/images.hpp"

namespace kcts {
namespace {

/// Below this, a copy from the host is as quick as a launch.
constexpr size_t kLeastProgressionBytes = size_t{1} << 22;

std::vector<ByteRange> all_but(ByteRange part, size_t bytes) {
  return {{0, part.first}, {part.end, bytes}};
}

}  // namespace

class Gpu::GpuMemory : public Memory {
 public:
  GpuMemory(Gpu& gpu, std::byte* address, size_t bytes)
      : gpu_(gpu), address_(address), bytes_(bytes) {}
  ~GpuMemory() override { gpu_.release(address_); }
  GpuMemory(const GpuMemory&) = delete;
  GpuMemory& operator=(const GpuMemory&) = delete;

  [[nodiscard]] std::byte* address() const override { return address_; }
  [[nodiscard]] std::vector<ByteRange> judgeable() const override {
    if (constant && gpu_.holds_progression(address_, *constant))
      return all_but(constant->range, bytes_);
    return {{0, bytes_}};
  }

  std::span<const std::byte> read(ByteRange range) override {
    gpu_.download(address_ + range.first, range.end - range.first);
    return {gpu_.staging(), range.end - range.first};
  }

  std::optional<Progression> constant;  // should be there still when the call is over

 private:
  Gpu& gpu_;
  std::byte* address_;
  size_t bytes_;
};

template <class Args>
bool Gpu::serve(const char* kernel, const Args& args, uint32_t blocks, uint32_t threads) {
  try {
    const kcts_argument argument = {&args, sizeof args, alignof(Args)};
    start({find_kernel(load({service_images()}), kernel),
           {blocks, 1, 1},
           {threads, 1, 1},
           0,
           {&argument, 1},
           __FILE__,
           __LINE__});
    return true;
  } catch (const Unsupported&) {
    return false;
  }
}

bool Gpu::write_progression(std::byte* base, const Progression& progression, std::byte* matches) {
  const service::Words args{reinterpret_cast<uint32_t*>(base + progression.range.first),
                            (progression.range.end - progression.range.first) / sizeof(uint32_t),
                            progression.first, progression.step,
                            reinterpret_cast<unsigned long long*>(matches)};
  const bool served = serve("service_words_kernel", args, 1024, 256);
  synchronise();
  return served;
}

/// The kernel counts the words that are right, so one that fails to run vouches for nothing.
bool Gpu::holds_progression(std::byte* base, const Progression& progression) {
  uint64_t matches = 0;
  const auto counter = allocate(
      {"a counter", sizeof matches, {0, sizeof matches}, [](size_t, std::span<std::byte> to) {
         std::memset(to.data(), 0, to.size());
       }});
  write_progression(base, progression, counter->address());
  std::memcpy(&matches, counter->read({0, sizeof matches}).data(), sizeof matches);
  return matches * sizeof(uint32_t) == progression.range.end - progression.range.first;
}

std::unique_ptr<Memory> Gpu::allocate(const MemoryPlan& plan) {
  std::byte* address = allocate_bytes(std::max<size_t>(plan.bytes, 1));
  if (address == nullptr) {
    throw Unsupported(fmt::format("needs {} more bytes of device memory for {}; {} are free",
                                  plan.bytes, plan.name, free_bytes()));
  }
  auto memory = std::make_unique<GpuMemory>(*this, address, plan.bytes);
  std::vector<ByteRange> from_host = {{0, plan.bytes}};
  if (plan.progression && plan.bytes >= kLeastProgressionBytes &&
      write_progression(address, *plan.progression)) {
    from_host = all_but(plan.progression->range, plan.bytes);
    if (plan.read_only) memory->constant = plan.progression;
  }
  for (const ByteRange range : from_host) {
    for (size_t offset = range.first; offset < range.end; offset += Memory::kPieceBytes) {
      const size_t bytes = std::min(Memory::kPieceBytes, range.end - offset);
      plan.filler(offset, {staging(), bytes});
      upload(address + offset, bytes);
    }
  }
  return memory;
}

bool Gpu::admits(const Launch& launch) {
  // Checked here, because a runtime may wrap an oversized grid and run a smaller one.
  const auto sizes = [](const std::array<uint32_t, 3>& size) {
    return std::array<int64_t, 3>{size[0], size[1], size[2]};
  };
  if (auto excess = exceeded_launch_limit(arch, sizes(launch.grid), sizes(launch.block))) {
    excess->evidence +=
        fmt::format("\nin {} at {}:{}", launch.kernel.name, launch.file, launch.line);
    report(*excess, false);
  }
  return !failed_;
}

bool Gpu::launch(const Launch& launch) {
  if (admits(launch)) start(launch);
  return !failed_;
}

std::vector<Finding> Gpu::finish() {
  if (usable_) synchronise();
  return std::exchange(findings_, {});
}

void Gpu::start_clock(double head_start) {
  constexpr double kLongestHeadStart = 0.01;
  const double rounds = std::min(head_start, kLongestHeadStart) / service::kLeastRoundSeconds;
  if (failed_) return;
  serve("service_delay_kernel", service::Delay{nullptr, static_cast<uint32_t>(rounds)}, 1, 1);
  mark(0);
}

double Gpu::stop_clock() {
  if (failed_) return 0;
  mark(1);
  synchronise();
  return failed_ ? 0 : milliseconds_between_marks() / 1e3;
}

double Gpu::copy_speed() {
  const size_t half = std::min(size_t{1} << 30, free_bytes() / 4) / 256 * 256;
  // Not zeros, which take less power to move.
  const auto memory = allocate({"a copy",
                                2 * half,
                                {0, 2 * half},
                                [](size_t, std::span<std::byte>) {},
                                false,
                                false,
                                Progression{{0, 2 * half}, 0, 0x9E3779B9}});
  std::array<double, 15> times{};
  for (double& time : times) {
    start_clock(1e-4);
    copy(memory->address() + half, memory->address(), half);
    time = stop_clock();
  }
  std::sort(times.begin(), times.end());
  return 2 * static_cast<double>(half) / times[times.size() / 2];
}

void Gpu::report(const Finding& finding, bool sticky) {
  findings_.push_back(finding);
  failed_ = true;
  usable_ &= !sticky;
}

const void* Gpu::image_for(const Code& code, const std::string& arch_name) const {
  const bool is_replaced = replacements.contains(code.images);
  const kcts_image* images = is_replaced ? replacements.at(code.images) : code.images;
  if (const void* image = image_in(images, arch_name)) return image;
  if (is_replaced) throw Unsupported("the folder of --kernels lacks this kernel's module");
  throw Unsupported(fmt::format("the kernels were not built for {}{}", arch_name,
                                arch_name == "cuda" ? "" : "; add it to CMAKE_HIP_ARCHITECTURES"));
}

std::vector<void*> Gpu::pointers_to(std::span<const kcts_argument> arguments) {
  std::vector<void*> pointers;
  for (const kcts_argument& argument : arguments)
    pointers.push_back(const_cast<void*>(argument.data));
  return pointers;
}

}  // namespace kcts
