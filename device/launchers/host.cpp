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

/// The one axis that axes [first, end) make together, if their strides allow it.
bool merge(const kernels::Axes& axes, int64_t first, int64_t end, int64_t& size, int64_t& stride) {
  size = stride = 1;
  bool is_even = true;
  for (int64_t axis = end; axis-- > first; size *= axes.sizes[axis]) {
    if (size == 1 && (axes.sizes[axis] != 1 || axis == end - 1)) stride = axes.strides[axis];
    is_even &= axes.sizes[axis] == 1 || axes.strides[axis] == size * stride;
  }
  return is_even || size == 0;
}

View as_vector(const View& view, int64_t size) {
  return {view.data, 1, 1, size, 0, 0, 1, view.bytes, view.type};
}

}  // namespace

struct Host::Tables {
  std::vector<std::vector<std::byte>> all;
  std::vector<kernels::Packing> outputs;  // that kernels write a dense copy of
};

Host::Tables& Host::tables() {
  if (tables_ == nullptr) tables_ = new Tables();
  return *tables_;
}

kernels::Axes Host::axes(const char* name, int member) const {
  const DLTensor& tensor = *kcts_find_member(call_, name, member);
  kernels::Axes all{std::min(tensor.ndim, kernels::kMostAxes), {}, {}};
  std::copy_n(tensor.shape, all.count, all.sizes);
  std::copy_n(tensor.strides, all.count, all.strides);
  return all;
}

View Host::matrix(const char* name, int split, int member) {
  const View first = view(name, member);
  if (first.bytes == 0) return first;
  if (rank(name, member) > kernels::kMostAxes) unsupported("the rank is above 8");
  const kernels::Axes all = axes(name, member);
  const int64_t at = std::clamp<int64_t>(split < 0 ? all.count + split : split, 0, all.count);
  View folded = as_vector(first, 1);
  const bool has_rows = merge(all, 0, at, folded.rows, folded.row_stride);
  if (merge(all, at, all.count, folded.cols, folded.col_stride) && has_rows) return folded;

  const View dense = scratch(first.type, folded.rows, folded.cols);
  const auto is_this = [&](const kcts_tensor& output) { return output.tensor.data == first.data; };
  if (std::any_of(call_->outputs, call_->outputs + call_->output_count, is_this)) {
    tables().outputs.push_back({first, all, dense, true});
  } else {
    pack({first, all, dense, false});
  }
  return dense;
}

View Host::packed(const View& tensor, const kernels::Axes& axes) {
  const View dense = scratch(tensor.type, 1, size_of(axes));
  pack({tensor, axes, dense, false});
  return dense;
}

void Host::pack(kernels::Packing packing) {
  const int64_t size = size_of(packing.axes);
  packing.tensor = as_vector(packing.tensor, size);
  packing.packed = as_vector(packing.packed, size);
  const Extent grid = capped({kernels::ceil_div(size, kernels::kBlock)}, kernels::kBlock);
  launch("pack_kernel", {grid, {kernels::kBlock}}, packing);
}

kcts_status Host::finish() {
  for (const kernels::Packing& output : tables().outputs) pack(output);
  return status_;
}

Host::~Host() { delete tables_; }

View Host::scratch(Type type, int64_t rows, int64_t cols) {
  const int bytes = bytes_of(type);
  void* data = call_->scratch(call_, rows * cols * bytes);
  if (data == nullptr) status_ = KCTS_UNSUPPORTED;
  return {static_cast<char*>(data), 1, rows, cols, 0, cols, 1, bytes, type};
}

void* Host::host_bytes(size_t bytes) { return tables().all.emplace_back(bytes).data(); }

const void* Host::upload_bytes(const void* data, size_t bytes) {
  const void* copy = call_->upload(call_, data, bytes);
  if (copy == nullptr) status_ = KCTS_UNSUPPORTED;
  return copy;
}

Extent Host::capped(Extent wanted, int64_t block_threads) const {
  // Enough to fill any GPU many times over, and more where each block would loop for long.
  const int64_t enough = std::clamp<int64_t>(wanted.x * wanted.y / 16, 1 << 18, 1 << 24);
  const int64_t most = std::min(enough, target().max_total_threads / block_threads);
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
  const ThreadEntry entry = found->second.entry_with(kernels_.fault);
  const kcts_image* images =
      entry == found->second.entry ? builtin_images() : kernels_.fault_images;
  if (kernels_.is_compiled && images == nullptr)
    return unsupported("this build has not compiled the fault; see KCTS_COMPILED_FAULTS");
  // A fault may hang or write out of bounds, so a real GPU gets none of its code.
  if (*kernels_.fault != '\0' && strcmp(target().kind, "emu") != 0) images = nullptr;
  start(images, kernels_.is_compiled ? nullptr : entry, kernel, geometry, arguments);
}

bool Host::runs_compiled_code() const {
  return kernels_.is_compiled || strcmp(target().kind, "cuda") == 0 ||
         strcmp(target().kind, "hip") == 0;
}

void Host::start(const kcts_image* images, ThreadEntry emulated, KernelName kernel,
                 const Geometry& geometry, ArgumentList arguments) {
  const auto [grid, block, shared_bytes] = geometry;
  if (status_ != KCTS_OK || grid.x == 0 || grid.y == 0 || grid.z == 0) return;
  // Sizes are narrowed as dim3 narrows them.
  const kcts_launch launch = {
      .size = sizeof launch,
      .name = kernel.name,
      .images = images,
      .emulated = emulated,
      .file = kernel.file,
      .line = kernel.line,
      .grid = {static_cast<uint32_t>(grid.x), static_cast<uint32_t>(grid.y),
               static_cast<uint32_t>(grid.z)},
      .block = {static_cast<uint32_t>(block.x), static_cast<uint32_t>(block.y),
                static_cast<uint32_t>(block.z)},
      .shared_bytes = shared_bytes,
      .args = nullptr,
      .args_bytes = 0,
      .arguments = arguments.begin(),
      .argument_count = arguments.size()};
  status_ = call_->launch(call_, &launch);
}

}  // namespace kcts
