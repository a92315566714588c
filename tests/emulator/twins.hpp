#pragma once

#include <kcts/emu/runtime.hpp>
#include <vector>

/// A program that one check must flag, and its correct twin, which differs as little as it can.
struct Twins {
  const char* name;
  const char* arch;
  const char* kind;
  const char* evidence;  // a regular expression that the report must contain
  void (*run)(bool bad);
};

std::vector<Twins> thread_twins();
std::vector<Twins> memory_twins();
std::vector<Twins> limit_twins();
std::vector<Twins> hand_over_twins();
std::vector<Twins> path_twins();

/// Device memory that the host can read too. It is never freed.
template <class T = int>
T* device_zeros(size_t count) {
  T* data = nullptr;
  cudaMallocManaged(&data, count * sizeof(T));
  cudaMemset(data, 0, count * sizeof(T));
  return data;
}
