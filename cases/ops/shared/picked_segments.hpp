#pragma once

#include "cases/families/family.hpp"

namespace kcts {

/// What the cases of jagged_index_select, its keyed form and their backwards share. There are
/// `segments` segments, rounded up to whole batches, whose lengths go round the list `lengths`;
/// then `tail` rows that belong to none. `count` indices pick from them. Rows have `cols` columns,
/// except in the keyed form, whose tensors are vectors.
struct PickedSegmentsCase {
  enum class Form : uint8_t { plain, keyed };

  static Family forward(const std::string& name, Form form);
  static Family backward(const std::string& name, Form form);

  /// Adds the lengths, indices and (if keyed) offsets, and then `values`.
  static void build_forward(const Case& c, Problem& problem);
};

}  // namespace kcts
