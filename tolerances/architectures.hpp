#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

namespace kcts {

/// How a matrix unit adds: it aligns `block` products to the largest exponent, truncates each to
/// `alignment_bits` of fraction, adds them to the running sum, and keeps `sum_bits` of fraction.
struct Accumulator {
  enum class Order : uint8_t {
    together,  // the running sum is aligned with the products
    sum_last,  // the products are added up first
    halves,    // as sum_last, with even and odd products apart
  };
  static constexpr std::array<const char*, 3> kOrderNames = {"together", "sum_last", "halves"};

  int64_t block = 1;
  int64_t alignment_bits = 23;
  int64_t sum_bits = 23;
  bool truncates = false;  // the sum; otherwise it is rounded to nearest even
  bool known = false;      // false for the conservative stand-in
  Order order = Order::together;
  bool flushes_subnormals = false;  // of the operands
  bool exact = true;                // whether a sum that fits in its bits comes out unchanged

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
  bool fp8_mfma = false;  // CDNA's matrix instructions on that flavour
  bool packed_atomic_f16 = false;
  bool packed_atomic_bf16 = false;
  int64_t max_block_threads = 0;
  std::array<int64_t, 3> max_block{};
  std::array<int64_t, 3> max_grid{};
  int64_t max_threads_per_dimension = kNoLimit;
  int64_t max_total_threads = kNoLimit;
  Accumulator fp8_accumulator;
  Accumulator b16_accumulator;
  bool fp8_saturates = false;  // whether its conversion gives the largest value on overflow
  bool atomics_flush_subnormals = false;  // f32 adds in global memory
};

/// Keys of an architecture's entry, with their values as TOML writes them.
using Properties = std::vector<std::pair<std::string, std::string>>;

/// Leaves out what has no limit or is not known.
Properties properties_of(const Architecture& arch);

/// The built-in architectures, and those that users' files add.
class Architectures {
 public:
  Architectures();

  /// Adds a TOML file's architectures. One whose name exists already is changed.
  void add_file(const std::string& path);

  [[nodiscard]] const std::map<std::string, Architecture>& all() const { return entries_; }
  [[nodiscard]] const Architecture& find(const std::string& name) const;
  /// For hardware that is not in the table: the vendor's limits, and unknown accumulators.
  [[nodiscard]] Architecture unlisted(const std::string& name, const std::string& vendor) const;
  /// For outputs from nobody knows where. `fp8` is the operands' flavour: none, ocp or fnuz.
  [[nodiscard]] Architecture unnamed(const std::string& fp8) const;

 private:
  void add(std::string_view text, const std::string& path);

  Architecture blank_;
  std::map<std::string, Architecture> vendors_;
  std::map<std::string, Architecture> entries_;
};

}  // namespace kcts
