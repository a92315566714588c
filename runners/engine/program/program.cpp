#include "runners/engine/program/program.hpp"

#include <fstream>

#include "device/sources/amd_macros.hpp"
#include "runners/engine/program/allowed.hpp"
#include "runners/engine/program/kernel_text.hpp"
#include "runners/engine/program/recorder.hpp"
#include "support/text.hpp"

namespace kcts {

/// harness.cuh. The build generates this function.
std::vector<EmbeddedFile> program_harness();

namespace program {
namespace {

namespace fs = std::filesystem;

using Bytes = std::span<const std::byte>;

/// With more data than this in its source, a program is slow to compile.
constexpr size_t kMostBytesInSource = size_t{1} << 20;

constexpr const char* kStandardHeaders = R"(
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <tuple>
#include <vector>
)";

constexpr const char* kCudaNames = R"(
#include <cuda_runtime.h>
#ifdef __NVCC__
#pragma nv_diag_suppress 177  // the headers have more than these kernels use
#endif
#define GPU(name) cuda##name
#define GPU_PROPERTIES cudaDeviceProp
)";

constexpr const char* kHipMarks = R"(
#ifndef __device__  // Clang's wrappers of the standard headers need these
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#endif
#include <stdlib.h>
)";

constexpr const char* kHipNames = R"(
#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__
#endif
#include <hip/hip_runtime_api.h>
#define GPU(name) hip##name
#define GPU_PROPERTIES hipDeviceProp_t
)";

// Some kernels exist only for chips that have their instructions, and the host must see them too.
constexpr const char* kCudaHostPass = R"(
#pragma push_macro("__CUDA_ARCH__")
#if defined(__CUDACC__) && !defined(__CUDA_ARCH__)
#define __CUDA_ARCH__ 9999  // so that the host sees every kernel
#endif
)";

constexpr const char* kHipHostPass = R"(
#pragma push_macro("__has_builtin")
#if defined(__HIP__) && !defined(__HIP_DEVICE_COMPILE__)
#pragma clang diagnostic ignored "-Wbuiltin-macro-redefined"
#define __has_builtin(name) 1  // so that the host sees every kernel
#endif
)";

void write_file(const fs::path& path, std::string_view contents) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << contents).flush()) throw RunError("cannot write " + path.string());
}

std::string listed(const Shape& sizes) {
  const std::string text = to_string(sizes);
  return "{" + text.substr(1, text.size() - 2) + "}";
}

std::string format_text(DType dtype) {
  constexpr std::array kSpecials = {"kIeee", "kNanAtTop", "kNanAtMinusZero", "kNotAFloat",
                                    "kNotAFloat"};
  const Format& format = format_of(dtype);
  return fmt::format("{{{}, {}, {}, {}, {}}}", format.bytes, format.exponent_bits,
                     format.mantissa_bits, format.bias,
                     kSpecials.at(static_cast<size_t>(format.specials)));
}

std::vector<std::byte> contents_of(const MemoryPlan& memory) {
  std::vector<std::byte> bytes(memory.bytes);
  memory.filler(0, bytes);
  return bytes;
}

/// What the implementation asks of a device for a case.
struct Recording {
  Recording(const Subject& real, const Case& c, const fs::path& dump, bool is_twin)
      : subject{real.target, std::make_unique<Recorder>(*real.device, is_twin), real.plugin},
        options{.dump = dump, .on_running = [](bool, bool) {}, .on_script = nullptr},
        execution(subject, c, options) {
    if (!execution.call().findings.empty()) throw Unsupported("the launcher has failed");
  }

  [[nodiscard]] const Recorder& recorder() const {
    return dynamic_cast<const Recorder&>(*subject.device);
  }

  Subject subject;
  ExecuteOptions options;
  Execution execution;
};

uint64_t word_at(Bytes bytes, size_t offset) {
  uint64_t word = 0;
  std::memcpy(&word, &bytes[offset], std::min(sizeof word, bytes.size() - offset));
  return word;
}

class Writer {
 public:
  Writer(const Recording& recording, const Recording& twin, const std::string& fault)
      : recorder_(recording.recorder()),
        twin_(twin.recorder()),
        problem_(recording.execution.problem()),
        arch_(recorder_.arch),
        kernels_(fault) {}

