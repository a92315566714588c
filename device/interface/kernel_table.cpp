#include "device/interface/kernel_table.hpp"

#include <stdexcept>

namespace kcts {
namespace {

std::map<std::string, ExportedKernel>& table() {
  static std::map<std::string, ExportedKernel> kernels;
  return kernels;
}

}  // namespace

bool export_kernel(const char* fault, const char* name, const char* file, ThreadEntry entry,
                   std::initializer_list<ValueType> parameters) {
  ExportedKernel& kernel = table()[name];
  if (*fault != '\0') return kernel.faulty_entries.emplace(fault, entry).second;
  // A kernel in a header is exported by every op that includes it.
  if (kernel.entry != nullptr && kernel.file != file) {
    throw std::logic_error(kernel.file + " and " + file + " both have a kernel called " + name);
  }
  kernel.file = file;
  kernel.parameters = parameters;
  kernel.entry = entry;
  return true;
}

ThreadEntry ExportedKernel::entry_with(const std::string& fault) const {
  const auto found = faulty_entries.find(fault);
  return found == faulty_entries.end() ? entry : found->second;
}

const std::map<std::string, ExportedKernel>& exported_kernels() { return table(); }

}  // namespace kcts
