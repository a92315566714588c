#include "reference/contracts/op.hpp"
#include "reference/numbers/bulk_rounding.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {
      .name = "cast",
      .summary = "Converts between float types, with one rounding to nearest even.",
      .inputs = {{"x", "[...]", kCastTypes, "the values"}},
      .outputs = {{"y", "[...]", "to", "x, rounded"}},
      .attributes = {
          Attribute::dtype("to", kCastTypes, "the type of y, which is not that of x").required(),
          Attribute::choice("saturation", {"all", "finite", "none"},
                            "what overflow and infinity become in FP8")}};
}

Saturation saturation_of(const Attributes& attributes) {
  const std::string& word = attributes.word("saturation");
  if (!is_fp8(attributes.dtype("to")) || word == "none") return Saturation::none;
  return word == "all" ? Saturation::all : Saturation::finite;
}

Answers reference(const Call& call) {
  const Tensor& x = call.input("x");
  const DType to = call.attributes.dtype("to");
  require(to != x.dtype(), "'x' is {} already: cast is between two different types", name_of(to));
  const Saturation saturation = saturation_of(call.attributes);
  const Tensor y(to, x.shape(), [=](Index i) { return encode(to, x.value(i), saturation); });
  const auto in_bulk = [=](Slice slice, std::byte* bytes) {
    std::array<float, kLongestSlice> room;
    encode_all(to, x.values(slice, room.data()), saturation, bytes);
  };
  return {{"y", y.with_slices(in_bulk)}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
