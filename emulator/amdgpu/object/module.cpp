#include "emulator/amdgpu/object/module.hpp"

#include "emulator/amdgpu/object/kernel.hpp"
#include "emulator/amdgpu/object/objdump.hpp"
#include "support/text.hpp"

namespace kcts::emu::amdgpu {
namespace {

/// As the producer of the debug information, or as the home of the linker.
bool names_triton(const Section& section) {
  using namespace std::string_view_literals;
  const std::string_view text(reinterpret_cast<const char*>(section.contents.data()),
                              section.contents.size());
  if (section.name == ".comment") return text.find("triton-lang/") != std::string_view::npos;
  return section.name == ".debug_str" &&
         (text.starts_with("triton\0"sv) || text.find("\0triton\0"sv) != std::string_view::npos);
}

}  // namespace

Module::Module(Bytes bytes, const Processor& chip, Family family, std::string name)
    : name_(std::move(name)),
      target_(target_of(code_object_header(bytes).e_flags)),
      file_(bytes),
      is_from_triton_(std::ranges::any_of(file_.sections(), names_triton)),
      image_(file_),
      kernels_(read_kernels(file_)),
      disassembly_(file_, image_, chip, find_objdump(family, chip.name)),
      program_(disassembly_, family, is_rdna(family) ? 32 : 64) {}

Module::~Module() = default;

std::map<std::string, Module::Entry, std::less<>> Module::read_kernels(const ElfFile& file) {
  const std::vector<Bytes> notes = file.metadata_notes();
  require(!notes.empty(), "it has no metadata to describe its kernels");
  std::map<std::string, Entry, std::less<>> kernels;
  for (const Bytes note : notes) {
    for (KernelMetadata& metadata : read_metadata(note)) {
      Entry& entry = kernels[metadata.name];
      entry.metadata = std::move(metadata);
    }
  }
  return kernels;
}

std::vector<std::string> Module::kernel_names() const {
  std::vector<std::string> names;
  for (const auto& entry : kernels_) names.push_back(entry.first);
  return names;
}

const CompiledKernel* Module::find_kernel(std::string_view name) {
  const auto found = kernels_.find(name);
  if (found == kernels_.end()) return nullptr;
  auto& [metadata, kernel] = found->second;
  try {
    if (!kernel) kernel = std::make_unique<Kernel>(*this, metadata);
  } catch (const InputError& error) {
    refuse("cannot load the kernel {} of {}: {}", excerpt(name), name_, error.what());
  }
  return &kernel->compiled();
}

void Module::follow_experiment() {
  if (!experiment_.has_changed()) return;
  note_kernels(kernel_names());
  program_.forget_steps();
}

const std::string& Module::line_of(const std::byte* pc) {
  std::string& line = lines_[pc];
  if (line.empty()) line = find_line(pc);
  return line;
}

std::string Module::find_line(const std::byte* pc) {
  const CodePiece* piece = image_.code_at(pc);
  if (piece == nullptr) return name_;
  const uint64_t address = pc - image_.bytes().data();
  if (std::string line = disassembly_.source_line_at(pc); !line.empty()) return line;
  const std::string text = disassembly_.text_at(pc);
  if (piece->name.empty()) return fmt::format("`{}` ({:#x} in {})", text, address, name_);
  return fmt::format("`{}` ({}+{:#x})", text, readable_name(std::string(piece->name)),
                     pc - piece->bytes.data());
}

}  // namespace kcts::emu::amdgpu
