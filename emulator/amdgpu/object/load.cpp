#include "emulator/amdgpu/object/load.hpp"

#include <cinttypes>
#include <cstdio>

#include "emulator/amdgpu/object/bundles.hpp"
#include "emulator/amdgpu/object/module.hpp"
#include "support/text.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr std::string_view kWrapperMagic = "FPIH";
constexpr size_t kWrappedPointerOffset = 8;

Bytes readable_from(const void* start) {
  const auto first = reinterpret_cast<uintptr_t>(start);
  const std::unique_ptr<FILE, int (*)(FILE*)> maps(std::fopen("/proc/self/maps", "re"),
                                                   std::fclose);
  if (!maps) throw RunError(fmt::format("cannot read /proc/self/maps: {}", std::strerror(errno)));
  uintptr_t end = first;
  uintptr_t low = 0;
  uintptr_t high = 0;
  char reading = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel wrote them
  while (std::fscanf(maps.get(), "%" SCNxPTR "-%" SCNxPTR " %c%*[^\n]", &low, &high, &reading) ==
             3 &&
         low <= end) {
    if (high > end && reading == 'r') end = high;
  }
  return {static_cast<const std::byte*>(start), end - first};
}

[[noreturn]] void refuse_foreign(Bytes bytes) {
  const std::string_view start = as_text(bytes).substr(0, 16);
  require(!start.starts_with("BC\xC0\xDE"),
          "it is LLVM's bitcode, as -fgpu-rdc leaves it until the program is linked");
  require(!start.starts_with("\x03\x02\x23\x07"),
          "it is SPIR-V, and only the source emulator runs kernels that are not machine code");
  refuse("it is neither a code object nor a bundle of them, but starts with '{}'", excerpt(start));
}

std::unique_ptr<CompiledModule> load_object(Bytes bytes, std::string_view chip,
                                            const std::string& name) {
  if (!is_elf(bytes)) refuse_foreign(bytes);
  const std::string target = target_of(code_object_header(bytes).e_flags);
  choose_target({&target, 1}, chip, name);
  const Processor& processor = *processor_named(chip);
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): or else no target would have been chosen
  return std::make_unique<Module>(bytes, processor, *processor.family, name);
}

Bytes choose_entry(Bytes bundle, std::string_view chip, const std::string& name) {
  const std::vector<BundleEntry> entries = read_bundle(bundle);
  std::vector<std::string> targets;
  for (const BundleEntry& entry : entries) targets.push_back(entry.target);
  return entries[choose_target(targets, chip, name)].code;
}

}  // namespace

bool is_image(Bytes start) {
  constexpr size_t kMachineOffset = offsetof(Elf64_Ehdr, e_machine);
  if (is_elf(start))
    return start.size() > kMachineOffset && start[kMachineOffset] == std::byte{EM_AMDGPU};
  return is_bundle(start) || is_compressed_bundle(start);
}

std::unique_ptr<CompiledModule> load(Bytes bytes, std::string_view chip, const std::string& name) {
  try {
    std::vector<std::byte> unpacked;
    if (is_compressed_bundle(bytes)) bytes = unpacked = decompress_bundle(bytes);
    return load_object(is_bundle(bytes) ? choose_entry(bytes, chip, name) : bytes, chip, name);
  } catch (const InputError& error) {
    refuse("cannot load {}: {}", name, error.what());
  }
}

Bytes bytes_at(const void* image) {
  const Bytes bytes = readable_from(image);
  if (!as_text(bytes).starts_with(kWrapperMagic)) return bytes;
  return readable_from(read_at<const void*>(bytes, kWrappedPointerOffset, "its wrapper"));
}

}  // namespace kcts::emu::amdgpu
