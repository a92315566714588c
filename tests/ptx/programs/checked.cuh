// For programs that check a library's answers, on the emulator or on a GPU.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

/// A vector in device memory, which lasts as long as the program.
template <class T>
struct DeviceVector {
  explicit DeviceVector(const std::vector<T>& values) : size(values.size()) {
    cudaMalloc(&data, size * sizeof(T));
    cudaMemcpy(data, values.data(), size * sizeof(T), cudaMemcpyHostToDevice);
  }
  explicit DeviceVector(size_t count) : DeviceVector(std::vector<T>(count)) {}

  /// Prints the name, or ends the program if this holds something else.
  void must_be(const std::vector<T>& wanted, const char* name) const {
    std::vector<T> got(size);
    const cudaError_t status =
        cudaMemcpy(got.data(), data, size * sizeof(T), cudaMemcpyDeviceToHost);
    const bool is_right =
        status == cudaSuccess && cudaGetLastError() == cudaSuccess && got == wanted;
    std::printf("%s: %s\n", name, is_right ? "right" : "wrong");
    if (!is_right) std::exit(1);
  }

  size_t size;
  T* data = nullptr;
};

/// `value(i)` for each index.
template <class Value>
std::vector<int> tabulate(int count, Value value) {
  std::vector<int> values(count);
  for (int i = 0; i < count; ++i) values[i] = value(i);
  return values;
}

/// From -500 to 499, in no order.
__host__ __device__ inline int scattered(unsigned i) {
  return static_cast<int>((i + 1) * 2654435761U >> 8) % 1000 - 500;
}

/// Of `scattered` from `first` up to `end`.
inline int sum_of(int first, int end) {
  int sum = 0;
  for (int i = first; i < end; ++i) sum += scattered(i);
  return sum;
}
