// How an op of the basics tier is defined.
#pragma once

#include "cases/basics/basics.hpp"

namespace kcts {

/// Its cases' fields are its attributes, of which the numbers are sizes, and then `data`.
struct Basic {
  /// What a case tests, and the others on which its verdict rests. No chain of these comes back to
  /// where it began, or neither end of it could be a cause.
  struct Subject {
    std::string primitive;
    Names uses;
  };

  std::string name;
  /// The fields of its cases on a chip. Those for which `lacks` has a reason are dropped.
  Names (*cases)(const Traits& chip);
  Subject (*subject)(const Case&);
  /// Why a chip cannot run a call, or else nothing. Too many `threads` need no mention.
  std::string (*lacks)(const Attributes&, const Traits& chip) = nullptr;
  void (*build)(const Case&, Problem&) = [](const Case&, Problem&) {};
  Fields data = {};
  /// The fields that choose the primitive, which shrinking leaves alone.
  Names fixed = {};
};

std::vector<Basic> memory_basics();
std::vector<Basic> thread_basics();
std::vector<Basic> arithmetic_basics();
const Basic* find_basic(const std::string& op);

namespace primitive {

inline constexpr const char* kCopy = "copy to and from the device";
inline constexpr const char* kStore = "store";
inline constexpr const char* kArguments = "kernel arguments";
inline constexpr const char* kThreadIndices = "thread indices";
inline constexpr const char* kBlockIndices = "block indices";
inline constexpr const char* kLaunch = "launch of many blocks and threads";
inline constexpr const char* kParallelStore = "store by many threads";
inline constexpr const char* kLoad = "load";
inline constexpr const char* kShared = "shared memory";
inline constexpr const char* kBarrier = "barrier";
inline constexpr const char* kWaveBarrier = "wave barrier";
inline constexpr const char* kShuffle = "shuffle";
inline constexpr const char* kVote = "vote";
inline constexpr const char* kVectorAtomic = "vector atomic add";

/// `kind` is as in basic_atomic.
std::string atomic(const std::string& kind, DType dtype = DType::i32, bool is_packed = false);
std::string conversion(DType from, DType to);
std::string matrix(const std::string& unit, DType dtype);

/// What any kernel needs in a launch of this size, with `more` after them.
Names of_launch(Index blocks, Index threads, const Names& more = {});

}  // namespace primitive

/// Whether the chip converts and multiplies this FP8 type.
inline bool is_native(DType dtype, const Traits& chip) {
  return is_fp8(dtype) && chip.fp8 == (is_fnuz(dtype) ? "fnuz" : "ocp");
}

inline bool has_packed_atomic(DType dtype, const Traits& chip) {
  return dtype == DType::f16 ? chip.packed_atomic_f16 : chip.packed_atomic_bf16;
}

/// They came to NVIDIA's chips with the packed add of bf16.
inline bool has_vector_atomics(const Traits& chip) {
  return chip.vendor == "nvidia" && chip.packed_atomic_bf16;
}

/// Of the largest one-dimensional block.
inline Index most_threads(const Traits& chip) {
  return std::min(chip.max_block_threads, chip.max_block[0]);
}

/// As many whole waves as fit in a block, up to `threads`.
inline Index whole_waves(const Traits& chip, Index threads = 1024) {
  return std::max<Index>(std::min(threads, most_threads(chip)) / chip.wave, 1) * chip.wave;
}

inline std::string lacks_shared(Index bytes, const Traits& chip) {
  return bytes > chip.shared_bytes ? "a block does not have so much shared memory" : "";
}

}  // namespace kcts
