#pragma once

#include "arch/architectures.hpp"

namespace kcts {

/// The profile that the probe writes. Of one that exists, only measured values change: all else
/// stays as it was typed, and the values that were replaced stay in a comment.
class ProfileFile {
 public:
  /// Refuses a file that is not a profile. It may refer to what is `known`.
  ProfileFile(std::string path, Architectures known);

  void record(const std::string& arch, const std::string& vendor, const Properties& measured,
              const std::string& device);
  void save() const;

 private:
  void require_loads() const;

  Architectures known_;
  std::string path_;
  std::string text_;
};

}  // namespace kcts
