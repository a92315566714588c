// CUDA's vector types, with CUDA's alignments.
#pragma once

// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses): CUDA's names

#define KCTS_VECTORS(name, T)                                                   \
  struct name##1 { T x; };                                                      \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                            \
  struct name##3 { T x, y, z; };                                                \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  inline name##1 make_##name##1(T x) { return {x}; }                            \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                    \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }            \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

KCTS_VECTORS(char, signed char)
KCTS_VECTORS(uchar, unsigned char)
KCTS_VECTORS(short, short)
KCTS_VECTORS(ushort, unsigned short)
KCTS_VECTORS(int, int)
KCTS_VECTORS(uint, unsigned)
KCTS_VECTORS(long, long)
KCTS_VECTORS(ulong, unsigned long)
KCTS_VECTORS(longlong, long long)
KCTS_VECTORS(ulonglong, unsigned long long)
KCTS_VECTORS(float, float)
KCTS_VECTORS(double, double)
#undef KCTS_VECTORS

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned nx = 1, unsigned ny = 1, unsigned nz = 1) : x(nx), y(ny), z(nz) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};

// NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)
