#include "cases/ops/shared/picked_segments.hpp"

namespace kcts {
namespace {

const Registration<Family> registration(
    PickedSegmentsCase::backward<PickedSegmentsCase::Form::plain>("jagged_index_select_backward"));

}  // namespace
}  // namespace kcts
