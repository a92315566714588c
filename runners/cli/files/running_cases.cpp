#include "runners/cli/files/running_cases.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts {

RunningCases::RunningCases(const std::filesystem::path& folder, bool resumes)
    : path_(path_in(folder)) {
  if (std::filesystem::exists(path_)) {
    size_ = std::filesystem::file_size(path_);
    for (const std::string& line : split(resumes ? read_text_file(path_) : "", '\n')) {
      if (line.starts_with("kcts replay ")) earlier_.emplace_back(trim(line));
    }
  }
  lines_.assign(earlier_.begin(), earlier_.end());
  file_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  write();
}

RunningCases::~RunningCases() {
  close(file_);
  if (lines_.empty()) unlink(path_.c_str());
}

void RunningCases::add(const std::string& line, bool may_stop_machine) {
  std::unique_lock lock(mutex_);
  lines_.remove(line);
  lines_.push_back(line);
  write();
  lock.unlock();
  if (may_stop_machine) fdatasync(file_);
}

void RunningCases::remove(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  if (lines_.remove(line) > 0) write();
}

void RunningCases::write() {
  std::string text = join({lines_.begin(), lines_.end()}, "\n");
  // The file never gets shorter, so one write changes it, and most need no new block.
  size_ = std::max(size_, text.size() + 1);
  text.resize(size_ - 1, ' ');
  text += '\n';
  if (file_ < 0 || pwrite(file_, text.data(), size_, 0) != std::ssize(text))
    throw RunError(fmt::format("cannot write {}: {}", path_.string(), std::strerror(errno)));
}

}  // namespace kcts
