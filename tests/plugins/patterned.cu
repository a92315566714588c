// Two kernels that are each wrong for one pattern of offsets. On the cpu target they are plain
// loops.
#include <cuda_runtime.h>
#include <kcts/plugin.h>

#include <string>

using Index = int64_t;

/// An empty segment after one of 40 rows or more gets that one's last row, and not padding.
struct Padding {
  const float* values;
  const Index* offsets;
  Index length;
  Index cols;

  __host__ __device__ float operator()(Index i) const {
    const Index segment = i / cols / length;
    const Index row = offsets[segment] + i / cols % length;
    if (row < offsets[segment + 1]) return values[row * cols + i % cols];
    const bool is_wrong = segment > 0 && offsets[segment + 1] == row && row == offsets[segment] &&
                          row - offsets[segment - 1] >= 40;
    return is_wrong ? values[(row - 1) * cols + i % cols] : 0;
  }
};

/// For one feature. A bag of 37 indices after a bag of one loses its last.
struct Pooling {
  const float* weights;
  const Index* indices;
  const Index* offsets;
  Index cols;

  __host__ __device__ float operator()(Index i) const {
    const Index bag = i / cols;
    const Index first = offsets[bag];
    Index end = offsets[bag + 1];
    if (bag > 0 && end - first == 37 && first - offsets[bag - 1] == 1) --end;
    float sum = 0;
    for (Index at = first; at < end; ++at) sum += weights[indices[at] * cols + i % cols];
    return sum;
  }
};

template <class Element>
static __global__ void fill(Element element, float* out, Index size) {
  const Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < size) out[i] = element(i);
}

static Index size_of(const DLTensor& tensor) {
  Index size = 1;
  for (int axis = 0; axis < tensor.ndim; ++axis) size *= tensor.shape[axis];
  return size;
}

static bool is_plain(const DLTensor& tensor) {
  Index stride = 1;
  for (int axis = tensor.ndim; axis-- > 0; stride *= tensor.shape[axis]) {
    if (tensor.shape[axis] > 1 && tensor.strides[axis] != stride) return false;
  }
  return tensor.dtype.bits == (tensor.dtype.code == kDLInt ? 64 : 32);
}

template <class Element>
static kcts_status compute(const kcts_call* call, Element element) {
  const DLTensor& out = call->outputs[0].tensor;
  auto* to = static_cast<float*>(out.data);
  const Index size = size_of(out);
  if (call->target->kind == std::string("cpu")) {
    for (Index i = 0; i < size; ++i) to[i] = element(i);
  } else if (size > 0) {
    // clang-format off
    fill<<<static_cast<unsigned>((size + 255) / 256), 256>>>(element, to, size);
    // clang-format on
  }
  return KCTS_OK;
}

static kcts_status run(const kcts_call* call) {
  const DLTensor& out = call->outputs[0].tensor;
  bool is_offered = is_plain(out) && out.dtype.code == kDLFloat;
  for (size_t i = 0; i < call->input_count; ++i) is_offered &= is_plain(call->inputs[i].tensor);
  const auto floats = [&](const char* name) {
    return static_cast<const float*>(kcts_find_tensor(call, name)->data);
  };
  const auto integers = [&](const char* name, Index member = -1) {
    return static_cast<const Index*>(kcts_find_member(call, name, member)->data);
  };
  if (call->op == std::string("embedding_bag")) {
    if (!is_offered || size_of(*kcts_find_tensor(call, "weights_offsets")) != 1)
      return KCTS_UNSUPPORTED;
    return compute(call, Pooling{floats("dev_weights"), integers("indices"), integers("offsets"),
                                 out.shape[1]});
  }
  if (!is_offered || kcts_count_members(call, "offsets") != 1 ||
      kcts_attribute_is(call, "padding_value", "0") == 0)
    return KCTS_UNSUPPORTED;
  return compute(call, Padding{floats("values"), integers("offsets", 0), out.shape[1],
                               out.ndim == 3 ? out.shape[2] : 1});
}

const kcts_plugin* kcts_plugin_entry() {
  const auto offers = [](const char* op) {
    return op == std::string("embedding_bag") || op == std::string("jagged_to_padded_dense") ? 1
                                                                                             : 0;
  };
  static const kcts_plugin plugin = {KCTS_ABI_VERSION, sizeof plugin, "patterned", offers, run,
                                     nullptr,          nullptr};
  return &plugin;
}
