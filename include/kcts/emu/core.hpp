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

/// A place in the source. `order` tells the places of a translation unit apart.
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
  bool has_mask;  // without one, the lanes that are at the same place take part
  uint64_t mask;
  uint64_t value;
  int operand;
  int width;
  Site site;

  [[nodiscard]] bool is_vote() const { return op == WaveOp::ballot || op == WaveOp::active_mask; }
};

uint64_t wave_call(const WaveCall& call);

enum class AccessKind : uint8_t { read, write, atomic, compare_and_swap };

/// The threads with which an atomic or a fence synchronises.
enum class Scope : uint8_t { block, device, system };

/// Which atomic update a thread makes.
struct Atomic {
  enum class Op : uint8_t { add, sub, exchange, min, max, bit_and, bit_or, bit_xor, inc, dec, cas };
  enum class Type : uint8_t { integer, real, f16, bf16, f16x2, bf16x2 };

  void* address;
  uint8_t bytes;
  Op op;
  Type type;
};

/// The two halves of an atomic update, which each give the old value. No other thread runs between
/// them. `steers` says that the old value may decide what the kernel does next, as integers' do.
uint64_t atomic_begin(void* address, size_t bytes, AccessKind kind, bool steers, Scope scope);
uint64_t atomic_end(Atomic atomic, uint64_t old, uint64_t next);
/// What an atomic add leaves at `address`. Some architectures flush subnormals here.
float atomic_sum(const float* address, float old, float value);
void fence(Scope scope);

/// Checked versions of the C library's functions.
void* copy_bytes(void* to, const void* from, size_t bytes);
void* set_bytes(void* to, int value, size_t bytes);
void* allocate_bytes(size_t bytes);

void* allocate_shared(const char* name, size_t bytes);
/// The bytes of this variable that are zero now are padding.
void note_padding(const void* variable);
void* dynamic_shared();

[[noreturn]] void not_modelled(const char* what, Site site);
[[noreturn]] void trap(const char* what, Site site);

/// What AMD's instructions take "fp8" and "bf8" to be. NVIDIA's architectures have `none`.
enum class AmdFp8 : uint8_t { none, ocp, fnuz };

/// Whose WMMA instructions a chip has.
enum class AmdWmma : uint8_t { none, rdna3, rdna4 };

struct AmdFeatures {
  AmdFp8 fp8;
  bool fp8_mfma;
  bool fp8_saturates;
  AmdWmma wmma;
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

/// The first thread of a launch calls this, with the arguments of `__launch_bounds__`.
void enter_kernel(const char* name, int64_t most_threads = 0, int64_t least_blocks = 0,
                  int64_t most_cluster_blocks = 0);

/// The one instance of a `__shared__` declaration, which the rewriter wraps in `Variables`.
template <class Variables>
__attribute__((no_sanitize("thread"), noinline)) Variables& shared(const char* name) {
  static void* memory = nullptr;
  if (memory == nullptr) {
    memory = allocate_shared(name, sizeof(Variables));
#if __has_builtin(__builtin_clear_padding)
    if constexpr (__is_trivially_copyable(Variables)) {
      __builtin_clear_padding(static_cast<Variables*>(memory));
      note_padding(memory);
    }
#endif
  }
  return *static_cast<Variables*>(memory);
}

}  // namespace kcts::emu
