#include "emulator/runtimes/images.hpp"

#include <cstring>

#include "emulator/amdgpu/object/load.hpp"
#include "emulator/ptx/load.hpp"
#include "emulator/runtimes/fat_binary.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts::emu {
namespace {

/// What nvcc's host code registers.
struct Wrapper {
  static constexpr const char* kMagic = "\xB1\x43\x62\x46";
  static constexpr int kLinked = 2;

  int magic;
  int version;
  const void* fat_binary;
  const void* const* linked_from;  // ends with null
};

[[noreturn]] void lack_ptx(const std::string& name, const std::string& has,
                           const Architecture& arch) {
  if (name.ends_with("/libtorch_cuda.so")) {
    throw NoCodeForChip(
        "one of PyTorch's own kernels was launched directly, and has no PTX. Only operators that "
        "go through its dispatcher, such as at::add, run on the host");
  }
  const int chip = chip_number(arch.name);
  throw NoCodeForChip(fmt::format(
      "{0} has no PTX that {1} can run, only {2}. To embed PTX, give nvcc -arch={1}, or "
      "-gencode arch=compute_{3},code=compute_{3}. For a PyTorch extension, build with "
      "TORCH_CUDA_ARCH_LIST={4}.{5}+PTX",
      name, arch.name, has, chip, chip / 10, chip % 10));
}

std::unique_ptr<CompiledModule> load_text(std::string text, const Architecture& arch,
                                          const std::string& name) {
  if (text.starts_with("\177ELF")) lack_ptx(name, "machine code", arch);
  auto module = ptx::load(std::move(text), name);
  const std::string& target = module->target();
  FatEntry entry{};
  entry.number = chip_number(target);
  if (target.ends_with('a')) entry.reach = FatEntry::Reach::no_other;
  if (target.ends_with('f')) entry.reach = FatEntry::Reach::family;
  if (!entry.runs_on(chip_number(arch.name))) lack_ptx(name, "PTX for " + target, arch);
  return module;
}

/// As the driver does, it takes the newest PTX that the chip can run, and then the most specific.
std::unique_ptr<CompiledModule> load_fat_binary(std::span<const std::byte> bytes,
                                                const Architecture& arch, const std::string& name) {
  const std::vector<FatEntry> entries = read_fat_binary(bytes);
  const FatEntry* best = nullptr;
  std::vector<std::string> others;
  for (const FatEntry& entry : entries) {
    if (!entry.is_ptx || !entry.runs_on(chip_number(arch.name))) {
      others.push_back((entry.is_ptx ? "PTX for " : "machine code for ") + entry.name());
    } else if (best == nullptr ||
               std::pair(entry.number, entry.reach) > std::pair(best->number, best->reach)) {
      best = &entry;
    }
  }
  if (best == nullptr) lack_ptx(name, others.empty() ? "an empty list" : join(others, ", "), arch);
  return ptx::load(best->text(), name);
}

/// Code from `nvcc -rdc`, whose linker keeps no PTX but that of its inputs. These stay apart, so
/// one cannot use another's functions or variables.
class LinkedModule : public CompiledModule {
 public:
  LinkedModule(const void* const* inputs, const Architecture& arch, const std::string& name) {
    for (std::exception_ptr lack; *inputs != nullptr; ++inputs) {
      try {
        parts_.push_back(load_image(*inputs, arch, name));
      } catch (const NoCodeForChip&) {
        if (!lack) lack = std::current_exception();
        if (parts_.empty() && inputs[1] == nullptr) std::rethrow_exception(lack);
      }
    }
  }

  [[nodiscard]] const std::string& target() const override { return parts_.front()->target(); }

  [[nodiscard]] std::vector<std::string> kernel_names() const override {
    std::vector<std::string> names;
    for (const auto& part : parts_) {
      for (const std::string& name : part->kernel_names()) names.push_back(name);
    }
    return names;
  }

  const CompiledKernel* find_kernel(std::string_view name) override {
    return find(&CompiledModule::find_kernel, name);
  }
  Region* find_variable(std::string_view name) override {
    return find(&CompiledModule::find_variable, name);
  }

 private:
  template <class Found>
  Found* find(Found* (CompiledModule::*look)(std::string_view), std::string_view name) {
    for (const auto& part : parts_) {
      if (Found* found = (*part.*look)(name)) return found;
    }
    return nullptr;
  }

  std::vector<std::unique_ptr<CompiledModule>> parts_;
};

/// PTX gives its version before anything but comments.
bool is_nvidias(std::span<const std::byte> bytes) {
  constexpr size_t kLongestPreamble = 4096;
  const std::string_view start(reinterpret_cast<const char*>(bytes.data()),
                               strnlen(reinterpret_cast<const char*>(bytes.data()),
                                       std::min(bytes.size(), kLongestPreamble)));
  return start.starts_with(Wrapper::kMagic) || start.starts_with(kFatBinaryMagic) ||
         start.find(".version ") != std::string_view::npos;
}

/// Refuses one vendor's code on any other chip. What is neither's is left to the chip's loader.
void require_own_code(std::span<const std::byte> bytes, const Architecture& arch,
                      const std::string& name) {
  const bool is_amds = amdgpu::is_image(bytes);
  if (arch.vendor == "amd" ? !is_amds && is_nvidias(bytes) : is_amds || arch.vendor != "nvidia") {
    throw NoCodeForChip(fmt::format("{} is {}'s code, which {} cannot run", name,
                                    is_amds ? "AMD" : "NVIDIA", arch.name));
  }
}

}  // namespace

// NOLINTBEGIN(performance-unnecessary-value-param): a module may keep its name
std::unique_ptr<CompiledModule> load_image(const void* image, const Architecture& arch,
                                           std::string name) {
  const std::span<const std::byte> readable = amdgpu::bytes_at(image);
  require_own_code(readable, arch, name);
  if (arch.vendor == "amd") return amdgpu::load(readable, arch.name, name);
  if (std::strncmp(static_cast<const char*>(image), Wrapper::kMagic, sizeof(int)) == 0) {
    const auto& wrapper = *static_cast<const Wrapper*>(image);
    if (wrapper.version == Wrapper::kLinked && *wrapper.linked_from != nullptr)
      return std::make_unique<LinkedModule>(wrapper.linked_from, arch, name);
    image = wrapper.fat_binary;
  }
  const std::span<const std::byte> bytes = fat_binary_at(image);
  return bytes.empty() ? load_text(static_cast<const char*>(image), arch, name)
                       : load_fat_binary(bytes, arch, name);
}

std::unique_ptr<CompiledModule> load_image_file(const std::string& contents,
                                                const Architecture& arch, std::string name) {
  const auto bytes = std::as_bytes(std::span(contents));
  require_own_code(bytes, arch, name);
  if (arch.vendor == "amd") return amdgpu::load(bytes, arch.name, name);
  return contents.starts_with(kFatBinaryMagic)
             ? load_fat_binary(bytes, arch, name)
             : load_text(contents.substr(0, contents.find('\0')), arch, name);
}
// NOLINTEND(performance-unnecessary-value-param)

int chip_number(std::string_view name) {
  if (name.starts_with("gfx")) name.remove_suffix(1);
  const std::string digits(name.substr(std::min(name.size(), name.find_first_of("0123456789")), 4));
  return static_cast<int>(std::strtol(digits.c_str(), nullptr, 10));
}

}  // namespace kcts::emu
