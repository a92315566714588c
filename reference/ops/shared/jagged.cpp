#include "reference/ops/shared/jagged.hpp"

#include "reference/ops/shared/rows.hpp"

namespace kcts {
namespace {

std::vector<std::string> names_of_offsets() {
  return {"offsets", "offsets.i", "x_offsets", "x_offsets.i"};
}

Offsets only_level(const Call& call, Index rows) {
  const std::vector<Offsets> levels = jagged_levels(call, rows);
  require(levels.size() == 1, "there are {} lists of offsets, but must be one", levels.size());
  return levels.front();
}

}  // namespace

Operand levels_operand(const std::string& name) {
  return Operand{name, "[S+1]", kIndexTypes, "for each jagged dimension, outermost first"}
      .list()
      .sized_by_reference()
      .also_called(names_of_offsets());
}

std::vector<Offsets> jagged_levels(const Call& call, Index rows) {
  constexpr size_t kMostLevels = 5;  // as in FBGEMM
  static const Operand list = levels_operand("offsets");
  const std::vector<std::string> names = list.names_in(call.inputs);
  require(names.size() <= kMostLevels,
          "there are {} lists of offsets, but at most {} jagged dimensions", names.size(),
          kMostLevels);
  std::vector<Offsets> levels;
  for (size_t i = names.size(); i-- > 0;) {
    levels.insert(levels.begin(),
                  Offsets(call, names[i], levels.empty() ? rows : levels.front().segments()));
  }
  return levels;
}

JaggedColumns::JaggedColumns(const Call& call, const Tensor& values)
    : offsets_(only_level(call, values.dim(0))),
      width_(values.row_size()),
      max_length_(call.attributes.integer("max_length")) {
  element_count({offsets_.segments(), width_});  // refuses more columns than can be counted
}

Operand JaggedColumns::offsets_operand() {
  return Operand{"x_offsets", "[S+1]", kIndexTypes, "0, and the end of each segment"}
      .sized_by_reference()
      .also_called(names_of_offsets());
}

std::vector<Attribute> JaggedColumns::attributes() {
  return {Attribute::integer("max_length", std::to_string(kMostElements),
                             "the most rows of a segment that take part"),
          accumulate_attribute()};
}

std::optional<Index> JaggedColumns::column_of(Index element) const {
  const auto [segment, row] = offsets_.place_of(element / width_);
  if (segment == offsets_.segments() || row >= max_length_) return std::nullopt;
  return segment * width_ + element % width_;
}

Columns JaggedColumns::all() const {
  const auto elements = [*this](Index column) {
    const Index segment = column / width_;
    return Slice{offsets_.first(segment) * width_ + column % width_,
                 std::min(offsets_.length(segment), max_length_), width_};
  };
  return {.count = offsets_.segments() * width_,
          .of = [*this](Index i) { return column_of(i).value_or(0); },
          .elements = elements,
          .parts = {"segment", [*this](Index i) { return offsets_.place_of(i / width_).segment; }}};
}

}  // namespace kcts
