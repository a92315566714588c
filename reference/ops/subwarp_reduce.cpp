#include "reference/numbers/reductions.hpp"
#include "reference/ops/shared/rows.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "subwarp_reduce",
          .summary = "Takes the sum and the maximum of each group of lanes.",
          .inputs = {{"x", "[..., C]", kWideFloats, "the values"}},
          .outputs = {{"sum", "[..., ceil(C/width)]", "x", "of each group"},
                      {"max", "[..., ceil(C/width)]", "x", "of each group, without NaN"}},
          .attributes = {Attribute::choice("width", {"32", "1", "2", "4", "8", "16", "64"},
                                           "the elements in a group"),
                         accumulate_attribute()}};
}

/// The last axis is cut into groups of `width`; a row's last group may be partial.
Answers reference(const Call& call) {
  const Tensor& x = call.input("x");
  const Index width = call.attributes.integer("width");
  const Index cols = x.shape().back();
  const Index groups = ceil_div(cols, width);
  Shape shape = x.shape();
  shape.back() = groups;
  const auto members = [=](Index i) {
    const Index col = i % groups * width;
    std::vector<double> values(std::min(width, cols - col));
    for (Index j = 0; j < std::ssize(values); ++j) values[j] = x.value(i / groups * cols + col + j);
    return values;
  };
  const auto maximum = [=](Index i) { return encode(x.dtype(), maximum_of(members(i))); };
  return {summed_answer("sum", x.dtype(), shape, {.terms = members, .parts = Parts::rows(groups)}),
          {"max", {x.dtype(), shape, maximum}}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
