#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "device/backends/device.hpp"
#include "device/backends/images.hpp"
#include "emulator/machine/heap.hpp"
#include "emulator/runtimes/context.hpp"
#include "emulator/runtimes/images.hpp"

/// What emulated kernels read as kcts_without; see device/kernels/native_paths.cuh.
extern "C" {
uint32_t kcts_emulated_without = 0;
}

namespace kcts {
namespace {

/// A deferred copy keeps its source's filler, and may outlive the case.
emu::Filler while_it_lives(const std::weak_ptr<emu::Filler>& filler) {
  return [filler](size_t offset, std::span<std::byte> bytes) {
    if (const auto alive = filler.lock()) return (*alive)(offset, bytes);
    std::fill(bytes.begin(), bytes.end(), emu::kPoison);
  };
}

class EmulatedMemory : public Memory {
 public:
  EmulatedMemory(const MemoryPlan& plan, bool lazy)
      : filler_(std::make_shared<emu::Filler>(plan.filler)),
        region_(plan.name, emu::Region::Space::global, plan.bytes, plan.usable.first,
                plan.usable.end, plan.filler ? while_it_lives(filler_) : nullptr),
        lazy_(lazy) {
    region_.read_only = plan.read_only;
    region_.may_hold_pointers = plan.may_hold_pointers;
    if (!lazy) region_.back_all();
  }

  [[nodiscard]] std::byte* address() const override { return region_.start(); }

  std::span<const std::byte> read(ByteRange range) override {
    if (!lazy_) return {address() + range.first, address() + range.end};
    static std::vector<std::byte> staging;
    staging.resize(range.end - range.first);
    region_.read(range.first, staging);
    return staging;
  }

  [[nodiscard]] std::vector<ByteRange> judgeable() const override {
    if (lazy_ && region_.read_only) return {};  // a kernel that writes it is stopped
    if (!region_.partial) return {{0, region_.bytes()}};
    std::vector<const emu::Page*> pages;
    for (const auto& entry : region_.pages()) pages.push_back(&entry.second);
    std::sort(pages.begin(), pages.end(), [](auto* a, auto* b) { return a->start < b->start; });
    std::vector<ByteRange> ranges;
    for (const emu::Page* page : pages) {
      page->written.for_each([&](size_t byte) {
        const size_t offset = page->start - address() + byte;
        if (ranges.empty() || ranges.back().end != offset) ranges.push_back({offset, offset});
        ++ranges.back().end;
      });
    }
    return ranges;
  }

  [[nodiscard]] std::optional<std::vector<ByteRange>> touched() const override {
    if (!lazy_ || region_.read_only || region_.partial) return std::nullopt;
    std::vector<ByteRange> ranges;
    for (const auto& entry : region_.pages()) {
      const size_t first = entry.second.start - address();
      ranges.push_back({first, std::min<size_t>(first + emu::kPageBytes, region_.bytes())});
    }
    return ranges;
  }

 private:
  std::shared_ptr<emu::Filler> filler_;
  emu::Region region_;
  bool lazy_;
};

/// The arguments, laid out as the members of a struct would be.
std::vector<std::byte> packed(std::span<const kcts_argument> arguments) {
  std::vector<std::byte> bytes;
  for (const auto& [data, size, alignment] : arguments) {
    bytes.resize((bytes.size() + alignment - 1) / alignment * alignment);
    const auto* first = static_cast<const std::byte*>(data);
    bytes.insert(bytes.end(), first, first + size);
  }
  return bytes;
}

class Emulator : public Device {
 public:
  Emulator(const Architecture& architecture, bool is_cpu) : is_cpu_(is_cpu) {
    arch = architecture;
    name = is_cpu ? "CPU" : "CPU emulator acting as " + arch.name;
    driver = "none";
  }

  void begin_case(uint64_t seed, Scale scale) override {
    large_ = scale != Scale::small;
    context_.begin_case(arch, seed, is_lazy());
    context_.machine.is_brief = scale == Scale::brief;
    context_.make_current();  // for plug-ins that launch by themselves
  }

  [[nodiscard]] size_t free_bytes() const override {
    constexpr size_t kLazyLimit = size_t{1} << 40;
    return is_cpu_ ? sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE) : kLazyLimit;
  }

  std::unique_ptr<Memory> allocate(const MemoryPlan& plan) override {
    return std::make_unique<EmulatedMemory>(plan, is_lazy());
  }

  Module load(const Code& code) override {
    if (code.emulated != nullptr) {
      kcts_emulated_without = without.bits();
      return {reinterpret_cast<void*>(code.emulated), true};
    }
    if (const void* image = image_in(code.images, image_name(arch))) return {&module_of(image)};
    throw Unsupported("the kernel was built neither for the emulator nor for " + arch.name);
  }

