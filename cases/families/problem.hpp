#pragma once

#include "cases/fills/layout.hpp"
#include "cases/text/case.hpp"

namespace kcts {

/// A case with more work than this is large: its tensors are never held whole on the host, and the
/// emulator runs a sample of its blocks.
inline constexpr Index kLargeWork = Index{1} << 21;

/// The exact fill's terms are at most 2, so this many stay within the 256 that bf16 holds exactly.
inline constexpr Index kExactBf16Terms = 128;

/// A case made concrete. Building one computes no elements, so it is quick at any size.
class Problem {
 public:
  /// Refuses a case that breaks the op's contract.
  explicit Problem(const Case& source);

  // For a family's `build`.

  void add_input(const std::string& name, const Tensor& tensor,
                 const std::string& layout = "dense");
  void lay_out(const std::string& name, const std::string& layout) { layouts_[name] = layout; }
  /// Work beyond touching each element once, in units of about one element's.
  void add_work(Index work) { work_ += work; }
  void add_multiply_adds(double count) { flops_ += 2 * count; }
  /// Says that no more than this many elements of an input are read.
  void pick_from(const std::string& name, Index elements) { picked_[name] = elements; }
  [[nodiscard]] uint64_t key(const std::string& operand) const;
  /// Adds an input of the named fill. `ties` and `edges` aim at the rounding to `aim`.
  void fill_input(const std::string& name, const std::string& fill, DType dtype, const Shape& shape,
                  const std::string& layout = "dense", std::optional<DType> aim = std::nullopt);
  /// Adds an input that is summed along `axis`. The exact fill keeps at most `exact_terms` of any
  /// `terms` neighbours; the phase of the thinning follows the seed.
  void fill_summed_input(const std::string& name, const std::string& fill, DType dtype,
                         const Shape& shape, const std::string& layout, size_t axis, Index terms,
                         Index exact_terms);

  // For runners.

  [[nodiscard]] const Op& op() const { return *op_; }
  [[nodiscard]] const Call& call() const { return call_; }
  [[nodiscard]] const Answers& answers() const { return answers_; }
  [[nodiscard]] Layout layout(const std::string& name, const Shape& shape) const;
  [[nodiscard]] Index seed() const { return seed_; }
  [[nodiscard]] Index work() const { return work_; }
  [[nodiscard]] bool is_large() const { return work_ > kLargeWork; }
  /// The storage of all inputs and outputs.
  [[nodiscard]] Index bytes() const { return bytes_; }
  /// The elements that all inputs and outputs span, gaps included: the size that shrinking reduces.
  [[nodiscard]] Index elements() const { return elements_; }
  /// What a benchmark counts: operations of matrix products, and bytes that are read or written.
  [[nodiscard]] double flops() const { return flops_; }
  [[nodiscard]] Index traffic() const { return traffic_; }

  /// Computes the inputs once and keeps them, for a problem that is not large.
  void store_inputs();

 private:
  const Op* op_;
  Index seed_;
  Call call_;
  Answers answers_;
  std::map<std::string, std::string> layouts_;
  std::map<std::string, Index> picked_;
  double flops_ = 0;
  Index traffic_ = 0;
  Index work_ = 0;
  Index bytes_ = 0;
  Index elements_ = 0;
};

}  // namespace kcts
