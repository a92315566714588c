// Host code that uses ATen and CUDA's runtime as real extensions do.
#include <ATen/core/Tensor.h>
#include <ATen/cuda/CUDAContextLight.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/neg_cuda_dispatch.h>
#include <ATen/ops/zeros.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/library.h>

void launch_gather(const float* table, const int64_t* indices, float* output, int64_t rows,
                   int64_t cols, int64_t total, bool checks_the_end, int threads,
                   cudaStream_t stream);

namespace {

at::Tensor gather(const at::Tensor& table, const at::Tensor& indices, bool checks_the_end,
                  bool checks_the_launch) {
  const c10::cuda::CUDAGuard guard(table.device());
  at::Tensor output = at::empty({indices.size(0), table.size(1)}, table.options());
  if (output.numel() == 0) return output;
  launch_gather(table.contiguous().data_ptr<float>(), indices.contiguous().data_ptr<int64_t>(),
                output.data_ptr<float>(), table.size(0), table.size(1), output.numel(),
                checks_the_end, at::cuda::getCurrentDeviceProperties()->warpSize * 4,
                c10::cuda::getCurrentCUDAStream());
  if (checks_the_launch) C10_CUDA_KERNEL_LAUNCH_CHECK();
  return output;
}

at::Tensor count_through_pinned_memory(const at::Tensor& like) {
  const at::Tensor pinned = at::empty({3}, at::dtype(at::kLong).pinned_memory(true));
  for (int i = 0; i < 3; ++i) pinned.data_ptr<int64_t>()[i] = i + 1;
  at::Tensor output = at::zeros({4}, like.options().dtype(at::kLong));
  const c10::cuda::CUDAStream stream = c10::cuda::getStreamFromPool();
  C10_CUDA_CHECK(cudaMemcpyAsync(output.data_ptr(), pinned.data_ptr(), pinned.nbytes(),
                                 cudaMemcpyHostToDevice, stream));
  stream.synchronize();
  return output;
}

}  // namespace

TORCH_LIBRARY(sample, library) {
  library.def(
      "gather(Tensor table, Tensor indices, bool checks_the_end=True, "
      "bool checks_the_launch=True) -> Tensor",
      torch::dispatch(c10::DispatchKey::CUDA, &gather));
  library.def("count_through_pinned_memory", &count_through_pinned_memory);
  library.def("negate_without_the_dispatcher", &at::cuda::neg);
}
