#include "cases/ops/shared/picked_segments.hpp"

namespace kcts {
namespace {

const Registration<Family> registration(PickedSegmentsCase::backward(
    "keyed_jagged_index_select_backward", PickedSegmentsCase::Form::keyed));

}  // namespace
}  // namespace kcts
