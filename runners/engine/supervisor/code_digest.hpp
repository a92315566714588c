#pragma once

#include <string>
#include <vector>

namespace kcts {

/// What an implementation has loaded, as its worker reports it.
struct LoadedCode {
  std::vector<std::string> files;
  std::vector<std::string> distributions;  // of Python, each as text that names a release
};

/// A digest of an implementation's code, which does not depend on where that is kept.
std::string code_digest(const std::string& implementation, const LoadedCode& loaded);

/// Of the sources that this program was built from.
extern const char* const kSourceDigest;

}  // namespace kcts
