#include "emulator/amdgpu/object/kernel.hpp"

#include "emulator/amdgpu/memory_model.hpp"
#include "emulator/amdgpu/object/module.hpp"
#include "emulator/machine/wording.hpp"

namespace kcts::emu::amdgpu {
namespace {

/// Code for firmware that does not preload arguments. Firmware that does skips it.
constexpr uint64_t kPreloadPrologueBytes = 256;
constexpr uint64_t kDefaultStackBytes = 16 << 10;

/// What the field for a wave's scratch memory can hold, divided among its lanes.
uint64_t most_private_bytes(Family family) {
  return family == Family::rdna4 ? 2097144 : family == Family::rdna3 ? 262136 : 131056;
}

Descriptor read_descriptor(Bytes bytes) {
  require(!bytes.empty(), "its descriptor is missing");
  return read_at<Descriptor>(bytes, 0, "its descriptor");
}

}  // namespace

Kernel::Kernel(Module& module, const KernelMetadata& metadata)
    : module_(module),
      metadata_(metadata),
      descriptor_bytes_(module.image().descriptor(metadata.descriptor)),
      descriptor_(read_descriptor(descriptor_bytes_)),
      entry_(find_entry()),
      argument_bytes_(std::max(metadata.argument_bytes, descriptor_.argument_bytes)),
      start_(descriptor_, entry_) {
  describe();
  // A code object does not say where its variables in LDS are.
  if (descriptor_.shared_bytes > 0)
    shared_layout.variables = {{"memory", 0, descriptor_.shared_bytes}};
  shared_layout.dynamic_offset = descriptor_.shared_bytes;
}

const std::byte* Kernel::find_entry() const {
  const Bytes image = module_.image().bytes();
  const uint64_t offset = static_cast<uint64_t>(descriptor_bytes_.data() - image.data()) +
                          descriptor_.entry_offset +
                          (descriptor_.preloaded_words() > 0 ? kPreloadPrologueBytes : 0);
  require(offset < image.size() && module_.image().code_at(&image[offset]) != nullptr,
          "its descriptor points at no code");
  return &image[offset];
}

void Kernel::describe() {
  compiled_.name = metadata_.name;
  compiled_.title = readable_name(metadata_.name);
  require(argument_bytes_ <= kMostArgumentBytes,
          "its arguments take {} bytes, more than any GPU allows", argument_bytes_);
  for (const Argument& argument : metadata_.arguments) {
    const size_t end = size_t{argument.offset} + argument.bytes;
    require(end <= argument_bytes_, "an argument ends at byte {} of {}", end, argument_bytes_);
    if (argument.is_hidden()) continue;
    compiled_.parameters.push_back({argument.offset, argument.bytes});
    compiled_.parameter_bytes = std::max(compiled_.parameter_bytes, end);
  }
  compiled_.shared_bytes = descriptor_.shared_bytes;
  compiled_.local_bytes = descriptor_.private_bytes;
  compiled_.registers = descriptor_.registers();
  compiled_.most_threads = metadata_.most_threads;
  if (const std::vector<uint32_t>& size = metadata_.required_block; size.size() == 3 && size[0] > 0)
    compiled_.required_block = Dim3{size[0], size[1], size[2]};
  compiled_.code = this;
}

uint64_t Kernel::private_bytes(const CompiledLaunch& launch) const {
  if (!descriptor_.has_dynamic_stack()) return descriptor_.private_bytes;
  const uint64_t wanted = launch.stack_bytes > 0 ? launch.stack_bytes : kDefaultStackBytes;
  return std::max<uint64_t>(descriptor_.private_bytes,
                            std::min(wanted, most_private_bytes(module_.program().family)));
}

/// What is wrong; empty if nothing is.
std::string Kernel::mismatch(const WaveExecutor& executor) const {
  const Architecture& arch = executor.machine.arch;
  if (descriptor_.lanes() != arch.wave) {
    return fmt::format(
        "the kernel was compiled for waves of {} lanes, but host code is told that {}'s have {}",
        descriptor_.lanes(), arch.name, arch.wave);
  }
  const uint64_t most = most_private_bytes(module_.program().family);
  if (descriptor_.private_bytes > most) {
    return fmt::format("a thread needs {} bytes of private memory; {} allows {}",
                       descriptor_.private_bytes, arch.name, most);
  }
  return {};
}

void Kernel::begin_launch(WaveExecutor& executor) {
  module_.follow_experiment();
  Machine& machine = executor.machine;
  if (const std::string why = mismatch(executor); !why.empty())
    return LimitCheck::refuse_launch(machine, Kind::launch_limit, why);
  const auto not_modelled = [&](const std::string& what) {
    LimitCheck::refuse_launch(machine, Kind::not_modelled, "the emulator does not model " + what);
  };
  if (descriptor_.lanes() != module_.program().lanes)
    return not_modelled(fmt::format("waves of {} lanes on this chip", descriptor_.lanes()));

  Region& arguments = executor.arguments;
  std::byte* end = arguments.first + argument_bytes_;
  std::fill(std::min(arguments.end, end), end, std::byte{0});
  arguments.end = end;
  const Dispatch dispatch{*executor.launch, descriptor_bytes_.data(), arguments.first,
                          static_cast<uint32_t>(private_bytes(*executor.launch)),
                          metadata_.formats};
  for (const Argument& argument : metadata_.arguments) {
    if (argument.kind == "by_value" || argument.kind == "global_buffer") continue;
    const auto value =
        argument.is_hidden() ? dispatch.hidden_argument(argument.kind) : std::nullopt;
    if (!value) return not_modelled("an argument of the kind " + argument.kind);
    std::memcpy(arguments.first + argument.offset, &*value,
                std::min<size_t>(argument.bytes, sizeof *value));
  }
  start_.prepare(dispatch, {arguments.first, end}, machine.launches - 1);
}

std::string Kernel::line_of(const void* pc) const {
  return module_.line_of(static_cast<const std::byte*>(pc));
}

std::unique_ptr<WaveState> Kernel::make_wave(WaveExecutor& executor, ResidentBlock& block,
                                             int number) {
  auto wave = std::make_unique<Wavefront>(module_.program(), start_, executor, block, number);
  if (module_.is_from_triton()) wave->model->allow_copies(module_.dependents());
  return wave;
}

}  // namespace kcts::emu::amdgpu
