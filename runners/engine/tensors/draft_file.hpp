#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace kcts {

/// The next contents of a file. It takes the file's place when it is published, and leaves nothing
/// behind otherwise. Failures throw std::system_error. A process has one draft at a time.
class DraftFile {
 public:
  /// Fails at once if the disk has no room for `bytes`.
  DraftFile(std::string path, uint64_t bytes);
  ~DraftFile();
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;

  void write(std::span<const std::byte> bytes) const;
  void publish();

  /// For a process that is about to end without running destructors. Safe in a signal handler.
  static void discard();

 private:
  std::string path_;
  std::string part_;  // the draft's name, once it has one; empty if `path_` is written in place
  int file_ = -1;
};

}  // namespace kcts
