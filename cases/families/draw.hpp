#pragma once

#include "cases/text/case.hpp"

namespace kcts {

/// What a generator may know of the architecture under test.
struct Traits {
  Index wave;
  std::string fp8;  // none, ocp or fnuz
};

/// The choices that make one case.
class Draw {
 public:
  /// Gives a number from `least` to `most`.
  using Source = std::function<Index(Index least, Index most)>;

  /// `traits` is unset for the cases that all targets share.
  Draw(std::string op, Index budget, std::optional<Traits> traits, Source source);

  /// About how many elements the case should have at most.
  [[nodiscard]] Index budget() const { return budget_; }
  /// What is left of the budget for one more dimension.
  [[nodiscard]] Index room(Index used) const { return budget_ / std::max<Index>(used, 1); }

  Index between(Index least, Index most);
  bool one_in(Index n) { return between(1, n) == 1; }
  template <class T>
  T pick(const std::vector<T>& options) {
    return options[between(0, std::ssize(options) - 1)];
  }

  /// A size up to `most`: often 0, 1, or one either side of a multiple of a vector width, a wave, a
  /// block or one of `units`.
  Index size(Index most, const std::vector<Index>& units = {});
  /// `count` sizes that add up to about `total` at most, often skewed or with empty ones.
  std::vector<Index> ragged(Index count, Index total, const std::vector<Index>& units = {});
  /// An FP8 type. An architecture's own cases use its native flavour.
  DType fp8();

  Index set(const std::string& field, Index value);
  void set(const std::string& field, const std::string& value) { fields_[field] = value; }
  void set(const std::string& field, DType dtype) { set(field, std::string(name_of(dtype))); }
  void set(const std::string& field, const std::vector<Index>& list) {
    set(field, list_text(list));
  }
  /// The value of a choice, drawn now if it has not been set.
  const std::string& choose(const std::string& field);

  /// Draws the choices that are still open, the grid and the seed.
  Case finish();

 private:
  std::string op_;
  Index budget_;
  std::optional<Traits> traits_;
  Source source_;
  Settings fields_;
};

/// Case number `index` of an op's endless sequence for `seed`.
Case draw_case(const std::string& op, uint64_t seed, Index index, Index budget,
               const std::optional<Traits>& traits);

}  // namespace kcts
