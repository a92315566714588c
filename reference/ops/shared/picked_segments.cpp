#include "reference/ops/shared/picked_segments.hpp"

#include <functional>

#include "reference/ops/shared/offsets.hpp"

namespace kcts {
namespace {

/// Where each of `count` of the segments starts, and where the last ends.
template <class Segment>
std::shared_ptr<const std::vector<Index>> starts_of(const Tensor& lengths, Index count,
                                                    Segment segment_at) {
  std::vector<Index> starts = {0};
  for (Index i = 0; i < count; ++i) {
    const Index segment = segment_at(i);
    const Index length = lengths.integer(segment);
    require(length >= 0, "lengths[{}] = {} is negative", segment, length);
    require(length <= kMostElements - starts.back(),
            "lengths[{}] = {} takes the segments past the limit of 2^40 rows", segment, length);
    starts.push_back(starts.back() + length);
  }
  return std::make_shared<const std::vector<Index>>(std::move(starts));
}

void require_offsets(const Call& call, const std::vector<Index>& starts) {
  const Tensor& offsets = call.input("offsets");
  for (Index i = 0; i < offsets.size(); ++i) {
    require(offsets.integer(i) == starts[i],
            "offsets[{}] = {}, but the lengths before it add up to {}", i, offsets.integer(i),
            starts[i]);
  }
}

}  // namespace

PickedSegments::PickedSegments(const Call& call)
    : lengths_(call.input("lengths")),
      indices_(call.input("indices")),
      batch_size_(lengths_.size()),
      starts_(starts_of(lengths_, lengths_.size(), std::identity{})) {
  const bool keyed = call.attributes.all().contains("batch_size");
  Index keys = 1;
  if (keyed && call.attributes.integer("batch_size") > 0) {
    batch_size_ = call.attributes.integer("batch_size");
    keys = lengths_.size() / batch_size_;
    require(keys * batch_size_ == lengths_.size(),
            "'lengths' has {} entries, which is not a multiple of batch_size = {}", lengths_.size(),
            batch_size_);
  }
  if (keyed && call.has("offsets")) require_offsets(call, *starts_);
  require_indices(indices_, "indices", batch_size_);
  picked_starts_ = starts_of(lengths_, element_count({keys, indices_.size()}),
                             [&](Index pick) { return segment_picked(pick); });
}

Index PickedSegments::segment_picked(Index pick) const {
  return pick / indices_.size() * batch_size_ + indices_.integer(pick % indices_.size());
}

void PickedSegments::require_rows(Index rows, const std::string& name) const {
  const Index first_over = segment_of(*starts_, rows);
  if (first_over == lengths_.size()) return;
  refuse("lengths[{}] = {} overruns '{}': the segment ends at row {}, and there are {}", first_over,
         lengths_.integer(first_over), name, (*starts_)[first_over + 1], rows);
}

Tensor PickedSegments::gather(const Tensor& values, const std::string& name) const {
  require_rows(values.dim(0), name);
  return gather_rows(values, Tensor(DType::i64, {picked_rows()}, [*this](Index row) {
                       const Index pick = segment_of(*picked_starts_, row);
                       return (*starts_)[segment_picked(pick)] + row - (*picked_starts_)[pick];
                     }));
}

Answer PickedSegments::output_lengths() const {
  const Tensor picked(lengths_.dtype(), {std::ssize(*picked_starts_) - 1},
                      [*this](Index pick) { return lengths_.bits(segment_picked(pick)); });
  return {.name = "output_lengths", .value = picked, .optional_set = "output_lengths"};
}

Answer PickedSegments::grad_input(const Call& call) const {
  const Tensor& grad = call.input("grad");
  require(grad.dim(0) == picked_rows(), "'grad' has {} rows, but the picked segments have {}",
          grad.dim(0), picked_rows());
  Shape shape = grad.shape();
  shape[0] = optional_size(call, "num_output_rows").value_or(rows());
  require_rows(shape[0], "grad_input");
  const Index width = grad.row_size();
  const auto occurrences = std::make_shared<Occurrences>(indices_);
  const auto for_each_term = [=, *this](Index i, auto visit) {
    if (i / width >= rows()) return;
    const Index segment = segment_of(*starts_, i / width);
    const Index within = i - (*starts_)[segment] * width;
    for (const auto& entry : occurrences->of(segment % batch_size_)) {
      const Index pick = segment / batch_size_ * indices_.size() + entry.second;
      visit(grad.value((*picked_starts_)[pick] * width + within));
    }
  };
  return summed_answer("grad_input", grad.dtype(), shape, addends_from(for_each_term));
}

}  // namespace kcts
