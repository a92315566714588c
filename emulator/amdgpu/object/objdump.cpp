#include "emulator/amdgpu/object/objdump.hpp"

#include <dirent.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <map>
#include <memory>

#include "emulator/waves/compiled.hpp"
#include "support/text.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr const char* kVariable = "KCTS_LLVM_OBJDUMP";
/// The search ends at this one. Older ones reject an instruction whose unused fields are not zero.
constexpr int kAmpleVersion = 22;

/// Unlike a pipe, it never fills, and its end does not wait for whoever else has inherited it.
class MemoryFile {
 public:
  MemoryFile() : descriptor(memfd_create("kcts", MFD_CLOEXEC)) {}
  ~MemoryFile() { close(descriptor); }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  [[nodiscard]] std::string text() const {
    std::string all(std::max<off_t>(lseek(descriptor, 0, SEEK_END), 0), '\0');
    all.resize(std::max<ssize_t>(pread(descriptor, all.data(), all.size(), 0), 0));
    return all;
  }

  const int descriptor;
};

/// Without the libraries that are forced on this process, such as the stand-ins' loader.
std::vector<char*> plain_environment() {
  std::vector<char*> kept;
  for (char** each = environ; each != nullptr && *each != nullptr; ++each) {
    const std::string_view entry = *each;
    if (!entry.starts_with("LD_AUDIT=") && !entry.starts_with("LD_PRELOAD=")) kept.push_back(*each);
  }
  kept.push_back(nullptr);
  return kept;
}

std::string variable_or(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? otherwise : value;
}

/// Older ones do not know gfx950, and leave out which half of a register RDNA's instructions use.
int oldest_version(Family family) {
  return is_rdna(family) ? 21 : family == Family::cdna4 ? 20 : 17;
}

/// 0 if it is no llvm-objdump that knows AMD's chips.
int version_of(const std::string& path) {
  constexpr std::string_view kBefore = "LLVM version ";
  const std::string text = run_program({path, "--version"}).text;
  const size_t at = text.find(kBefore);
  if (at == std::string::npos || text.find("amdgcn") == std::string::npos) return 0;
  return static_cast<int>(std::strtol(&text[at + kBefore.size()], nullptr, 10));
}

/// ROCm's, and then those on PATH: first the ones with a version in their name, newest first.
std::vector<std::string> candidates() {
  constexpr std::string_view kName = "llvm-objdump";
  std::multimap<long, std::string, std::greater<>> by_version;
  for (const std::string& folder : split(variable_or("PATH", "/usr/local/bin:/usr/bin"), ':')) {
    const std::unique_ptr<DIR, int (*)(DIR*)> files(opendir(folder.c_str()), closedir);
    while (const dirent* file = files ? readdir(files.get()) : nullptr) {
      const std::string name = file->d_name;
      if (name.starts_with(kName))
        by_version.emplace(-std::strtol(&name[kName.size()], nullptr, 10),
                           fmt::format("{}/{}", folder, name));
    }
  }
  std::vector<std::string> paths = {variable_or("ROCM_PATH", "/opt/rocm") +
                                    "/llvm/bin/llvm-objdump"};
  for (const auto& entry : by_version) paths.push_back(entry.second);
  return paths;
}

}  // namespace

const std::string& find_objdump(Family family, std::string_view chip) {
  static auto& found = *new std::map<Family, std::string>();
  if (found.contains(family)) return found[family];
  const std::string chosen = variable_or(kVariable, "");
  std::string seen = chosen.empty() ? "there is none on PATH or in ROCm"
                                    : fmt::format("{} is {}, which is none", kVariable, chosen);
  int newest = 0;
  std::string best;
  for (const std::string& path : chosen.empty() ? candidates() : std::vector{chosen}) {
    const int version = version_of(path);
    if (version <= newest) continue;
    newest = version;
    best = path;
    seen = fmt::format("{} is of LLVM {}", path, version);
    if (version >= kAmpleVersion) break;
  }
  if (newest >= oldest_version(family)) return found[family] = best;
  throw NoCodeForChip(fmt::format(
      "to run {}'s machine code, kcts needs llvm-objdump of LLVM {} or later, but {}. Install it "
      "with `apt-get install llvm-22` or `micromamba install -c conda-forge llvm-tools`, or give "
      "its path in {}",
      chip, oldest_version(family), seen, kVariable));
}

ProgramOutput run_program(std::vector<std::string> command, Bytes input) {
  // Their descriptors rise, so even if some are below 3, none is replaced before it is copied.
  const MemoryFile in;
  const MemoryFile out;
  const MemoryFile errors;
  if (errors.descriptor < 0 || pwrite(in.descriptor, input.data(), input.size(), 0) < 0)
    return {"", std::strerror(errno)};
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in.descriptor, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.descriptor, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.descriptor, STDERR_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, words[0], &actions, nullptr, words.data(), plain_environment().data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {"", std::strerror(error)};
  // ECHILD also means that it has ended.
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  return {out.text(), errors.text()};
}

}  // namespace kcts::emu::amdgpu
