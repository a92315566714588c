// The special function unit of NVIDIA's GPUs (MUFU), bit for bit as Hopper's was measured. It is
// a quadratic interpolator, like that of Oberman and Siu (2005). It flushes subnormals to zero.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace kcts::emu::nvidia {

float reciprocal(float x);
float reciprocal_root(float x);
float root(float x);
float power_of_two(float x);
float logarithm(float x);
/// These include the multiplication by 1 / 2π, towards zero, that ptxas puts before the unit.
float sine(float radians);
float cosine(float radians);

/// These read and write only the high 32 bits.
double coarse_reciprocal(double x);
double coarse_reciprocal_root(double x);

/// Over a segment, on which x goes from 0 to 1.
struct Parabola {
  int32_t constant;   // in units of 2^-26
  int32_t slope;      // 2^-24
  int32_t curvature;  // 2^-24
};

template <size_t kSegments>
struct Table {
  int32_t bias;  // 2^-41
  std::array<Parabola, kSegments> segments;
};

}  // namespace kcts::emu::nvidia
