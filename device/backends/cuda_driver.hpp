// NVIDIA's driver is loaded on first use, so that kcts starts without one.
#pragma once

#include <cuda.h>

#include <string>

namespace kcts::cuda_driver {

bool is_installed();
/// These throw RunError.
void* symbol(const char* name);
void check(CUresult result, const char* call);

std::string error_text(CUresult result);

}  // namespace kcts::cuda_driver

// cuda.h maps names to their versioned symbols by macros, so the name is expanded first.
#define KCTS_TEXT(name) #name
#define KCTS_CU(name) \
  reinterpret_cast<decltype(&(name))>(::kcts::cuda_driver::symbol(KCTS_TEXT(name)))
#define KCTS_CHECK(name, ...) ::kcts::cuda_driver::check(KCTS_CU(name)(__VA_ARGS__), #name)
