#pragma once

#include <set>

#include "cases/families/field.hpp"
#include "cases/fills/layout.hpp"
#include "cases/text/case.hpp"

namespace kcts {

/// A case with more work than this is large: its tensors are never held whole on the host, and the
/// emulator runs a sample of its blocks.
inline constexpr Index kLargeWork = Index{1} << 21;

/// The exact fill's terms are at most 2, so this many stay within the 256 that bf16 holds exactly.
inline constexpr Index kExactBf16Terms = 128;

/// The most indices that a large case makes a reference sort: 2^32 threads at 64 each, and one
/// more.
inline constexpr Index kMostSorted = (Index{1} << 26) + 1;

/// `count` sizes, as even as its factors allow, whose product is `size`.
Shape factored(Index size, Index count);

/// A case made concrete. Building one computes no elements, so it is quick at any size.
class Problem {
 public:
  /// Refuses a case that breaks the op's contract.
  explicit Problem(const Case& source);

  // For a family's `build`. Each operand gets the rank, type, layout and fill that its fields name.

  void add_input(const std::string& name, Tensor tensor);
  /// `ties` and `edges` aim at the rounding to `aim`.
  void fill_input(const std::string& name, const Shape& shape,
                  std::optional<DType> aim = std::nullopt);
  /// Adds an input that is summed along `axis`. The exact fill keeps at most `exact_terms` of any
  /// `terms` neighbours; the phase of the thinning follows the seed.
  void fill_summed_input(const std::string& name, const Shape& shape, size_t axis = 0,
                         Index terms = 1, Index exact_terms = kExactBf16Terms);
  /// Adds `count` indices into `rows` rows, in the case's `pattern`.
  void add_indices(const std::string& name, Index count, Index rows);
  /// Adds a list of sizes, as i64.
  void add_sizes(const std::string& name, const std::vector<Index>& sizes);
  /// These three overrule the operand's field, and come before it is added.
  void lay_out(const std::string& name, const std::string& layout) { layout_names_[name] = layout; }
  void set_type(const std::string& name, DType dtype) { types_[name] = dtype; }
  void keep_rank(const std::string& name) { in_base_rank_.insert(name); }
  [[nodiscard]] uint64_t key(const std::string& operand) const;
  [[nodiscard]] DType type_of(const std::string& operand) const;

  /// Work beyond touching each element once, in units of about one element's.
  void add_work(Index work) { work_ += work; }
  void add_multiply_adds(double count) { flops_ += 2 * count; }
  /// Says that no more than this many elements of an input are read.
  void pick_from(const std::string& name, Index elements) { picked_[name] = elements; }
  /// Says that the reference sorts this many indices, and refuses more than it can hold.
  static void sort_indices(Index count);

  // For runners.

  [[nodiscard]] const Op& op() const { return *op_; }
  [[nodiscard]] const Call& call() const { return call_; }
  [[nodiscard]] const Answers& answers() const { return answers_; }
  [[nodiscard]] const Layout& layout(const std::string& name) const { return layouts_.at(name); }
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
  /// Null if no field of that role is about the operand.
  [[nodiscard]] const Field* field_for(const std::string& operand, Field::Role role) const;
  [[nodiscard]] const std::string& fill_of(const std::string& operand) const;
  [[nodiscard]] std::string layout_name(const std::string& operand, bool is_input) const;
  [[nodiscard]] Shape in_rank(const std::string& operand, Shape shape) const;
  [[nodiscard]] bool is_named_by(const std::string& field, const std::string& operand) const;
  [[nodiscard]] bool is_retyped(const std::string& operand) const;
  void count(const std::string& name, const Tensor& tensor);

  const Op* op_;
  const Fields* fields_;
  const Case* source_;  // only while it is being built
  Index seed_;
  Call call_;
  Answers answers_;
  std::map<std::string, std::string> layout_names_;
  std::map<std::string, DType> types_;
  std::set<std::string> in_base_rank_;
  std::map<std::string, Layout> layouts_;
  std::map<std::string, Index> picked_;
  double flops_ = 0;
  Index traffic_ = 0;
  Index work_ = 0;
  Index bytes_ = 0;
  Index elements_ = 0;
};

}  // namespace kcts
