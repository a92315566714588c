// The calls that emulated kernels make into the emulator. Use the CUDA/HIP spellings, not these.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kcts::emu {

struct Dim3 {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;
};

/// A place in the source. `order` rises through a translation unit.
struct Site {
  const char* file;
  int line;
  int order;
};

/// Returns how many threads gave a true `vote`.
int barrier(Site site, bool vote = false);

enum class WaveOp : uint8_t { sync, ballot, active_mask, index, up, down, butterfly };

struct WaveCall {
  WaveOp op;
  bool has_mask;  // without one, the lanes that reach the same site take part
  uint64_t mask;
  uint64_t value;
  int operand;
  int width;
  Site site;
};

uint64_t wave_call(const WaveCall& call);

enum class AccessKind : uint8_t { read, write, atomic, compare_and_swap };

/// The two halves of an atomic update. No other thread runs between them. `steers` says that the
/// old value may decide what the kernel does next, as integers' do.
uint64_t atomic_begin(void* address, size_t bytes, AccessKind kind, bool steers);
void atomic_end(void* address, size_t bytes, uint64_t value);
/// What an atomic add leaves at `address`. Some architectures flush subnormals here.
float atomic_sum(const float* address, float old, float value);
void fence();

/// Checked versions of the C library's functions.
void* copy_bytes(void* to, const void* from, size_t bytes);
void* set_bytes(void* to, int value, size_t bytes);

void* allocate_shared(const char* name, size_t bytes);
void* dynamic_shared();

[[noreturn]] void not_modelled(const char* what, Site site);
[[noreturn]] void trap(const char* what, Site site);

/// What AMD's instructions take "fp8" and "bf8" to be. NVIDIA's architectures have `none`.
enum class AmdFp8 : uint8_t { none, ocp, fnuz };

struct AmdFeatures {
  AmdFp8 fp8;
  bool fp8_mfma;
  bool fp8_saturates;
};

struct Launch {
  const char* name;
  Site site;
  Dim3 grid;
  Dim3 block;
  size_t shared_bytes;
  void (*entry)(const void* args);
  const void* args;
  size_t args_bytes;
  bool opted_in;  // to more shared memory than NVIDIA gives by default
};

/// Runs a kernel to its end. False if it was refused or stopped.
bool launch(const Launch& launch);

/// The one instance of a `__shared__` declaration, which the rewriter wraps in `Variables`.
template <class Variables>
__attribute__((no_sanitize("thread"), noinline)) Variables& shared(const char* name) {
  static void* memory = nullptr;
  if (memory == nullptr) memory = allocate_shared(name, sizeof(Variables));
  return *static_cast<Variables*>(memory);
}

}  // namespace kcts::emu
