#include "cases/ops/shared/scaled_product.hpp"

#include <cmath>

#include "reference/quantizers/swizzle.hpp"
#include "support/mix.hpp"

namespace kcts {
namespace {

/// What shares one scale in an operand.
enum class Span : uint8_t { matrix, line, run, square };

struct Scheme {
  const char* name;
  Span of_a;
  Span of_b;
  DType scales = DType::f32;
  bool packs_a = false;
  bool packs_b = false;

  [[nodiscard]] bool has_blocks() const { return of_a == Span::run; }
};

/// scaled_grouped_mm was released with the first two.
constexpr auto kSchemes = std::to_array<Scheme>({
    {"rowwise", Span::line, Span::line},
    {"blockwise", Span::run, Span::square},
    {"tensorwise", Span::matrix, Span::matrix},
    {"tensor_col", Span::matrix, Span::line},
    {"row_tensor", Span::line, Span::matrix},
    {"groupwise", Span::run, Span::run},
    {"mxfp8", Span::run, Span::run, DType::e8m0},
    {"mxfp4", Span::run, Span::run, DType::e8m0, true, true},
    {"mxfp8_fp4", Span::run, Span::run, DType::e8m0, false, true},
    {"mxfp4_fp8", Span::run, Span::run, DType::e8m0, true, false},
    {"nvfp4", Span::run, Span::run, DType::e4m3fn, true, true},
});

/// `opposed` is tiny for a and huge for b, and `spiked` has a few zeros and NaNs.
constexpr std::array kFarScaleFills = {"tiny", "huge", "opposed", "spiked"};

const Scheme& scheme_named(const std::string& name) {
  return *std::ranges::find_if(kSchemes, [&](const Scheme& one) { return one.name == name; });
}

/// Scales with the sizes that `fill` names. e4m3fn's reach the ends of the format. The others leave
/// the range of f16, but any product of two with a sum stays well inside that of f32.
Tensor far_scales(const std::string& fill, bool is_of_a, DType dtype, const Shape& shape,
                  uint64_t key) {
  const bool is_opposed = fill == "opposed";
  const bool is_tiny = fill == "tiny" || (is_opposed && is_of_a);
  const int far = is_opposed ? 64 : 17;
  return {dtype, shape, [=, is_spiked = fill == "spiked"](Index i) -> Bits {
            const uint64_t random = mix(key, i);
            if (is_spiked && (random >> 32) % 128 == 0) return encode(dtype, std::nan(""));
            if (is_spiked && (random >> 32) % 16 == 1 && dtype != DType::e8m0) return 0;
            if (is_spiked) return encode(dtype, power_of_two(static_cast<int>(random % 3) - 1));
            if (dtype == DType::e4m3fn) return (is_tiny ? 0x01 : 0x70) + random % 15;
            const int exponent = far + static_cast<int>(random % 4);
            const double significand =
                dtype == DType::f32 ? 1 + static_cast<double>(random >> 41) * 0x1p-23 : 1;
            return encode(dtype, significand * power_of_two(is_tiny ? -exponent : exponent));
          }};
}

Tensor scales_of(const std::string& fill, bool is_of_a, DType dtype, const Shape& shape,
                 uint64_t key) {
  if (std::ranges::count(kFarScaleFills, fill) > 0)
    return far_scales(fill, is_of_a, dtype, shape, key);
  Tensor wide = filled(fill, DType::f32, shape, key, DType::f32);
  if (dtype == DType::f32) return wide;
  return {dtype, shape, [=](Index i) {
            return dtype == DType::e8m0 ? wide.bits(i) >> 23 : encode(dtype, wide.value(i));
          }};
}

/// One e2m1 code in each element. Fills that e2m1 would flatten get codes of their own.
Tensor nibbles(const std::string& fill, const Shape& shape, uint64_t key, Index period,
               Index seed) {
  const auto of = [&](const auto& code) { return Tensor(DType::u8, shape, code); };
  if (fill == "ramp") return of([](Index i) -> Bits { return i % 15 + 1; });
  if (fill == "wide" || fill == "spiked") return of([=](Index i) { return mix(key, i) & 0xF; });
  if (fill == "tiny") return of([=](Index i) { return mix(key, i) & 0x9; });
  const bool is_exact = fill == "integers";
  const Tensor values =
      is_exact ? thinned_integers(DType::bf16, shape, key, shape.size() - 1, period, seed)
               : filled(fill, DType::bf16, shape, key, DType::bf16);
  const double gain = is_exact || fill == "ones" ? 1 : 3;
  return of([=](Index i) { return encode(DType::e2m1, gain * values.value(i), Saturation::all); });
}

/// Pairs the codes along `axis`, the even one in the low nibble.
Tensor packed(const Tensor& codes, size_t axis, DType dtype) {
  Shape shape = codes.shape();
  shape[axis] /= 2;
  const Index step = axis + 1 == shape.size() ? 1 : shape.back();
  return {dtype, shape, [=](Index i) {
            const Index even = i / step * 2 * step + i % step;
            return codes.bits(even) | codes.bits(even + step) << 4;
          }};
}

class OperandBuilder {
 public:
  OperandBuilder(const Case& c, Problem& problem, const ScaledShapes& shapes)
      : case_(c), problem_(problem), shapes_(shapes), scheme_(scheme_named(c.word("scaling"))) {}

