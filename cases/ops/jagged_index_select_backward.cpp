#include "cases/ops/shared/picked_segments.hpp"

namespace kcts {
namespace {

const Registration<Family> registration(
    PickedSegmentsCase::backward("jagged_index_select_backward", PickedSegmentsCase::Form::plain));

}  // namespace
}  // namespace kcts
