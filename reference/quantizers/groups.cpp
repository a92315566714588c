#include "reference/quantizers/groups.hpp"

#include "reference/ops/shared/blocks.hpp"

namespace kcts {
namespace {

using NonFinite = Recipe::NonFinite;

constexpr Index kWordScales = 4;

Nans nans_under(NonFinite rule) {
  return rule == NonFinite::keep || rule == NonFinite::unspecified ? Nans::keep : Nans::drop;
}

std::optional<Tensor> given_scale(const Call& call, const std::string& block) {
  require(call.has("given_scale") == (block == "static"),
          "the input 'given_scale' and block=static go together");
  if (block != "static") return std::nullopt;
  const Tensor& given = call.input("given_scale");
  require(std::isnormal(static_cast<float>(given.value(0))) && given.value(0) > 0,
          "given_scale[0] = {:g} must be a positive, normal number", given.value(0));
  return given;
}

/// Four e8m0 bytes to an i32, the first in the lowest. The last word of a row ends in zeros.
class PackedScales {
 public:
  explicit PackedScales(const Shape& plain)
      : plain_(plain),
        across_(plain.back()),
        padded_(ceil_div(across_, kWordScales) * kWordScales) {}

  [[nodiscard]] Shape shape() const { return with_last(plain_, padded_ / kWordScales); }
  [[nodiscard]] Index group_at(Index byte) const {
    return byte % padded_ < across_ ? byte / padded_ * across_ + byte % padded_
                                    : Latitude::kPadding;
  }
  [[nodiscard]] Tensor unpacked(const Tensor& words) const {
    return {DType::e8m0, plain_, [words, *this](Index group) {
              const Index byte = group / across_ * padded_ + group % across_;
              return words.bits(byte / kWordScales) >> byte % kWordScales * 8 & 0xFF;
            }};
  }
  [[nodiscard]] Answer packed(const Answer& bytes) const {
    Answer words = bytes;
    words.value = Tensor(DType::i32, shape(), [plain = bytes.value, *this](Index word) {
      Bits bits = 0;
      for (Index i = 0; i < kWordScales; ++i) {
        const Index group = group_at(word * kWordScales + i);
        if (group != Latitude::kPadding) bits |= plain.bits(group) << 8 * i;
      }
      return bits;
    });
    words.is_unspecified = nullptr;  // the latitude tells the bytes apart
    return with_latitude(
        words, {bytes.latitude->form, DType::e8m0, [*this](Index byte) { return group_at(byte); }});
  }

 private:
  Shape plain_;
  Index across_;
  Index padded_;
};

Answer scales_answer(const std::string& name, const std::shared_ptr<const QuantizedGroups>& groups,
                     const Shape& shape) {
  const bool are_bytes = groups->recipe.scale_type != DType::f32;
  return {name, Tensor(are_bytes ? DType::e8m0 : DType::f32, shape, [=](Index group) {
            const Bits bits =
                encode(DType::f32, groups->recipe.converted(groups->working_scale(group)));
            return are_bytes ? bits >> 23 & 0xFF : bits;
          })};
}

}  // namespace

Grouping::Grouping(const Shape& shape, const std::string& block)
    : rows(element_count({shape.begin(), shape.end() - 1})),
      cols(shape.back()),
      width(std::max<Index>(cols, 1)),
      down(rows) {
  if (block == "tensor" || block == "static") {
    height = std::max<Index>(rows, 1);
    down = 1;
  } else if (block != "row") {
    height = std::stoi(block);
    width = std::stoi(block.substr(block.find('x') + 1));
    down = ceil_div(rows, height);
    across = ceil_div(cols, width);
  }
}

std::vector<Slice> Grouping::slices(Index group) const {
  const Index top = group / across * height;
  const Index left = group % across * width;
  std::vector<Slice> all;
  for (Index row = top; row < std::min(top + height, rows); ++row)
    all.push_back({row * cols + left, std::min(width, cols - left)});
  return all;
}

Tensor Grouping::amaxes(const Tensor& x, Nans nans) const {
  return memoized_f32({down, across}, [x, nans, *this](Index group) {
    float amax = 0;
    for (const Slice slice : slices(group))
      amax = amax_of(std::array{amax, amax_of(x, slice, nans)}, nans);
    return amax;
  });
}

QuantizedGroups::QuantizedGroups(const Recipe& recipe, Unquantized source,
                                 std::optional<Tensor> given, std::optional<Tensor> returned)
    : recipe(recipe),
      source(std::move(source)),
      grouping(this->source.x.shape(), this->source.block),
      amaxes_(grouping.amaxes(this->source.x, nans_under(recipe.non_finite))),
      given_(std::move(given)),
      returned_(std::move(returned)) {}

bool QuantizedGroups::is_unspecified(Index group) const {
  return recipe.non_finite == NonFinite::unspecified && !given_ && !std::isfinite(amax(group));
}

float QuantizedGroups::working_scale(Index group) const {
  return given_ ? recipe.converted(static_cast<float>(given_->value(0)))
                : recipe.working_scale(amax(group));
}

std::optional<float> QuantizedGroups::actual_scale(Index group) const {
  if (given_) return static_cast<float>(given_->value(0));
  if (returned_) return static_cast<float>(returned_->value(group));
  return std::nullopt;
}

Bits QuantizedGroups::element(Index i) const {
  const Index group = grouping.group_of(i);
  const auto x = static_cast<float>(source.x.value(i));
  const std::optional<float> actual = is_exact() ? std::nullopt : actual_scale(group);
  const bool follows = actual && std::isnormal(*actual) && *actual > 0;
  return recipe.quantized(x, follows ? recipe.converted(*actual) : working_scale(group));
}

Attribute scale_type_attribute() {
  return Attribute::dtype("scale_type", {DType::f32, DType::e8m0, DType::i32},
                          "e8m0 implies pow2, and i32 holds four of those")
      .opt_in();
}

Operand given_scale_operand() {
  return Operand{"given_scale", "[1]", DType::f32, "what restores q, with block=static"}.optional();
}

Answers quantized_answers(const Call& call, const Unquantized& source, const Shape& scale_shape,
                          const std::string& suffix) {
  const Recipe recipe(call.attributes);
  const std::string name = "scale_inv" + suffix;
  const auto packing =
      recipe.scale_type == DType::i32 ? std::optional(PackedScales(scale_shape)) : std::nullopt;
  std::optional<Tensor> returned = observed(call, name, packing ? packing->shape() : scale_shape);
  if (returned && packing) returned = packing->unpacked(*returned);
  const auto groups = std::make_shared<const QuantizedGroups>(
      recipe, source, given_scale(call, source.block), returned);

  Answer scales = scales_answer(name, groups, scale_shape);
  Answer q{"q" + suffix,
           Tensor(recipe.format, source.x.shape(), [=](Index i) { return groups->element(i); })};
  if (recipe.non_finite == NonFinite::unspecified) {
    scales.is_unspecified = [=](Index group) { return groups->is_unspecified(group); };
    q.is_unspecified = [=](Index i) {
      return groups->is_static() ? std::isnan(groups->source.x.value(i))
                                 : groups->is_unspecified(groups->grouping.group_of(i));
    };
  }
  if (!groups->is_exact() || recipe.zero_scale == 0) q = with_latitude(q, {GroupElements{groups}});
  if (groups->is_static()) return {q};
  if (!groups->is_exact() || packing) scales = with_latitude(scales, {GroupScales{groups}});
  return {packing ? packing->packed(scales) : scales, q};
}

}  // namespace kcts
