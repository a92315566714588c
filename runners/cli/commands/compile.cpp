#include <regex>

#include "device/sources/amd_macros.hpp"
#include "device/sources/sources.hpp"
#include "device/sources/this_build.hpp"
#include "runners/cli/commands/commands.hpp"
#include "runners/cli/files/line_file.hpp"
#include "runners/cli/shared_options.hpp"
#include "runners/engine/worker/kernel_folder.hpp"
#include "runners/results/paths.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

namespace fs = std::filesystem;

using Words = std::vector<std::string>;

struct CompileOptions {
  std::string arch;
  Words profiles;
  std::string out;
  std::string compiler;
  Words flags;
  Words without;

  void declare(OptionList& list) {
    list.text("--arch", arch, "The architecture, such as sm_90 or gfx942").is_required = true;
    declare_profiles(list, profiles);
    list.text("--out", out, "The folder to give to --kernels").is_required = true;
    list.text("--compiler", compiler, "An nvcc, a Clang or a hipcc (nvcc, or clang++ for AMD)");
    list.texts("--flags", flags, "Options, with spaces between, that follow kcts's own")
        .is_free_text = true;
    list.texts("--without", without, "wgmma, to leave out the kernels that use it");
  }
};

void add_words(Words& words, std::string_view text) {
  for (const std::string& word : split(text, ' ')) {
    if (!word.empty()) words.push_back(word);
  }
}

std::string command_of(Words words) {
  std::ranges::transform(words, words.begin(), shell_quote);
  return join(words, " ");
}

/// Such as "nvcc 13.0.88", or the lines in which a Clang gives its version.
std::string identify(const std::string& compiler) {
  // NOLINTNEXTLINE(bugprone-command-processor): each word is quoted
  std::FILE* pipe = popen((command_of({compiler, "--version"}) + " 2>/dev/null").c_str(), "r");
  std::string text(4096, '\0');
  text.resize(pipe == nullptr ? 0 : std::fread(text.data(), 1, text.size(), pipe));
  require(pipe != nullptr && pclose(pipe) == 0,
          "`{} --version` does not run; give --compiler with an nvcc, a Clang or a hipcc",
          compiler);
  std::smatch release;
  if (std::regex_search(text, release, std::regex("Cuda compilation tools.* V([0-9.]+)")))
    return "nvcc " + release.str(1);
  Words lines = split(text, '\n');
  std::erase_if(lines, [](auto& line) { return line.find("version") == std::string::npos; });
  return lines.empty() ? fs::path(compiler).filename().string() : join(lines, ", ");
}

/// What this build would give that compiler. `code` is the architecture as a module spells it.
Words own_flags(const std::string& compiler, const Architecture& arch, const std::string& code) {
  Words flags;
  if (arch.vendor == "amd") {
    require(!compiler.starts_with("nvcc"), "nvcc cannot compile for {}", arch.name);
    add_words(flags, this_build::kForAmd.flags);
    add_words(flags, "-include kcts/amd/prelude.hpp --offload-arch=" + code);
    for (const auto& [name, value] : amd_macros(arch))
      flags.push_back(fmt::format("-D{}={}", name, value));
  } else if (compiler.starts_with("nvcc")) {
    add_words(flags, fmt::format("{0} -gencode=arch=compute_{1},code=sm_{1}",
                                 this_build::kForNvidia.flags, code.substr(code.find('_') + 1)));
  } else {
    add_words(flags, "-x cuda --cuda-device-only -c -std=c++20 -O2 --cuda-gpu-arch=" + code);
  }
  return flags;
}

/// A file that is there already may have been edited, or be what other architectures' code is from.
void write_sources(const fs::path& folder, const std::vector<KernelModule>& modules) {
  Sources sources = kernel_sources();
  for (const KernelModule& module : modules) sources[module.name + ".cu"] = module.source;
  for (const auto& [name, text] : sources) {
    require(!path_exists(folder / name) || read_text_file(folder / name) == text,
            "{} is not as this kcts would write it, and would be lost; give another --out",
            (folder / name).string());
  }
  for (const auto& [name, text] : sources) {
    make_folder((folder / name).parent_path());
    replace_file(folder / name, std::string(text));
  }
}

ExitStatus compile(const CompileOptions& options) {
  const Architecture arch = load_architectures(options.profiles).find_or_unlisted(options.arch);
  const bool is_amd = arch.vendor == "amd";
  require(arch.vendor != "cpu" && arch.name.starts_with(is_amd ? "gfx" : "sm_"),
          "--arch must name an sm_N or a gfxN, as compilers know it, not {}", arch.name);
  const std::string compiler = !options.compiler.empty() ? options.compiler
                               : is_amd                  ? "clang++"
                                                         : "nvcc";
  const std::vector<KernelModule> modules = modules_for(arch.name, Without(options.without));
  const fs::path sources = fs::path(options.out) / "source";
  const fs::path folder = fs::path(options.out) / arch.name;
  Software software{};
  software.compiler = identify(compiler);
  const auto flags_for = [&](const std::string& code) {
    Words flags = own_flags(software.compiler, arch, code);
    add_words(flags, join(options.flags, " "));
    return flags;
  };
  software.flags = without_home(command_of(flags_for(arch.name)));
  write_sources(sources, modules);
  make_folder(folder);

  // Earlier code must not be taken for the work of a compiler that has failed.
  for (const KernelModule& module : modules_for(arch.name, {})) fs::remove(folder / module.file());
  fs::remove(folder / kCompilationRecord);
  for (const KernelModule& module : modules) {
    const fs::path file = folder / module.file();
    const std::string command = fmt::format(
        "{} {} {}", shell_quote(compiler), command_of(flags_for(module.arch)),
        command_of({"-I" + sources.string(), sources / (module.name + ".cu"), "-o", file}));
    fmt::print("{}\n", command);
    std::fflush(stdout);
    // NOLINTNEXTLINE(bugprone-command-processor): each word is quoted, and it is what was printed
    if (std::system(command.c_str()) != 0 || !fs::exists(file))
      throw RunError(fmt::format("{} did not make {}", compiler, file.string()));
  }
  replace_file(folder / kCompilationRecord, compilation_record(folder, modules, software));
  fmt::print("Compiled for {} by {}. Use it with --kernels {}\n", arch.name, software.compiler,
             shell_quote(options.out));
  return kConforms;
}

}  // namespace

Command compile_command() {
  return make_command("compile", "Compile the suite's kernels with another compiler or flags",
                      compile);
}

}  // namespace kcts
