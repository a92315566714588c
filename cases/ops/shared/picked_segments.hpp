#pragma once

#include "cases/families/family.hpp"

namespace kcts {

/// What the cases of jagged_index_select, its keyed form and their backwards share. There are
/// `segments` segments, rounded up to whole batches, whose lengths go round the list `lengths`;
/// then `tail` rows that belong to none. `count` indices pick from them. Rows have `cols` columns,
/// except in the keyed form, whose tensors are vectors.
struct PickedSegmentsCase {
  enum class Form : uint8_t { plain, keyed };

  static std::vector<Attribute> shape_fields(Form form);
  static std::vector<Attribute> data_fields(const DTypes& dtypes,
                                            const std::vector<std::string>& fills);
  static void draw(Draw& draw, Form form);
  static Edges edges(Form form);
  /// `fields` is added to each case.
  static LargeCases large(Form form, const std::string& fields);

  /// These add the lengths, indices and (if keyed) offsets, and then `values` or `grad`.
  static void build_forward(const Case& c, Problem& problem);
  static void build_backward(const Case& c, Problem& problem);

  template <Form kForm>
  static Family backward(const std::string& name) {
    return {.name = name,
            .shape = shape_fields(kForm),
            .data = data_fields(kWideFloats, kSumFills),
            .draw =
                [](Draw& drawn) {
                  draw(drawn, kForm);
                  if (drawn.one_in(3)) drawn.set("fill", "integers");
                },
            .build = build_backward,
            .edges = [] { return edges(kForm); },
            .large = [] { return large(kForm, ",fill=uniform"); }};
  }
};

}  // namespace kcts
