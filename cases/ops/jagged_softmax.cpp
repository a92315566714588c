#include "cases/ops/shared/jagged_matrix.hpp"
#include "support/mix.hpp"

namespace kcts {
namespace {

/// `high` and `low` overflow or underflow an exponential unless the true maximum is subtracted.
/// `steep` spans its whole range, and `masked` has -infinity in one place of four.
const std::vector<std::string> kLogitFills = {"high", "low", "steep", "masked"};

Tensor logits(const std::string& fill, DType dtype, const Shape& shape, uint64_t key) {
  const Tensor normal = filled("normal", DType::f32, shape, key, DType::f32);
  const double centre = fill == "high" ? 128 : fill == "low" ? -128 : 0;
  const double spread = fill == "steep" ? 32 : 1;
  return {dtype, shape, [=, masks = fill == "masked"](Index i) {
            const bool hidden = masks && mix(key + 1, i) % 4 == 0;
            return encode(dtype, hidden ? -std::numeric_limits<double>::infinity()
                                        : centre + spread * normal.value(i));
          }};
}

void build(const Case& c, Problem& problem) {
  const Shape shape = softmax_cases::build(c, problem);
  const std::string& fill = c.word("fill");
  if (std::ranges::count(kLogitFills, fill) == 0) return problem.fill_input("values", shape);
  problem.add_input("values", logits(fill, c.dtype("dtype"), shape, problem.key("values")));
}

const Registration<Family> registration(softmax_cases::family(
    "jagged_softmax", build,
    joined({"ones", "ramp", "uniform", "normal", "sparse", "tiny", "huge", "wide", "spiked"},
           kLogitFills),
    "output"));

}  // namespace
}  // namespace kcts
