#include "runners/cli/files/line_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts {

namespace fs = std::filesystem;

LineFile::LineFile(std::string path)
    : path_(std::move(path)),
      file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
  if (file_ >= 0) return;
  const int error = errno;
  const std::string message = fmt::format("cannot write {}: {}", path_, std::strerror(error));
  if (error == ENOSPC || error == EDQUOT) throw RunError(message);
  throw InputError(message);
}

LineFile::~LineFile() { close(file_); }

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the file
void LineFile::append(const std::string& lines) {
  const off_t before = lseek(file_, 0, SEEK_END);
  for (size_t done = 0; done < lines.size();) {
    const ssize_t count = write(file_, lines.data() + done, lines.size() - done);
    if (count < 0) {
      const std::string message = fmt::format("cannot write {}: {}", path_, std::strerror(errno));
      std::ignore = ftruncate(file_, before);  // if this fails too, readers skip the part line
      throw RunError(message);
    }
    done += count;
  }
}

void replace_file(const std::string& path, const std::string& text) {
  replace_file(path, [&](LineFile& file) { file.append(text); });
}

void replace_file(const std::string& path, const std::function<void(LineFile&)>& write) {
  const auto write_to = [&](const std::string& name) {
    LineFile file(name);
    write(file);
  };
  std::error_code error;
  // A rename would put a plain file in the place of a link or a device, such as /dev/stdout.
  if (fs::exists(path, error) && !fs::is_regular_file(path, error)) return write_to(path);
  const std::string target = fs::weakly_canonical(path);
  const std::string draft = fmt::format("{}.{}.part", target, getpid());
  require(fs::is_directory(fs::absolute(target).parent_path(), error),
          "cannot write {}: its folder does not exist", path);
  try {
    fs::remove(draft);
    write_to(draft);
    if (fs::exists(target)) fs::permissions(draft, fs::status(target).permissions());
    fs::rename(draft, target);
  } catch (const std::exception&) {
    fs::remove(draft, error);
    throw;
  }
}

void add_lines(const std::string& path, const std::string& old, const std::string& lines) {
  const std::string end =
      old.find("\r\n") != std::string::npos                                        ? "\r\n"
      : old.find('\r') != std::string::npos && old.find('\n') == std::string::npos ? "\r"
                                                                                   : "\n";
  const bool open_line = !old.empty() && old.back() != '\n' && old.back() != '\r';
  LineFile(path).append((open_line ? end : "") + join(split(lines, '\n'), end));
}

std::string fresh_path(const std::string& folder, const std::string& stem) {
  make_folder(folder);
  const fs::path path = fs::path(folder) / (stem + ".jsonl");
  for (int number = 1; fs::exists(path); ++number) {
    const fs::path aside = aside_path(folder, stem, number);
    if (!fs::exists(aside)) fs::rename(path, aside);
  }
  return path;
}

std::string aside_path(const std::string& folder, const std::string& stem, int number) {
  return fs::path(folder) / fmt::format("{}.{}.jsonl", stem, number);
}

bool path_exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

void make_folder(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  require(!error, "cannot make the folder {}: {}", folder, error.message());
}

}  // namespace kcts
