#include "runners/cli/files/inputs_kept.hpp"

#include <filesystem>

#include "runners/results/reader.hpp"
#include "support/error.hpp"

namespace kcts {

void require_inputs_kept(std::initializer_list<Paths> inputs, const Paths& outputs,
                         const char* option) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  for (const std::string& output : outputs) {
    // This sees through `new/..`, where the folder is yet to be made.
    const fs::path written = fs::weakly_canonical(output, ignored);
    if (!fs::is_regular_file(written, ignored)) continue;
    for (const Paths& group : inputs) {
      for (const std::string& input : group) {
        const std::string read = results_path(input);
        require(!fs::equivalent(read, written, ignored),
                "{} is an input, and would be lost when {} is written; choose another {}", read,
                output, option);
      }
    }
  }
}

}  // namespace kcts
