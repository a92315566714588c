#include "runners/engine/worker/kernel_folder.hpp"

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "device/interface/images.hpp"
#include "device/sources/sources.hpp"
#include "device/sources/this_build.hpp"
#include "support/error.hpp"
#include "support/mix.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

namespace fs = std::filesystem;

/// A kernel that does nothing. It ties a module to its sources, however that was compiled.
std::string seal() { return "kcts_sources_" + kernel_sources_digest(); }

std::string bytes_of(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string digest_of(std::string_view bytes) {
  return fmt::format("{:016x}", stream_key(0, bytes));
}

/// A runtime is given no length, so it would read past the end of a file that was cut short.
bool is_cut_short(std::string_view bytes) {
  const auto number = [&](size_t offset, size_t width) {
    uint64_t value = 0;
    bytes.copy(reinterpret_cast<char*>(&value), width, offset);
    return value;
  };
  constexpr size_t kElfHeaderBytes = 64;
  if (bytes.size() < kElfHeaderBytes) return true;
  if (bytes.starts_with("\177ELF"))
    return number(40, 8) + number(58, 2) * number(60, 2) > bytes.size();
  constexpr uint32_t kFatBinary = 0xBA55ED50;
  return number(0, 4) == kFatBinary && number(6, 2) + number(8, 8) > bytes.size();
}

/// What the record says, as far as it is about these files.
Software recorded_in(const fs::path& path, const std::map<std::string, std::string>& digests) {
  Software software{};
  software.compiler = "unknown";
  if (!fs::exists(path)) return software;
  try {
    const auto record = nlohmann::json::parse(read_text_file(path));
    for (const auto& [file, digest] : digests) {
      if (record.at("files").value(file, "") != digest) return software;
    }
    software.compiler = record.at("compiler");
    software.flags = record.at("flags");
  } catch (const nlohmann::json::exception&) {
    refuse("{} is damaged; run `kcts compile` again, or delete it", path.string());
  }
  return software;
}

}  // namespace

std::vector<KernelModule> modules_for(const std::string& arch, const Without& without) {
  const std::string sealed = fmt::format("extern \"C\" __global__ void {}() {{}}\n", seal());
  std::vector<KernelModule> modules = {
      {"builtin", this_build::kBuiltinModule + sealed, arch, builtin_images()}};
  if (arch == "sm_90" && !without.has(NativePath::wgmma)) {
    modules.push_back({"hopper", "#include \"device/kernels/hopper/kernels.cu\"\n" + sealed,
                       "sm_90a", hopper_images()});
  }
  return modules;
}

std::string compilation_record(const fs::path& folder, const std::vector<KernelModule>& modules,
                               const Software& software) {
  nlohmann::ordered_json record = {{"compiler", software.compiler}, {"flags", software.flags}};
  for (const KernelModule& module : modules)
    record["files"][module.file()] = digest_of(bytes_of(folder / module.file()));
  return record.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

LoadedKernels::LoadedKernels(const fs::path& folder, Device& gpu) {
  require(fs::is_directory(folder), "--kernels: {} is not a folder", folder.string());
  const std::string& arch = gpu.arch.name;
  const std::string remedy =
      fmt::format("kcts compile --arch {} --out {}", arch, shell_quote(folder));
  gpu.replacements = {{builtin_images(), nullptr}, {hopper_images(), nullptr}};
  std::map<std::string, std::string> digests;
  std::string all_digests;
  for (const KernelModule& module : modules_for(arch, gpu.without)) {
    const fs::path path = folder / arch / module.file();
    require(fs::is_regular_file(path),
            "--kernels has no code for {}, as {} is missing; `{}` makes it", arch, path.string(),
            remedy);
    Image& image = images_.emplace_back(Image{bytes_of(path), {}});
    require(!is_cut_short(image.bytes), "{} is cut short, or cannot be read", path.string());
    image.list[0] = {gpu.arch.vendor == "nvidia" ? "cuda" : arch.c_str(), image.bytes.c_str()};
    gpu.replacements[module.built_in] = image.list.data();
    all_digests += digests[module.file()] = digest_of(image.bytes);

    Module loaded{};
    try {
      loaded = gpu.load({module.built_in});
    } catch (const Unsupported&) {
      refuse("{} holds no code that {} runs", path.string(), arch);
    } catch (const RunError& error) {
      refuse("{} does not load on {}: {}", path.string(), arch, error.what());
    }
    try {
      gpu.find_kernel(loaded, seal().c_str());
    } catch (const std::runtime_error&) {
      refuse(
          "{} is from other kernel sources than this kcts has; run `kcts compile` again, into a "
          "new folder",
          path.string());
    }
  }
  software = recorded_in(folder / arch / kCompilationRecord, digests);
  software.kernels = digest_of(all_digests);
}

}  // namespace kcts
