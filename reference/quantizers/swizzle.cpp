#include "reference/quantizers/swizzle.hpp"

#include "reference/contracts/latitude.hpp"

namespace kcts {

std::string swizzled_shapes(const std::string& rows, const std::string& cols, Index block) {
  return fmt::format("[512*ceil({0}/128)*ceil({1}/{2})] | [2048*ceil({0}/256)*ceil({1}/{3})]", rows,
                     cols, 4 * block, 8 * block);
}

Attribute Swizzle::attribute() {
  return Attribute::choice("swizzle", {"none", "128x4", "gfx950"},
                           "the order of the block scales, as in swizzle_scales");
}

Swizzle::Swizzle(const std::string& order, Shape plain)
    : order_(order == "none"    ? Order::none
             : order == "128x4" ? Order::tiles_128x4
                                : Order::gfx950),
      plain_(std::move(plain)),
      rows_(element_count({plain_.begin(), plain_.end() - 1})),
      cols_(plain_.back()) {}

Shape Swizzle::shape() const {
  if (is_none()) return plain_;
  const Index tile_rows = order_ == Order::gfx950 ? 256 : 128;
  const Index tile_cols = order_ == Order::gfx950 ? 8 : 4;
  return {element_count(
      {ceil_div(rows_, tile_rows), tile_rows, ceil_div(cols_, tile_cols), tile_cols})};
}

Index Swizzle::offset_of(Index element) const {
  if (is_none()) return element;
  const Index r = element / cols_;
  const Index c = element % cols_;
  if (order_ == Order::tiles_128x4)
    return (r / 128 * ceil_div(cols_, 4) + c / 4) * 512 + r % 32 * 16 + r % 128 / 32 * 4 + c % 4;
  return (r / 32 * ceil_div(cols_, 8) + c / 8) * 256 + c % 4 * 64 + r % 16 * 4 + c / 4 % 2 * 2 +
         r / 16 % 2;
}

std::optional<Index> Swizzle::element_at(Index offset) const {
  if (is_none()) return offset;
  const bool is_amd = order_ == Order::gfx950;
  const Index across = ceil_div(cols_, is_amd ? 8 : 4);
  const Index tile = offset / (is_amd ? 256 : 512);
  const Index r = is_amd ? tile / across * 32 + offset % 2 * 16 + offset / 4 % 16
                         : tile / across * 128 + offset / 4 % 4 * 32 + offset / 16 % 32;
  const Index c = is_amd ? tile % across * 8 + offset / 2 % 2 * 4 + offset / 64 % 4
                         : tile % across * 4 + offset % 4;
  return r < rows_ && c < cols_ ? std::optional(r * cols_ + c) : std::nullopt;
}

Tensor Swizzle::applied(const Tensor& plain) const {
  if (is_none()) return plain;
  return {plain.dtype(), shape(), [plain, *this](Index offset) {
            const std::optional<Index> element = element_at(offset);
            return element ? plain.bits(*element) : 0;
          }};
}

Answer Swizzle::applied(const Answer& plain) const {
  if (is_none()) return plain;
  Answer answer = plain;
  answer.value = applied(plain.value);
  answer.is_unspecified = [of_plain = plain.is_unspecified, *this](Index offset) {
    const std::optional<Index> element = element_at(offset);
    return element ? of_plain && of_plain(*element) : is_unspecified(offset);
  };
  if (!plain.latitude) return answer;
  const auto index = [*this](Index offset) {
    return element_at(offset).value_or(Latitude::kPadding);
  };
  return with_latitude(answer, {.form = plain.latitude->form, .index = index});
}

Tensor Swizzle::undone(const Tensor& swizzled, const std::string& name) const {
  require_shape(swizzled, name, shape());
  if (is_none()) return swizzled;
  return {swizzled.dtype(), plain_,
          [swizzled, *this](Index element) { return swizzled.bits(offset_of(element)); }};
}

}  // namespace kcts
