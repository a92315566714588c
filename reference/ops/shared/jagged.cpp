#include "reference/ops/shared/jagged.hpp"

#include "reference/ops/shared/rows.hpp"

namespace kcts {
namespace {

std::vector<std::string> level_names(const Call& call, const std::string& usual) {
  for (const std::string& list :
       {usual, std::string(usual == "offsets" ? "x_offsets" : "offsets")}) {
    if (call.has(list)) return {list};
    if (!call.has(member_name(list, 0))) continue;
    std::vector<std::string> names(call.members({list}));
    for (size_t i = 0; i < names.size(); ++i) names[i] = member_name(list, i);
    return names;
  }
  return {usual};
}

Offsets only_level(const Call& call, Index rows) {
  const std::vector<Offsets> levels = jagged_levels(call, "x_offsets", rows);
  require(levels.size() == 1, "there are {} lists of offsets, but must be one", levels.size());
  return levels.front();
}

}  // namespace

std::vector<Offsets> jagged_levels(const Call& call, const std::string& usual, Index rows) {
  constexpr size_t kMostLevels = 5;  // as in FBGEMM
  const std::vector<std::string> names = level_names(call, usual);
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
  element_count({offsets_.segments(), width_});  // refuses what count() could not hold
}

std::vector<Attribute> JaggedColumns::attributes() {
  return {Attribute::integer("max_length", std::to_string(kMostElements)), accumulate_attribute()};
}

std::optional<Index> JaggedColumns::column_of(Index element) const {
  const auto [segment, row] = offsets_.place_of(element / width_);
  if (segment == offsets_.segments() || row >= max_length_) return std::nullopt;
  return segment * width_ + element % width_;
}

void JaggedColumns::describe(Summation& summation) const {
  summation.parts = {"segment", [*this](Index i) { return offsets_.place_of(i / width_).segment; }};
  summation.columns.count = count();
  summation.columns.of = [*this](Index i) { return column_of(i).value_or(0); };
}

}  // namespace kcts
