#include "device/launchers/host.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <string>
#include <vector>

#include "device/interface/images.hpp"
#include "device/interface/kernel_table.hpp"

namespace kcts {
namespace {

/// Such as "(kcts::View [64 bytes], float [4 bytes])".
std::string describe(const std::vector<ValueType>& types) {
  std::string text;
  for (const ValueType& type : types) {
    char* name = abi::__cxa_demangle(type.id->name(), nullptr, nullptr, nullptr);
    text += (text.empty() ? "" : ", ") + std::string(name == nullptr ? type.id->name() : name) +
            " [" + std::to_string(type.bytes) + " bytes]";
    std::free(name);
  }
  return "(" + text + ")";
}

}  // namespace

struct Host::Tables {
  std::vector<std::vector<std::byte>> all;
};

Host::~Host() { delete tables_; }

View Host::scratch(Type type, int64_t rows, int64_t cols) {
  const int bytes = bytes_of(type);
  void* data = call_->scratch(call_, rows * cols * bytes);
  if (data == nullptr) status_ = KCTS_UNSUPPORTED;
  return {static_cast<char*>(data), 1, rows, cols, 0, cols, 1, bytes, type};
}

void* Host::host_bytes(size_t bytes) {
  if (tables_ == nullptr) tables_ = new Tables();
  return tables_->all.emplace_back(bytes).data();
}

const void* Host::upload_bytes(const void* data, size_t bytes) {
  const void* copy = call_->upload(call_, data, bytes);
  if (copy == nullptr) status_ = KCTS_UNSUPPORTED;
  return copy;
}

Extent Host::capped(Extent wanted, int64_t block_threads) const {
  // Enough to fill any GPU many times over.
  const int64_t most = std::min<int64_t>(1 << 18, target().max_total_threads / block_threads);
  const int64_t y = std::min({wanted.y, target().max_grid[1], most});
  return {std::min({wanted.x, target().max_grid[0], most / std::max<int64_t>(y, 1)}), y};
}

void Host::start_exported(KernelName kernel, const Geometry& geometry, ArgumentList arguments,
                          std::initializer_list<ValueType> types) {
  const auto refuse = [&](const std::string& why) {
    const std::string place = std::string(kernel.file) + ":" + std::to_string(kernel.line);
    fail((place + " launches " + kernel.name + why).c_str());
  };
  const auto found = exported_kernels().find(kernel.name);
  if (found == exported_kernels().end()) return refuse(", which no KCTS_EXPORT names");
  const std::vector<ValueType>& parameters = found->second.parameters;
  if (!std::equal(types.begin(), types.end(), parameters.begin(), parameters.end())) {
    return refuse(" with " + describe(types) + ", but it takes " + describe(parameters));
  }
  // A fault may hang or write out of bounds, so it gets no code that a real GPU could run.
  const kcts_image* images = *fault_ == '\0' ? builtin_images() : nullptr;
  start(images, found->second.entry_with(fault_), kernel, geometry, arguments);
}

void Host::start(const kcts_image* images, ThreadEntry emulated, KernelName kernel,
                 const Geometry& geometry, ArgumentList arguments) {
  const auto [grid, block, shared_bytes] = geometry;
  if (status_ != KCTS_OK || grid.x == 0 || grid.y == 0) return;
  // Sizes are narrowed as dim3 narrows them.
  const kcts_launch launch = {
      .size = sizeof launch,
      .name = kernel.name,
      .images = images,
      .emulated = emulated,
      .file = kernel.file,
      .line = kernel.line,
      .grid = {static_cast<uint32_t>(grid.x), static_cast<uint32_t>(grid.y), 1},
      .block = {static_cast<uint32_t>(block.x), static_cast<uint32_t>(block.y), 1},
      .shared_bytes = shared_bytes,
      .args = nullptr,
      .args_bytes = 0,
      .arguments = arguments.begin(),
      .argument_count = arguments.size()};
  status_ = call_->launch(call_, &launch);
}

}  // namespace kcts
