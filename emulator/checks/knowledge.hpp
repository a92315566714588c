#pragma once

#include <cstdint>
#include <memory>

namespace kcts::emu {

/// A vector clock: for each key, the time before which its accesses are known to have happened.
/// Copies share their structure, so a hand-over costs what it adds and not all that is known.
class Knowledge {
 public:
  [[nodiscard]] bool empty() const { return root_ == nullptr; }
  /// 0 if nothing is known. Keys start at 1.
  [[nodiscard]] uint32_t time_of(uint64_t key) const;
  void learn(uint64_t key, uint32_t time) { root_ = with(root_, key, time); }
  void learn(const Knowledge& other) { root_ = joined(root_, other.root_); }

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  static Tree with(const Tree& tree, uint64_t key, uint32_t time);
  static Tree joined(const Tree& a, const Tree& b);

  Tree root_;
};

}  // namespace kcts::emu
