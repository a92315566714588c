#include "cases/ops/shared/picked_segments.hpp"

namespace kcts {
namespace {

const Registration<Family> registration(
    PickedSegmentsCase::forward("jagged_index_select", PickedSegmentsCase::Form::plain));

}  // namespace
}  // namespace kcts