  /// `about` is the comment that it begins with.
  void write(const fs::path& folder, const std::string& about) {
    std::string text = is_amd() ? hip_text() : std::string(kStandardHeaders) + kCudaNames;
    uint32_t without = recorder_.without.bits();
    if (kernels_.has_faulty_conversions())
      without |= 1U << static_cast<int>(NativePath::fp8_conversion);
    text += fmt::format("#define KCTS_WITHOUT {}  // a bit for each NativePath that is not taken\n",
                        without);
    text += is_amd() ? kHipHostPass : kCudaHostPass;
    for (const Recorder::Launched& launch : recorder_.launches)
      text += kernels_.add_kernel(launch.kernel);
    text +=
        fmt::format("#pragma pop_macro(\"{}\")\n", is_amd() ? "__has_builtin" : "__CUDA_ARCH__");
    text += fmt::format("\n// ======== The program\n\n{}\nnamespace program {{\n\n",
                        program_harness().front().text);
    for (const std::string& name : kernels_.namespaces()) text += "using namespace " + name + ";\n";
    text += launches_text();
    text += allocations_text();
    text += outputs_text();
    text += fmt::format(R"(
}}  // namespace program

int main() {{
  program::open_gpu({});
  program::allocate_memory();
  program::launch_kernels();
  return program::conclude(program::outputs());
}}
)",
                        arch_.wave);
    if (!stored_.empty()) write_file(folder / kDataFile, stored_);
    write_file(folder / (is_amd() ? kHipFile : kCudaFile), about + instructions() + text);
  }

 private:
  [[nodiscard]] bool is_amd() const { return arch_.vendor == "amd"; }

  [[nodiscard]] std::string instructions() const {
    const std::string arch =
        arch_.name.starts_with(is_amd() ? "gfx" : "sm_") ? arch_.name : "native";
    std::string text =
        is_amd() ? "//\n// Build it with either of these:\n" : "//\n// Build it with:\n";
    const auto add = [&](const std::string& command) {
      text += fmt::format("{}{} -o reproduce\n", kCommandMark, command);
    };
    if (is_amd()) {
      const std::string flags = fmt::format("-std=c++20 -O2 -ffp-contract=off --offload-arch={} {}",
                                            shell_quote(arch), kHipFile);
      add("hipcc " + flags);
      add("clang++ -nogpuinc -nogpulib " + flags + " -lamdhip64");
    } else {
      add(fmt::format("nvcc -std=c++20 {} {}",
                      kernels_.needs_hopper() ? "-gencode=arch=compute_90a,code=sm_90a"
                                              : "-arch=" + shell_quote(arch),
                      kCudaFile));
    }
    if (!stored_.empty()) text += fmt::format("// Run it in the folder that has {}.\n", kDataFile);
    if (kernels_.has_faulty_conversions())
      text += "// The fault is in the software's conversions, so it does not use the chip's own.\n";
    if (kernels_.needs_hopper())
      text +=
          "// TMA descriptors are as the driver encoded them, with only their addresses changed.\n";
    return text + R"(//
// It prints the first wrong elements and exits 1, or exits 0 if all are right, or 3 if it cannot
// run. Each sum has its own tolerance. kcts's limits on the errors of whole groups are left out.
// The kernels' source comes first; the launches are in launch_kernels().
)";
  }

  std::string hip_text() {
    std::string text = std::string(kHipMarks) + kStandardHeaders + kHipNames;
    text += "\n#ifndef KCTS_EMULATED\n";
    for (const auto& [name, value] : amd_macros(arch_))
      text += fmt::format("#define {} {}\n", name, value);
    return text +
           "// In this namespace the kernels find these before HIP's own, if the compiler has "
           "included those.\n"
           "namespace kcts {\n" +
           kernels_.add_file("kcts/amd/prelude.hpp") + "}  // namespace kcts\n#endif\n";
  }

  /// An expression for the bytes.
  std::string data(Bytes bytes) {
    if (bytes.empty()) return "{}";
    if (bytes_in_source_ + bytes.size() > kMostBytesInSource) {
      stored_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
      return fmt::format("from_file(\"{}\", {}, {})", kDataFile, stored_.size() - bytes.size(),
                         bytes.size());
    }
    constexpr size_t kBytesInLine = 48;
    bytes_in_source_ += bytes.size();
    std::string text = "hex(\"";
    for (size_t i = 0; i < bytes.size(); ++i)
      text += fmt::format("{}{:02x}", i > 0 && i % kBytesInLine == 0 ? "\"\n      \"" : "",
                          static_cast<int>(bytes[i]));
    return text + "\")";
  }

  /// The bytes as a list of 64-bit words, in which each address begins a line.
  [[nodiscard]] std::string words(Bytes bytes, Bytes in_twin) const {
    constexpr size_t kWordsInLine = 10;
    std::string text;
    for (size_t offset = 0, in_line = 0; offset < bytes.size(); offset += 8, ++in_line) {
      const uint64_t word = word_at(bytes, offset);
      const std::optional<Recorder::Place> place =
          recorder_.place_of(word, word_at(in_twin, offset));
      if (place || in_line == kWordsInLine) in_line = 0;
      text += in_line > 0 ? " " : bytes.size() > 8 ? "\n          " : "";
      if (place) {
        text += fmt::format("at(\"{}\"{}),", place->memory->name,
                            place->offset == 0 ? "" : fmt::format(", {}", place->offset));
      } else {
        text += word >> 32 == 0 ? fmt::format("{},", word) : fmt::format("{:#x},", word);
      }
    }
    return "{" + text.substr(0, text.size() - 1) + "}";
  }

  [[nodiscard]] std::string launches_text() const {
    std::string text = "\n// The tensors. Strides count elements.\n";
    const auto describe = [&](const char* role, const std::string& name, const Tensor& tensor) {
      text += fmt::format("//   {} {}: {}{}, strides {}\n", role, name, name_of(tensor.dtype()),
                          to_string(tensor.shape()), to_string(problem_.layout(name).strides()));
    };
    for (const auto& [name, tensor] : problem_.call().inputs) describe("in ", name, tensor);
    for (const Answer& answer : problem_.answers()) describe("out", answer.name, answer.value);
    text += R"(//
// Arguments are 64-bit words. A View is its address, three sizes, three strides, and a word whose
// low five bytes are an element's bytes and its Type. A struct's padding holds anything.
void launch_kernels() {
)";
    auto twin = twin_.launches.begin();
    for (const Recorder::Launched& launch : recorder_.launches) {
      const auto& in_twin = (twin++)->arguments;
      if (launch.shared_bytes > 0 && !is_amd())
        text += fmt::format("  allow_shared({}, {});\n", launch.kernel, launch.shared_bytes);
      std::vector<std::string> arguments;
      for (const auto& bytes : launch.arguments)
        arguments.push_back(fmt::format("\n      argument<{}>({}, {})", arguments.size(),
                                        launch.kernel, words(bytes, in_twin.at(arguments.size()))));
      const auto dim3 = [](const std::array<uint32_t, 3>& size) {
        return fmt::format("dim3({}, {}, {})", size[0], size[1], size[2]);
      };
      text += fmt::format("  {0}<<<{1}, {2}, {3}>>>({4});\n  launched(\"{0}\");\n", launch.kernel,
                          dim3(launch.grid), dim3(launch.block), launch.shared_bytes,
                          join(arguments, ","));
    }
    return text + "}\n";
  }

  std::string allocations_text() {
    std::string text = "\nvoid allocate_memory() {\n";
    for (size_t i = 0; i < recorder_.allocations.size(); ++i) {
      const MemoryPlan& memory = recorder_.allocations[i];
      const std::vector<std::byte> bytes = contents_of(memory);
      if (memory.may_hold_pointers) {
        text += fmt::format("  upload(\"{}\", {}, {});\n", memory.name, memory.bytes,
                            words(bytes, contents_of(twin_.allocations.at(i))));
        continue;
      }
      const auto [first, end] = memory.usable;
      text += fmt::format(
          "  allocate(\"{}\", {}, {}, {:#x}{});\n", memory.name, memory.bytes, first,
          bytes.empty() ? 0 : static_cast<int>(bytes.front()),
          memory.read_only ? ", " + data(Bytes(bytes).subspan(first, end - first)) : "");
    }
    return text + "}\n";
  }

  std::string outputs_text() {
    std::string text = "\nstd::vector<Output> outputs() {\n  std::vector<Output> all;\n";
    for (const Answer& answer : problem_.answers()) {
      const Tensor& want = answer.value;
      std::vector<std::byte> bytes(want.bytes());
      want.copy_to(bytes.data(), 0, want.size());
      const Allowed allowed(
          answer, tolerance_for(problem_.op().name, problem_.call().attributes, answer, arch_));
      text += fmt::format("  all.push_back({{\"{}\", {}, {}, {}", answer.name,
                          format_text(want.dtype()), listed(want.shape()),
                          listed(problem_.layout(answer.name).strides()));
      for (const Bytes part : {Bytes(bytes), std::as_bytes(std::span(allowed.rules)),
                               std::as_bytes(std::span(allowed.ranges))})
        text += ",\n      " + data(part);
      text += "});\n";
    }
    return text + "  return all;\n}\n";
  }

  const Recorder& recorder_;
  const Recorder& twin_;
  const Problem& problem_;
  const Architecture& arch_;
  KernelText kernels_;
  size_t bytes_in_source_ = 0;
  std::string stored_;  // for kDataFile
};

}  // namespace

void write(const fs::path& folder, const Subject& subject, const Case& c, const std::string& fault,
           const Software& software) {
  const Device& real = *subject.device;
  std::string about = fmt::format(
      "// This program repeats a case of kcts, as it was launched on {} ({}):\n//   {}\n",
      subject.target.text(), excerpt(real.name), c.text());
  if (!fault.empty())
    about += fmt::format("// Its code has the fault {} put in on purpose.\n", fault);
  for (const char* feature : real.without.names())
    about += fmt::format("// It does without {}.\n", feature);
  if (subject.target.capacity() == Capacity::gpu)
    about += fmt::format("// kcts's copy of the kernels was compiled by {}.\n",
                         excerpt(software.compiler));

  try {
    const Recording recording(subject, c, folder, false);
    Writer(recording, Recording(subject, c, "", true), fault).write(folder, about);
  } catch (const Unsupported&) {
    return;  // the real run says why
  }
}

}  // namespace program
}  // namespace kcts
