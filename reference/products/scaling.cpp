#include "reference/products/scaling.hpp"

#include <algorithm>

#include "reference/quantizers/swizzle.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

using Factor = GroupedProduct::Factor;

constexpr Index kMxTerms = 32;
constexpr Index kNvfp4Terms = 16;

/// The rows of a, or the columns of b.
struct Lines {
  const char* scale_name;
  Tensor scale;
  Index count;  // in one group, unless the groups split them
  Index groups;
  bool is_split;
  bool is_stack;
  bool is_dense;  // of scaled_mm
  bool are_rows;

  [[nodiscard]] Index in_all() const { return is_split ? count : element_count({groups, count}); }

  [[nodiscard]] Shape stacked(Shape matrix) const {
    if (is_stack) matrix.insert(matrix.begin(), groups);
    return matrix;
  }

  /// The shape of a scale for each line.
  [[nodiscard]] Shape one_each() const {
    if (!is_dense) return is_stack ? Shape{groups, count} : Shape{in_all()};
    return scale.rank() == 1 ? Shape{count} : are_rows ? Shape{count, 1} : Shape{1, count};
  }

  [[nodiscard]] bool has_one_for_each_matrix() const {
    if (scale.size() == 1 && (is_dense || scale.rank() <= 1)) return true;
    return is_stack && scale.shape() == Shape{groups};
  }

  [[nodiscard]] bool has_sum_scales() const {
    return scale.shape() == one_each() || has_one_for_each_matrix();
  }

  [[nodiscard]] Tensor sum_scales() const {
    if (has_one_for_each_matrix()) return repeated(scale, count, in_all());
    require_shape(scale, scale_name, one_each());
    return scale;
  }

  /// Reads `table`, in which `sharing` lines have one scale in each of `deep` blocks of k.
  [[nodiscard]] Factor factor(const Tensor& table, Index deep, Index sharing,
                              bool blocks_are_rows) const {
    const Index across = ceil_div(count, sharing);
    const Index of_group = is_stack ? across * deep : 0;
    return [=](Index group, Index line, Index block) {
      const Index at = line / sharing;
      return table.value(group * of_group +
                         (blocks_are_rows ? block * across + at : at * deep + block));
    };
  }
};

Lines rows_of(const Call& call, const GroupedProduct& product, bool is_dense) {
  return {"scale_a",
          call.input("scale_a"),
          product.rows(),
          product.groups(),
          product.splits_rows(),
          !is_dense && product.a().tensor.rank() == 3,
          is_dense,
          true};
}

Lines cols_of(const Call& call, const GroupedProduct& product, bool is_dense) {
  return {"scale_b",
          call.input("scale_b"),
          product.cols(),
          product.groups(),
          product.splits_cols(),
          !is_dense && product.b().tensor.rank() == 3,
          is_dense,
          false};
}

/// Gives a product the scales and the bias of a call. Blocks tile the whole of an operand, as the
/// quantizers make them, so a group can start or end inside one.
class Scaler {
 public:
  Scaler(const Call& call, GroupedProduct product, bool is_dense)
      : call_(call),
        product_(std::move(product)),
        rows_(rows_of(call, product_, is_dense)),
        cols_(cols_of(call, product_, is_dense)),
        depth_(product_.a().tensor.shape().back()) {}

  GroupedProduct scaled() && {
    require_one_flavour(call_, "a", "b");
    const DType dtype = rows_.scale.dtype();
    if (dtype == DType::f32) {
      scale_in_f32();
    } else {
      scale_in_unit(dtype == DType::e4m3fn);
    }
    if (call_.has("alpha")) apply_alpha(call_.input("alpha"));
    if (call_.has("bias")) add_bias(call_.input("bias"));
    return std::move(product_);
  }

 private:
  void scale_in_f32() {
    require_type(cols_.scale, "scale_b", {DType::f32});
    for (const char* name : {"a", "b"}) {
      require(
          !is_packed(call_.input(name).dtype()),
          "'{}' is packed e2m1, which needs the scales of MX (e8m0) or of NVFP4 (e4m3fn), not f32",
          name);
    }
    const Index block = call_.attributes.integer("scale_block");
    if (scale_blocks(block)) return;
    const bool are_lines = rows_.is_dense ? rows_.has_sum_scales() && cols_.has_sum_scales()
                                          : rows_.scale.rank() != product_.a().tensor.rank();
    if (are_lines) {
      const Tensor of_rows = rows_.sum_scales();
      return product_.scale_sums(of_rows, cols_.sum_scales());
    }
    refuse_shapes(block);
  }

  [[nodiscard]] Shape blocks_of_a(Index block) const {
    return rows_.stacked({rows_.count, ceil_div(depth_, block)});
  }

  [[nodiscard]] Shape blocks_of_b(Index block, Index sharing) const {
    return cols_.stacked({ceil_div(depth_, block), ceil_div(cols_.count, sharing)});
  }

  /// False unless the scales are those of blocks of this length.
  bool scale_blocks(Index block) {
    const Index sharing = cols_.scale.shape() == blocks_of_b(block, 1) ? 1 : block;
    if (rows_.scale.shape() != blocks_of_a(block) ||
        cols_.scale.shape() != blocks_of_b(block, sharing)) {
      return false;
    }
    const Index deep = ceil_div(depth_, block);
    product_.scale_terms(rows_.factor(rows_.scale, deep, 1, false),
                         cols_.factor(cols_.scale, deep, sharing, true), block);
    return true;
  }

