#include "reference/quantizers/swizzle.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "swizzle_scales",
          .summary = "Puts block scales into the order in which a matrix unit reads them.",
          .inputs = {{"scale", "[R, C]", DTypes{DType::e8m0, DType::e4m3fn, DType::u8},
                      "the scales of a matrix's blocks"}},
          .outputs = {{"scale_out", swizzled_shapes("R", "C"), "scale", "in padded tiles"}},
          .attributes = {Attribute::choice("swizzle", {"128x4", "gfx950"}, "NVIDIA's, or AMD's")}};
}

Answers reference(const Call& call) {
  const Tensor& scale = call.input("scale");
  return {
      Swizzle(call.attributes.word("swizzle"), scale.shape()).applied(Answer{"scale_out", scale})};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
