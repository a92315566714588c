#include "support/loaded_libraries.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <filesystem>

namespace kcts {

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* list) {
        // The program itself has no name here, and the kernel's library no path.
        const std::filesystem::path path = library->dlpi_name;
        if (path.has_parent_path())
          static_cast<std::vector<std::string>*>(list)->push_back(std::filesystem::absolute(path));
        return 0;
      },
      &paths);
  return paths;
}

std::string trouble_loading(const std::string& name) {
  const std::string error = dlerror();
  const bool is_absent =
      error.starts_with(name + ": ") &&
      (error.ends_with(std::strerror(ENOENT)) || error.ends_with(std::strerror(ENOTDIR)));
  return is_absent ? "" : error;
}

}  // namespace kcts