  void refuse_shapes(Index block) const {
    const std::string blockwise = fmt::format("{} and {}", to_string(blocks_of_a(block)),
                                              to_string(blocks_of_b(block, block)));
    const std::string given =
        fmt::format("{} and {}", to_string(rows_.scale.shape()), to_string(cols_.scale.shape()));
    const std::string by_columns = to_string(blocks_of_b(block, 1));
    require(rows_.is_dense,
            "'scale_a' has the rank of 'a', so the scales are blockwise and must have shapes {}, "
            "not {}; with blocks of 1x{} in b too, 'scale_b' has {}. scale_block sets the block",
            blockwise, given, block, by_columns);
    refuse(
        "'scale_a' and 'scale_b' have shapes {0}, which fit no scaling: each may have one element, "
        "or they have [{1}, 1] and [1, {2}] for rows and columns, or {3} for blocks of 1x{4} and "
        "{4}x{4}; with blocks of 1x{4} in b too, 'scale_b' has {5}. scale_block sets the block",
        given, rows_.count, cols_.count, blockwise, block, by_columns);
  }

  /// MX and NVFP4, where both operands have a row of scales for each line.
  void scale_in_unit(bool is_nvfp4) {
    const Index block = is_nvfp4 ? kNvfp4Terms : kMxTerms;
    require_type(cols_.scale, "scale_b",
                 is_nvfp4 ? DTypes{DType::e4m3fn} : DTypes{DType::e8m0, DType::u8});
    for (const char* name : {"a", "b"}) {
      require(!is_nvfp4 || is_packed(call_.input(name).dtype()),
              "scales of e4m3fn are NVFP4's, so '{}' must be packed e2m1, not {}", name,
              name_of(call_.input(name).dtype()));
    }
    const Index deep = ceil_div(depth_, block);
    const auto factor = [&](const Lines& lines) {
      const Swizzle order(call_.attributes.word("swizzle"), lines.stacked({lines.count, deep}));
      const Tensor stored = is_nvfp4 ? lines.scale : lines.scale.viewed_as(DType::e8m0);
      return lines.factor(order.undone(stored, lines.scale_name), deep, 1, false);
    };
    Factor of_a = factor(rows_);
    product_.scale_terms(std::move(of_a), factor(cols_), block, true);
  }

  void apply_alpha(const Tensor& alpha) {
    require(rows_.scale.dtype() == DType::e4m3fn,
            "'alpha' is NVFP4's global factor, but 'scale_a' is {}, not e4m3fn",
            name_of(rows_.scale.dtype()));
    const auto of_row = [alpha, layout = product_](Index row) {
      if (alpha.size() == 1) return alpha.bits(0);
      if (!layout.splits_rows()) return alpha.bits(row / layout.rows());
      return alpha.bits(layout.position(row * layout.cols()).group);
    };
    product_.weigh_rows({DType::f32, {rows_.in_all()}, of_row});
  }

  void add_bias(const Tensor& bias) {
    require(bias.rank() == 1 || !cols_.is_split,
            "'bias' has shape {}, but the groups split the columns, so it must have [{}]",
            to_string(bias.shape()), cols_.count);
    product_.add_bias(repeated(bias, 1, cols_.in_all()));
  }

  const Call& call_;
  GroupedProduct product_;
  Lines rows_;
  Lines cols_;
  Index depth_;
};

/// The signatures allow b every depth that some packing of the two operands would give it.
void require_one_depth(const Call& call) {
  const Tensor& a = call.input("a");
  const Tensor& b = call.input("b");
  const Index of_a = a.shape().back() * (is_packed(a.dtype()) ? 2 : 1);
  const Index of_b = b.dim(b.rank() - 2) * (is_packed(b.dtype()) ? 2 : 1);
  require(of_a == of_b, "'b' has shape {} and {} elements along K, but 'a' has shape {} and {}",
          to_string(b.shape()), of_b, to_string(a.shape()), of_a);
}

Tensor as_stack(const Tensor& matrix) { return matrix.reshaped({1, matrix.dim(0), matrix.dim(1)}); }

}  // namespace

Attribute product_type_attribute() {
  return Attribute::dtype("to", {DType::bf16, DType::f16, DType::f32}, "the type of out");
}

Attribute scale_block_attribute() {
  return Attribute::choice("scale_block", {"128", "16", "32", "64", "256"},
                           "the side of a block that has an f32 scale");
}

std::vector<Attribute> scaling_attributes() {
  return {product_type_attribute(), scale_block_attribute(), Swizzle::attribute()};
}

Tensor repeated(const Tensor& scales, Index times, Index count) {
  return {scales.dtype(), {count}, [=](Index i) { return scales.bits(i / times % scales.size()); }};
}

bool has_line_scales(const Call& call, const GroupedProduct& product) {
  return std::ranges::all_of(
      std::array{rows_of(call, product, false), cols_of(call, product, false)},
      [](const Lines& lines) {
        return lines.scale.dtype() == DType::f32 && lines.scale.shape() == lines.one_each();
      });
}

GroupedProduct scaled_grouped_product(const Call& call) {
  require_one_depth(call);
  return Scaler(call, GroupedProduct(call), false).scaled();
}

GroupedProduct scaled_dense_product(const Call& call) {
  require_one_depth(call);
  const Call stacks = {{{"a", as_stack(call.input("a"))}, {"b", as_stack(call.input("b"))}}, {}};
  return Scaler(call, GroupedProduct(stacks), true).scaled();
}

}  // namespace kcts