  void add_all() {
    problem_.set_type("b", second_format(case_));
    add_matrix("a", shapes_.a, shapes_.a.size() - 1, scheme_.packs_a, shapes_.longest_sum);
    add_matrix("b", shapes_.b, shapes_.b.size() - 2, scheme_.packs_b, 1);
    add_scales("scale_a", scheme_.of_a, true);
    add_scales("scale_b", scheme_.of_b, false);
    const bool is_exact = case_.word("fill") == "integers";
    if (scheme_.scales == DType::e4m3fn && case_.flag("with_alpha"))
      add_filled("alpha", is_exact ? "powers" : "factors", DType::f32, shapes_.alpha);
    if (case_.word("bias") == "none") return;
    const DType dtype = case_.dtype("bias");
    if (!is_exact) return add_filled("bias", "normal", dtype, shapes_.bias);
    problem_.add_input("bias",
                       thinned_integers(dtype, shapes_.bias, problem_.key("bias"), 0, 1, 0));
  }

 private:
  void add_filled(const char* name, const char* fill, DType dtype, const Shape& shape) {
    problem_.add_input(name, filled(fill, dtype, shape, problem_.key(name), dtype));
  }

  void add_matrix(const char* name, const Shape& shape, size_t axis, bool packs, Index terms) {
    if (!packs) {
      return terms == 1 ? problem_.fill_summed_input(name, shape)
                        : problem_.fill_summed_input(name, shape, axis, terms, kExactProducts);
    }
    const Tensor codes = nibbles(case_.word("fill"), shape, problem_.key(name),
                                 ceil_div(terms, kExactProducts), problem_.seed());
    problem_.add_input(name, packed(codes, axis, case_.flag("as_bytes") ? DType::u8 : DType::e2m1));
  }

  [[nodiscard]] Shape scale_shape(Span span, bool is_of_a) const {
    if (span == Span::matrix) return is_of_a ? shapes_.whole_a : shapes_.whole_b;
    if (span == Span::line) return is_of_a ? shapes_.rows : shapes_.cols;
    const bool is_wide = scheme_.scales == DType::f32;
    const Index block = is_wide                         ? case_.integer("scale_block")
                        : scheme_.scales == DType::e8m0 ? 32
                                                        : 16;
    Shape shape = is_of_a ? shapes_.a : shapes_.b;
    Index& last = shape.back();
    Index& before = shape[shape.size() - 2];
    if (!is_of_a && !is_wide) std::swap(before, last);
    if (is_of_a || !is_wide || span == Span::square) last = ceil_div(last, block);
    if (!is_of_a && is_wide) before = ceil_div(before, block);
    return shape;
  }

  void add_scales(const char* name, Span span, bool is_of_a) {
    std::string fill = case_.word("scales");
    // A case that was drawn for rowwise scales may be given a later scaling, and must stay exact.
    if (fill == "powers" && case_.word("fill") == "integers" && scheme_.of_b == Span::run)
      fill = "small_powers";
    const Shape shape = scale_shape(span, is_of_a);
    Tensor scales = scales_of(fill, is_of_a, scheme_.scales, shape, problem_.key(name));
    if (scheme_.scales != DType::f32) scales = swizzled(scales);
    if (scheme_.scales == DType::e8m0 && case_.flag("as_bytes"))
      scales = scales.viewed_as(DType::u8);
    problem_.add_input(name, scales);
  }

  /// Padding that may hold anything holds NaN.
  [[nodiscard]] Tensor swizzled(const Tensor& plain) const {
    const Swizzle order(case_.word("swizzle"), plain.shape());
    const Tensor padded = order.applied(plain);
    return {plain.dtype(), padded.shape(),
            [=](Index i) { return order.is_unspecified(i) ? 0xFF : padded.bits(i); }};
  }

