#include "device/kernels/basics.cuh"
#include "device/kernels/vector_atomics.cuh"

namespace kcts::kernels::basics {

/// Each failure means that another thread has succeeded, so on a sound chip the tries suffice.
template <class Word>
static __device__ __forceinline__ Word add_in_a_loop(Word* slot, Word expected, Word x) {
#pragma unroll 1
  for (int64_t tries = all_threads(); tries > 0; --tries) {
    const Word seen = atomicCAS(slot, expected, expected + x);
    if (seen == expected) break;
    expected = seen;
  }
  return expected;
}

template <class Word, class Signed>
static __device__ __forceinline__ Word update(Atomic kind, Word* slot, Word start, Word x) {
  if constexpr (sizeof(Word) == 4) {
    if (kind == Atomic::sub) return atomicSub(slot, x);
    if (kind == Atomic::inc) return atomicInc(slot, x);
    if (kind == Atomic::dec) return atomicDec(slot, x);
  }
  switch (kind) {
    case Atomic::min:
      return atomicMin(reinterpret_cast<Signed*>(slot), static_cast<Signed>(x));
    case Atomic::max:
      return atomicMax(reinterpret_cast<Signed*>(slot), static_cast<Signed>(x));
    case Atomic::umin:
      return atomicMin(slot, x);
    case Atomic::umax:
      return atomicMax(slot, x);
    case Atomic::bit_and:
      return atomicAnd(slot, x);
    case Atomic::bit_or:
      return atomicOr(slot, x);
    case Atomic::bit_xor:
      return atomicXor(slot, x);
    case Atomic::exch:
      return atomicExch(slot, x);
    case Atomic::cas:  // an even x expects a value that is wrong in one bit
      return atomicCAS(slot, start ^ (~x & 1) << x / 2 % (8 * sizeof x), x);
    case Atomic::cas_loop:
      return add_in_a_loop(slot, start, x);
    default:
      return atomicAdd(slot, x);
  }
}

/// AMD's packed adds have one built-in for global memory and another for shared.
static __device__ __forceinline__ void add_pair(Type type, uint32_t* slot, uint32_t x,
                                                [[maybe_unused]] bool is_shared) {
#if defined(__HIP__) && !defined(KCTS_EMULATED)
#define KCTS_ADD_IN_SHARED(builtin, Element)                \
  using Pair = Element __attribute__((ext_vector_type(2))); \
  return static_cast<void>(                                 \
      builtin((__attribute__((address_space(3))) Pair*)slot, __builtin_bit_cast(Pair, x)))
#if __has_builtin(__builtin_amdgcn_ds_atomic_fadd_v2f16)
  if (is_shared && type == Type::f16) {
    KCTS_ADD_IN_SHARED(__builtin_amdgcn_ds_atomic_fadd_v2f16, _Float16);
  }
  if (is_shared) {
    KCTS_ADD_IN_SHARED(__builtin_amdgcn_ds_atomic_fadd_v2bf16, short);
  }
#endif
  if (is_shared) return add_halves(slot, x, spec_of(type));
#endif
  type == Type::f16 ? atomic_add_f16x2(slot, x) : atomic_add_bf16x2(slot, x);
}

static __device__ __forceinline__ void update_slot(const Updates& args, char* slots,
                                                   bool is_shared) {
  using Long = unsigned long long;
  const auto i = static_cast<uint32_t>(first_thread());
  const uint32_t slot = i % args.slots;
  if (args.type == Type::i32) {
    element<uint32_t>(args.old, i) =
        update<uint32_t, int>(args.kind, &element<uint32_t>(slots, slot),
                              element<uint32_t>(args.start, slot), element<uint32_t>(args.x, i));
  } else if (args.type == Type::i64) {
    element<Long>(args.old, i) =
        update<Long, long long>(args.kind, &element<Long>(slots, slot),
                                element<Long>(args.start, slot), element<Long>(args.x, i));
  } else if (args.type == Type::f32) {
    float* at = &element<float>(slots, slot);
    const auto x = element<float>(args.x, i);
    element<float>(args.old, i) = args.kind == Atomic::exch ? atomicExch(at, x) : atomicAdd(at, x);
  } else if (args.bytes == 4) {
    add_pair(args.type, &element<uint32_t>(slots, slot), element<uint32_t>(args.x, i), is_shared);
  } else if (args.type == Type::f16) {
    atomic_add_f16(&element<uint16_t>(slots, slot), element<uint16_t>(args.x, i));
  } else {
    atomic_add_bf16(&element<uint16_t>(slots, slot), element<uint16_t>(args.x, i));
  }
}

static __device__ __forceinline__ void copy_slots(const Updates& args, const char* from, char* to) {
#pragma unroll 1
  for (uint32_t i = threadIdx.x; i < args.slots * args.bytes / 2; i += blockDim.x)
    element<uint16_t>(to, i) = element<uint16_t>(from, i);
}

KCTS_KERNEL void basic_atomic_start_kernel(const Updates args) {
  copy_slots(args, args.start, args.end);
}
KCTS_EXPORT(basic_atomic_start_kernel);

KCTS_KERNEL void basic_global_atomic_kernel(const Updates args) {
  if (args.bytes < sizeof(uint4)) return update_slot(args, args.end, false);
#ifdef KCTS_EMULATED
  emu::not_modelled("an atomic add of a vector", KCTS_SITE);
#else
  const auto i = static_cast<uint32_t>(first_thread());
  atomic_add_vector(args.type, element<uint4>(args.end, i % args.slots), element<uint4>(args.x, i));
#endif
}
KCTS_EXPORT(basic_global_atomic_kernel);

KCTS_KERNEL void basic_shared_atomic_kernel(const Updates args) {
  char* slots = dynamic_room<char>();
  copy_slots(args, args.start, slots);
  __syncthreads();  // the slots are ready
  update_slot(args, slots, true);
  __syncthreads();  // every update has been made
  copy_slots(args, slots, args.end);
}
KCTS_EXPORT(basic_shared_atomic_kernel);

}  // namespace kcts::kernels::basics
