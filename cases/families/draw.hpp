#pragma once

#include "cases/families/field.hpp"
#include "cases/text/case.hpp"

namespace rc {
class Random;
template <class T>
class Gen;
}  // namespace rc

namespace kcts {

/// What a generator may know of the architecture under test.
struct Traits {
  Index wave = 0;   // 0 for the cases that all targets share
  std::string fp8;  // none, ocp or fnuz

  // Only the basics tier reads the rest. Architecture defines them.
  std::string name = {};
  std::string vendor = {};
  Index shared_bytes = 0;
  Index max_block_threads = 0;
  std::array<Index, 3> max_block = {};
  std::array<Index, 3> max_grid = {};
  bool fp8_saturates = false;
  bool fp8_mfma = false;
  bool packed_atomic_f16 = false;
  bool packed_atomic_bf16 = false;
  std::string wmma = "none";
};

/// What is asked of a generated case.
struct Wish {
  Index budget;  // about how much work it should be at most
  Traits traits = {};
  std::string edge = {};  // the one that it must reach, if any
};

/// The choices that make one case. A field is generated when it is first read, or else at the end.
class Draw {
 public:
  /// Nothing changes the fields in `pins`. If there are any, no other size is 0 or 1.
  Draw(const std::string& op, Wish wish, const Settings& pins, rc::Random& random);

  Index between(Index least, Index most);
  bool one_in(Index n) { return between(1, n) == 1; }
  template <class T>
  T pick(const std::vector<T>& options) {
    return options[between(0, std::ssize(options) - 1)];
  }

  [[nodiscard]] Index budget() const { return wish_.budget; }
  /// For work that the family's cost leaves out.
  void divide_budget(Index factor) { wish_.budget /= factor; }
  /// The case is one that libraries and tuned kernels take: dense, with widths in whole vectors.
  [[nodiscard]] bool is_aligned() const { return is_aligned_; }

  /// The case aims at an edge, so it should be one in which a fault is sure to show.
  [[nodiscard]] bool is_aimed() const { return !pins_.empty(); }
  [[nodiscard]] bool is_pinned(const std::string& field) const { return pins_.contains(field); }

  void set(const std::string& field, const std::string& value);
  void set(const std::string& field, Index value) { set(field, std::to_string(value)); }
  void set(const std::string& field, const std::vector<Index>& list) {
    set(field, list_text(list));
  }

  /// Reading one size generates all that have not been set.
  const std::string& word(const std::string& field);
  std::vector<Index> list(const std::string& field) { return parse_list(word(field), field); }
  Index integer(const std::string& field) { return list(field).front(); }

  Case finish();

 private:
  template <class T>
  T take(const rc::Gen<T>& gen);
  void generate_sizes();

  std::string op_;
  const Fields& known_;
  Wish wish_;
  const Settings& pins_;
  rc::Random& random_;
  Settings fields_;
  bool is_aligned_;
};

}  // namespace kcts