  Kernel find_kernel(Module module, const char* kernel) override {
    if (module.is_source) return {kernel, module.handle, true};
    auto& compiled = *static_cast<emu::CompiledModule*>(module.handle);
    const emu::CompiledKernel* found = compiled.find_kernel(kernel);
    if (found == nullptr)
      throw Unsupported(fmt::format("the code for {} has no kernel {}", compiled.target(), kernel));
    return {kernel, const_cast<emu::CompiledKernel*>(found)};
  }

  bool launch(const Launch& launch) override { return start(launch, true); }

  // Here the table's limits are the device's own.
  std::optional<std::string> try_launch(const Launch& launch, bool opt_in) override {
    if (start(launch, opt_in)) return std::nullopt;
    const std::vector<Finding> findings = context_.take_findings();
    return findings.empty() ? "" : findings[0].evidence.substr(0, findings[0].evidence.find('\n'));
  }

  std::vector<Finding> finish() override {
    ran_to_end_ = !context_.machine.stopped;
    return context_.take_findings();
  }

  [[nodiscard]] bool ran_to_end() const override { return ran_to_end_; }
  [[nodiscard]] bool was_sampled() const override { return context_.machine.was_sampled; }
  [[nodiscard]] bool ran_no_kernel() const override {
    return !is_cpu_ && context_.machine.launches == 0;
  }
  [[nodiscard]] std::string code_run() const override {
    const emu::Machine& machine = context_.machine;
    if (machine.compiled_launches == 0) return machine.launches == 0 ? "" : "source";
    const std::string code = machine.is_amd ? "amdgpu" : "ptx";
    return machine.compiled_launches == machine.launches ? code : "source+" + code;
  }
  [[nodiscard]] bool used_approximation() const override {
    return context_.machine.used_approximation;
  }
  [[nodiscard]] bool used_no_matrix_unit() const override {
    return context_.machine.launches > 0 && !context_.machine.used_matrix_unit;
  }
  [[nodiscard]] bool is_lazy() const override { return large_ && !is_cpu_; }
  // The implementation may count on what it keeps from call to call, such as a cleared counter.
  [[nodiscard]] bool is_usable() const override { return !emu::is_any_allocation_partial(); }

 private:
  emu::CompiledModule& module_of(const void* image) {
    std::unique_ptr<emu::CompiledModule>& module = modules_[image];
    if (module) return *module;
    try {
      module = emu::load_image(image, arch, "the implementation's image");
    } catch (const emu::NoCodeForChip& lack) {
      throw Unsupported(lack.what());
    }
    const uint32_t bits = without.bits();
    const emu::Region* variable = module->find_variable(Without::kVariable);
    if (variable != nullptr && variable->bytes() == sizeof bits)
      std::memcpy(variable->start(), &bits, sizeof bits);
    return *module;
  }

  [[nodiscard]] bool start(const Launch& launch, bool opt_in) {
    if (is_cpu_ && large_) throw Unsupported("too large to emulate whole; emu:ARCH runs a sample");
    const auto dim3 = [](const std::array<uint32_t, 3>& size) {
      return emu::Dim3{size[0], size[1], size[2]};
    };
    const std::vector<std::byte> arguments = packed(launch.arguments);
    const emu::Site site = {launch.file, launch.line, 0};
    const emu::Dim3 grid = dim3(launch.grid);
    const emu::Dim3 block = dim3(launch.block);
    if (!launch.kernel.is_source) {
      const auto* kernel = static_cast<emu::CompiledKernel*>(launch.kernel.handle);
      return context_.launch(emu::CompiledLaunch{kernel, site, grid, block, std::nullopt,
                                                 launch.shared_bytes, arguments, opt_in});
    }
    const auto entry = reinterpret_cast<decltype(Code::emulated)>(launch.kernel.handle);
    return context_.launch(emu::Launch{launch.kernel.name, site, grid, block, launch.shared_bytes,
                                       entry, arguments.data(), arguments.size(), opt_in});
  }

  std::map<const void*, std::unique_ptr<emu::CompiledModule>> modules_;  // by their images
  emu::Context context_;
  bool is_cpu_;
  bool large_ = false;
  bool ran_to_end_ = true;
};

}  // namespace

std::unique_ptr<Device> open_emulator(const Architecture& arch) {
  return std::make_unique<Emulator>(arch, false);
}

std::unique_ptr<Device> open_cpu(const Architecture& arch) {
  return std::make_unique<Emulator>(arch, true);
}

}  // namespace kcts
