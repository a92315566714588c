#include "runners/engine/tensors/draft_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <utility>

namespace kcts {
namespace {

std::atomic<const char*> named_draft = nullptr;

template <class Number>
Number checked(Number result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

void discard_when_interrupted() {
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ}) {
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_DFL) continue;
    action.sa_flags = SA_RESETHAND;
    action.sa_handler = [](int caught) {
      DraftFile::discard();
      std::raise(caught);
    };
    sigaction(number, &action, nullptr);
  }
}

}  // namespace

DraftFile::DraftFile(std::string path, uint64_t bytes) : path_(std::move(path)) {
  constexpr int kFlags = O_WRONLY | O_CLOEXEC;
  std::error_code ignored;
  // Renaming would replace a device or a pipe, such as /dev/null.
  if (std::filesystem::is_other(path_, ignored)) {
    file_ = checked(open(path_.c_str(), kFlags));
    return;
  }
  const std::filesystem::path folder = std::filesystem::absolute(path_).parent_path();
  if (std::filesystem::space(folder, ignored).available < bytes)
    throw std::system_error(std::make_error_code(std::errc::no_space_on_device));
  part_ = fmt::format("{}.{}.part", path_, getpid());
  discard_when_interrupted();
  // Not even SIGKILL leaves a file with no name behind. NFS has no such files.
  file_ = open(folder.c_str(), kFlags | O_TMPFILE, 0666);
  if (file_ >= 0) return;
  file_ = checked(open(part_.c_str(), kFlags | O_CREAT | O_TRUNC, 0666));
  named_draft = part_.c_str();
}

DraftFile::~DraftFile() {
  discard();
  if (file_ >= 0) close(file_);
}

void DraftFile::write(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) bytes = bytes.subspan(checked(::write(file_, bytes.data(), bytes.size())));
}

void DraftFile::publish() {
  if (!part_.empty() && named_draft.exchange(part_.c_str()) == nullptr) {
    unlink(part_.c_str());
    checked(linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", file_).c_str(), AT_FDCWD,
                   part_.c_str(), AT_SYMLINK_FOLLOW));
  }
  checked(close(std::exchange(file_, -1)));
  if (!part_.empty()) checked(std::rename(part_.c_str(), path_.c_str()));
  named_draft = nullptr;
}

void DraftFile::discard() {
  if (const char* name = named_draft.exchange(nullptr)) unlink(name);
}

}  // namespace kcts
