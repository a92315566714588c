#include "device/kernels/host.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

namespace kcts {
namespace {

struct TypeEntry {
  std::string_view name;
  int code;
  int bits;
};

/// In the order of Type.
constexpr std::array<TypeEntry, 12> kTypes = {{{"f32", kDLFloat, 32},
                                               {"f16", kDLFloat, 16},
                                               {"bf16", kDLBfloat, 16},
                                               {"e4m3fn", KCTS_DL_E4M3FN, 8},
                                               {"e5m2", KCTS_DL_E5M2, 8},
                                               {"e4m3fnuz", KCTS_DL_E4M3FNUZ, 8},
                                               {"e5m2fnuz", KCTS_DL_E5M2FNUZ, 8},
                                               {"e8m0", KCTS_DL_E8M0, 8},
                                               {"e2m1", KCTS_DL_E2M1, 8},
                                               {"i32", kDLInt, 32},
                                               {"i64", kDLInt, 64},
                                               {"u8", kDLUInt, 8}}};

template <class Matches>
Type find_type(Matches matches) {
  return static_cast<Type>(std::find_if(kTypes.begin(), kTypes.end(), matches) - kTypes.begin());
}

}  // namespace

struct Host::Tables {
  std::vector<std::vector<std::byte>> all;
};

Host::~Host() { delete tables_; }

const char* Host::word(const char* attribute) const {
  for (const kcts_attribute& entry : std::span(call_->attributes, call_->attribute_count)) {
    if (std::string_view(entry.name) == attribute) return entry.value;
  }
  return "";
}

bool Host::is(const char* attribute, const char* value) const {
  return std::string_view(word(attribute)) == value;
}
float Host::real(const char* attribute) const {
  return static_cast<float>(std::strtod(word(attribute), nullptr));
}
int64_t Host::integer(const char* attribute) const {
  return std::strtoll(word(attribute), nullptr, 10);
}

Type Host::type(const char* attribute) const {
  return find_type([&](const TypeEntry& entry) { return entry.name == word(attribute); });
}

const DLTensor* Host::find(const char* name, int member) const {
  const std::string wanted = member < 0 ? name : name + ("." + std::to_string(member));
  for (const auto tensors : {std::span(call_->inputs, call_->input_count),
                             std::span(call_->outputs, call_->output_count)}) {
    for (const kcts_tensor& entry : tensors) {
      if (entry.name == wanted) return &entry.tensor;
    }
  }
  return nullptr;
}

View Host::view(const char* name, int member) const {
  const DLTensor* tensor = find(name, member);
  if (tensor == nullptr) return {};
  const auto size = [&](int back) {
    return back <= tensor->ndim ? tensor->shape[tensor->ndim - back] : 1;
  };
  const auto stride = [&](int back) {
    return back <= tensor->ndim ? tensor->strides[tensor->ndim - back] : 0;
  };
  const int bits = tensor->dtype.bits * tensor->dtype.lanes;
  return {static_cast<char*>(tensor->data) + tensor->byte_offset,
          size(3),
          size(2),
          size(1),
          stride(3),
          stride(2),
          stride(1),
          bits / 8,
          find_type([&](const TypeEntry& entry) {
            return entry.code == tensor->dtype.code && entry.bits == bits;
          })};
}

int Host::rank(const char* name) const { return find(name, -1)->ndim; }

int Host::members(const char* list) const {
  int count = 0;
  while (has(list, count)) ++count;
  return count;
}

View Host::scratch(Type type, int64_t rows, int64_t cols) {
  const int bytes = kTypes.at(static_cast<size_t>(type)).bits / 8;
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

void Host::launch(kcts_launch launch, Extent grid, Extent block, size_t shared_bytes) {
  if (status_ != KCTS_OK || grid.x == 0 || grid.y == 0) return;
  // Narrowed as dim3 does.
  const auto set = [](uint32_t* size, Extent extent) {
    std::copy_n(
        std::array{static_cast<uint32_t>(extent.x), static_cast<uint32_t>(extent.y), 1U}.begin(), 3,
        size);
  };
  set(launch.grid, grid);
  set(launch.block, block);
  launch.shared_bytes = shared_bytes;
  status_ = call_->launch(call_, &launch);
}

void Host::unsupported(const char* why) {
  call_->explain(call_, why);
  status_ = KCTS_UNSUPPORTED;
}

}  // namespace kcts