  const Case& case_;
  Problem& problem_;
  const ScaledShapes& shapes_;
  const Scheme& scheme_;
};

}  // namespace

Fields scaled_fields(bool are_opt_in) {
  const auto with_more = [&](Field field, const Names& more) {
    static_cast<Attribute&>(field) = field.gaining(more);
    if (!are_opt_in) field.opt_in_values.clear();
    return field;
  };
  const auto later = [&](const Attribute& attribute, int percent) {
    return are_opt_in ? Field(attribute.opt_in())
                      : Field(attribute).mostly(attribute.fallback, percent);
  };
  Fields fields = fp8_fields("a", {"scale_a", "scale_b"});
  Field& fill = *std::ranges::find(fields, "scales", &Field::name);
  fill = with_more(fill, {kFarScaleFills.begin(), kFarScaleFills.end()});
  std::ranges::find(fields, "scale_layout", &Field::name)->operands = {"scale_a", "scale_b",
                                                                       "alpha", "bias"};

  Names schemes;
  for (const Scheme& scheme : std::span(kSchemes).subspan(2)) schemes.emplace_back(scheme.name);
  const Field scaling = with_more(
      Attribute::choice("scaling", {"rowwise", "blockwise"}, "what shares a scale"), schemes);
  return joined(
      fields,
      {are_opt_in ? scaling.mostly("rowwise", 30) : scaling,
       later(Attribute::choice("bias", {"none", "bf16", "f16", "f32"}, "the type of the bias"), 40),
       later(Attribute::flag("with_alpha", "NVFP4 has a global factor"), 0),
       later(Attribute::flag("as_bytes", "e2m1 and e8m0 come as u8"), 50),
       later(Attribute::choice("axes", {"2", "1", "0"},
                               "the most axes of a scale, alpha or bias that has a choice"),
             30)});
}

Edges scaling_edges(const std::string& more_pins) {
  const std::vector<std::pair<std::string, std::string>> situations = {
      {"blocks of 64: a partial last one", "scaling=blockwise,scale_block=64,k=200,n=70"},
      {"blocks of 256: a partial last one", "scaling=blockwise,scale_block=256,k=600,n=258"},
      {"groupwise: several blocks", "scaling=groupwise,k=384"},
      {"mxfp4: three quarters of a tile of 256", "scaling=mxfp4,k=192"},
      {"mxfp4: a partial last block", "scaling=mxfp4,k=290"},
      {"mxfp8: scales beyond f16", "scaling=mxfp8,scales=opposed,fill=normal,k=96"},
      {"nvfp4: subnormal scales", "scaling=nvfp4,scales=tiny,to=bf16,k=64"},
      {"nvfp4: the largest scales", "scaling=nvfp4,scales=huge,to=bf16,k=64"},
      {"nvfp4: scales with every bit", "scaling=nvfp4,scales=factors,to=f32,k=80"},
      {"nvfp4: a global factor of rank 0", "scaling=nvfp4,with_alpha=true,axes=0,k=32"},
      {"nvfp4: a global factor of rank 1", "scaling=nvfp4,with_alpha=true,axes=1,bias=bf16,k=48"},
      {"128x4: several tiles of scales", "scaling=nvfp4,swizzle=128x4,n=131,k=144"},
      {"gfx950: several tiles of scales", "scaling=mxfp4,swizzle=gfx950,n=67,k=320"},
      {"a bias of f32 before one rounding", "scaling=rowwise,bias=f32,to=bf16,fill=normal,k=16"}};
  Edges edges;
  for (const auto& [name, own] : situations) edges.emplace_back(name, own + more_pins);
  return edges;
}

void draw_scaling(Draw& draw) {
  const auto needs = [&](const char* field, const char* fallback, const Names& schemes) {
    if (draw.is_pinned(field) && draw.word(field) != fallback)
      draw.set("scaling", draw.pick(schemes));
  };
  needs("scale_block", "128", {"blockwise", "groupwise"});
  needs("swizzle", "none", {"mxfp8", "mxfp4", "nvfp4"});
  needs("as_bytes", "false", {"mxfp4"});
  needs("with_alpha", "false", {"nvfp4"});
  needs("axes", "2", {"tensorwise", "tensor_col", "row_tensor"});
  const Scheme& scheme = scheme_named(draw.word("scaling"));
  if (scheme.scales == DType::f32) draw.set("swizzle", "none");
  if (scheme.scales != DType::f32 || !scheme.has_blocks()) draw.set("scale_block", "128");
  // Scales inside a sum must be close, or it is not exact in 13 bits and hides its small terms.
  if (draw.word("fill") == "integers")
    draw.set("scales", scheme.has_blocks() ? "small_powers" : "powers");
  const std::string& scales = draw.word("scales");
  if ((scales == "tiny" || scales == "huge") && draw.word("to") == "f16") draw.set("to", "bf16");
  if (scales == "tiny") draw.set("bias", "none");  // which would hide the product
}

Index whole_bytes_deep(const Case& c, Index depth) {
  const Scheme& scheme = scheme_named(c.word("scaling"));
  return scheme.packs_a || scheme.packs_b ? depth + depth % 2 : depth;
}

void add_scaled_operands(const Case& c, Problem& problem, const ScaledShapes& shapes) {
  OperandBuilder(c, problem, shapes).add_all();
}

}  // namespace kcts
