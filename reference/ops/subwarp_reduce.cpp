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

/// IEEE 754's maximumNumber, which is what GPUs compute: it drops NaN, and +0 is above -0.
double maximum_number(double a, double b) {
  return std::isnan(a) || b > a || (b == a && std::signbit(a)) ? b : a;
}

/// The last axis is cut into groups of `width`; a row's last group may be partial.
Answers reference(const Call& call) {
  const Tensor& x = call.input("x");
  const Index width = call.attributes.integer("width");
  const Index cols = x.shape().back();
  const Index groups = ceil_div(cols, width);
  Shape shape = x.shape();
  shape.back() = groups;
  const auto for_each_member = [=](Index i, auto visit) {
    const Index first = i % groups * width;
    for (Index col = first; col < std::min(first + width, cols); ++col)
      visit(x.value(i / groups * cols + col));
  };
  const auto maximum = [=](Index i) {
    double most = std::numeric_limits<double>::quiet_NaN();
    for_each_member(i, [&](double value) { most = maximum_number(most, value); });
    return encode(x.dtype(), most);
  };
  Summation summation = scattered_sums(x.dtype(), element_count(shape), for_each_member);
  summation.parts = Parts::rows(groups);
  return {summed_answer("sum", x.dtype(), shape, summation), {"max", {x.dtype(), shape, maximum}}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
