#pragma once

#include "reference/ops/shared/rows.hpp"

namespace kcts {

/// What jagged_index_select, its keyed form and their backwards share. `lengths` cuts the rows of
/// a tensor into segments, `batch_size` of them for each key. For each key in turn, every entry of
/// `indices` picks one of that key's segments, whole. Copies are cheap.
class PickedSegments {
 public:
  static Attribute batch_size_attribute() {
    return Attribute::integer("batch_size", "0",
                              "the segments of each key; 0 for one key with all");
  }

  /// Reads `lengths` and `indices`, and `offsets` if the call is keyed and has them.
  /// Refuses negative lengths, offsets that disagree with them, and indices outside a batch.
  explicit PickedSegments(const Call& call);

  /// The rows that all segments cover, and that the picked ones do.
  [[nodiscard]] Index rows() const { return starts_->back(); }
  [[nodiscard]] Index picked_rows() const { return picked_starts_->back(); }

  /// The picked segments of `values`, end to end. Refuses lengths that overrun it.
  [[nodiscard]] Tensor gather(const Tensor& values, const std::string& name) const;
  [[nodiscard]] Answer output_lengths() const;
  /// The adjoint of gather, from `grad` and the optional `num_output_rows`.
  [[nodiscard]] Answer grad_input(const Call& call) const;

 private:
  [[nodiscard]] Index segment_picked(Index pick) const;
  void require_rows(Index rows, const std::string& name) const;

  Tensor lengths_;
  Tensor indices_;
  Index batch_size_;
  std::shared_ptr<const std::vector<Index>> starts_;
  std::shared_ptr<const std::vector<Index>> picked_starts_;
};

}  // namespace kcts
