#pragma once

#include "reference/ops/shared/offsets.hpp"

namespace kcts {

/// The types of the elements that are padded and unpadded.
inline const DTypes kJaggedTypes = {DType::f32, DType::f16, DType::bf16, DType::i32, DType::i64};

/// The list of offsets, with a member for each jagged dimension. FBGEMM calls it `offsets` in some
/// ops and `x_offsets` in others, so a user's file may have either, as a list or alone.
Operand levels_operand(const std::string& name);

/// Those offsets, outermost first. The last count up to `rows`.
std::vector<Offsets> jagged_levels(const Call& call, Index rows);

/// The columns over which a softmax and its gradient reduce: one for each segment and column of a
/// jagged matrix, over the segment's first `max_length` rows.
class JaggedColumns {
 public:
  JaggedColumns(const Call& call, const Tensor& values);

  static Operand offsets_operand();
  static std::vector<Attribute> attributes();

  /// Nothing for an element whose row takes no part.
  [[nodiscard]] std::optional<Index> column_of(Index element) const;

  [[nodiscard]] Columns all() const;

 private:
  Offsets offsets_;
  Index width_;
  Index max_length_;
};

}  // namespace kcts
