#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace kcts {

/// How a matrix unit adds: it aligns `block` products to the largest exponent, truncates each to
/// `alignment_bits` of fraction, adds them to the running sum, and keeps `sum_bits` of fraction.
struct Accumulator {
  enum class Order : uint8_t {
    together,      // the running sum is aligned with the products
    sum_last,      // the products are added up first
    halves,        // as sum_last, with even and odd products apart
    floored,       // each half of the block is added up first, and every alignment rounds down
    complemented,  // a term whose sign opposes the running sum's is one aligned unit too large
  };
  static constexpr std::array<const char*, 5> kOrderNames = {"together", "sum_last", "halves",
                                                             "floored", "complemented"};

  int64_t block = 1;
  int64_t alignment_bits = 23;
  int64_t sum_bits = 23;
  bool truncates = false;  // the sum; otherwise it is rounded to nearest even
  bool known = false;      // false for the conservative stand-in
  Order order = Order::together;
  bool flushes_subnormals = false;  // of the operands
  bool exact = true;                // whether a sum that fits in its bits comes out unchanged

  /// RDNA3's unit flushes the subnormals of bf16, and keeps those of f16.
  [[nodiscard]] bool flushes(bool is_bf16) const {
    return flushes_subnormals || (is_bf16 && order == Order::complemented);
  }
  /// Such an entry stands for IEEE additions in some order: it gives their bound, not their bits.
  [[nodiscard]] bool adds_in_f32() const {
    return alignment_bits == 23 && sum_bits == 23 && !truncates;
  }

  bool operator==(const Accumulator&) const = default;
};

struct Architecture {
  static constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

  std::string name;
  std::string vendor;
  std::string fp8 = "none";  // the flavour that the hardware converts: none, ocp or fnuz
  int64_t wave = 0;
  int64_t shared_bytes = 0;
  int64_t shared_bytes_without_opt_in = kNoLimit;
  bool fp8_mfma = false;      // CDNA's matrix instructions on that flavour
  std::string wmma = "none";  // RDNA's matrix instructions: none, rdna3, or rdna4, which has FP8
  bool packed_atomic_f16 = false;
  bool packed_atomic_bf16 = false;
  int64_t max_block_threads = 0;
  std::array<int64_t, 3> max_block{};
  std::array<int64_t, 3> max_grid{};
  int64_t max_threads_per_dimension = kNoLimit;
  int64_t max_total_threads = kNoLimit;
  Accumulator fp8_accumulator;
  Accumulator b16_accumulator;
  bool fp8_mma_via_f16 = false;  // PTX's mma on FP8 runs on the 16-bit unit
  bool fp8_saturates = false;    // whether its conversion gives the largest value on overflow
  bool atomics_flush_subnormals = false;  // f32 adds in global memory
  std::string defect;                     // see defects.hpp; only the emulator may act on it
};

/// Keys of an architecture's entry, with their values as TOML writes them.
using Properties = std::vector<std::pair<std::string, std::string>>;

/// Leaves out what has no limit or is not known.
Properties properties_of(const Architecture& arch);

/// A phrase for each way in which `arch` differs from the built-in entry of its name, or has an
/// accumulator narrower than all known ones.
std::vector<std::string> departures_of(const Architecture& arch);

/// The built-in architectures, and those that users' files add. A name may be a product's, as in
/// MI300X, or another spelling, as in sm90, sm_90a or gfx942:sramecc+:xnack-.
class Architectures {
 public:
  Architectures();

  /// Adds a TOML file's architectures. One whose name exists already is changed.
  void add_file(const std::string& path);
  void add_text(std::string_view text, const std::string& path);

  [[nodiscard]] const std::map<std::string, Architecture>& all() const { return entries_; }
  /// The table's spelling, whether or not it is listed. A name that means nothing stays as it is.
  [[nodiscard]] std::string canonical(const std::string& name) const;
  [[nodiscard]] const Architecture& find(const std::string& name) const;
  /// An sm_N or gfxN that the table lacks is `unlisted`. Any other unknown name is refused.
  [[nodiscard]] Architecture find_or_unlisted(const std::string& name) const;
  /// For hardware that is not in the table: the vendor's limits, and unknown accumulators.
  [[nodiscard]] Architecture unlisted(const std::string& name, const std::string& vendor) const;
  /// For outputs from nobody knows where. `fp8` is the operands' flavour: none, ocp or fnuz.
  /// It has the narrowest accumulators among the architectures that have that flavour.
  [[nodiscard]] Architecture unnamed(const std::string& fp8) const;

  /// The architecture that the profiles describe, or nothing unless there is exactly one.
  [[nodiscard]] std::string only_profiled() const;
  /// `departures_of` a profiled entry. With an empty name, or `unnamed`'s, those of all of them.
  [[nodiscard]] std::vector<std::string> departures(const std::string& name) const;

 private:
  Architecture blank_;
  std::map<std::string, Architecture> vendors_;
  std::map<std::string, Architecture> entries_;
  std::map<std::string, std::string> products_;  // to the names of their architectures
  std::set<std::string> profiled_;
};

}  // namespace kcts
