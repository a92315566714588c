// The folder of --kernels. It has a folder for each architecture, which holds the modules' code and
// a record of how they were compiled.
#pragma once

#include <deque>
#include <filesystem>

#include "device/backends/device.hpp"
#include "runners/results/software.hpp"

namespace kcts {

/// Kernels that are compiled together.
struct KernelModule {
  std::string name;
  std::string source;
  std::string arch;  // as compilers spell it
  const kcts_image* built_in;

  [[nodiscard]] std::string file() const { return name + ".bin"; }
};

/// Those that an architecture runs.
std::vector<KernelModule> modules_for(const std::string& arch, const Without& without);

/// Notes how the modules in the folder of one architecture were compiled.
std::string compilation_record(const std::filesystem::path& folder,
                               const std::vector<KernelModule>& modules, const Software& software);
inline constexpr const char* kCompilationRecord = "compiled.json";

/// Makes a GPU run a folder's kernels in place of the built-in ones.
class LoadedKernels {
 public:
  /// Refuses a folder that lacks code for the GPU, or whose code is from other sources.
  LoadedKernels(const std::filesystem::path& folder, Device& gpu);
  LoadedKernels(const LoadedKernels&) = delete;
  LoadedKernels& operator=(const LoadedKernels&) = delete;

  Software software;

 private:
  struct Image {
    std::string bytes;
    std::array<kcts_image, 2> list;
  };

  std::deque<Image> images_;
};

}  // namespace kcts
