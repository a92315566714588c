// The fields of a case, and what the generator and the builder know of each.
#pragma once

#include "reference/contracts/signature.hpp"

namespace kcts {

using Names = std::vector<std::string>;

/// The reach of a size that a wave or a block may walk alone: past 65535 blocks of 256.
inline constexpr Index kWalked = 65537 * 256;

/// What is particular to a size.
struct Sizing {
  /// Kernels load along it in vectors, and libraries may need it to be a multiple of 16.
  bool is_width = false;
  /// Tiles and blocks of the op's own, besides waves and blocks of threads.
  std::vector<Index> units = {};
  /// It is 0 wherever this other size is, as there can be no index into no rows.
  std::string needs = {};
  Index most = kMostElements;  // in a generated case
  /// The most that a large case gives it.
  Index reach = kMostElements;
  Index least = 0;  // that the contract allows
};

struct Field : Attribute {
  enum class Role : uint8_t { other, size, type, layout, fill, rank };

  Field(Attribute attribute, Role role = Role::other, Names operands = {})
      : Attribute(std::move(attribute)), role(role), operands(std::move(operands)) {}

  /// A generated case has `value` at least this often, and always if it aims at another field.
  [[nodiscard]] Field mostly(std::string value, int percent) const;
  [[nodiscard]] Field never_drawn() const;
  /// For a layout: more operands, whose elements depend on each other, so that none may repeat.
  [[nodiscard]] Field with_ordered(Names more) const;
  [[nodiscard]] bool covers(std::string_view operand) const;
  /// The values that generated cases have, each of which is an edge. A size has none.
  [[nodiscard]] Names drawn_values() const;

  Role role;
  Names operands;
  Names ordered;
  Sizing sizing;
  Names samples;  // of a number
  std::string favourite;
  int favour = 0;
  bool is_drawn = true;
  /// For a rank: the one that `build` gives, and the sizes of the axes that come and go.
  Index base_rank = 0;
  Names run_sizes;
};

using Fields = std::vector<Field>;

Field size_field(const std::string& name, const std::string& meaning, const Sizing& sizing = {},
                 const std::string& fallback = "1");
/// A size for each member. An op's lists have one length.
Field list_field(const std::string& name, const std::string& meaning, const Sizing& sizing = {});
/// A whole number that is most often `fallback`, and otherwise one of `samples`.
Field count_field(const std::string& name, const std::string& fallback, const std::string& meaning,
                  Names samples);

// The next fields are about `operands`, or by default about the operand of their own name. Those
// that the op lacks are left out, so a forward and a backward can share fields.

/// Its values are the types that the signature allows.
Field type_field(const std::string& name, Names operands);
/// Its values are all the layouts that the operands may have.
Field layout_field(const std::string& name, Names operands = {});
Field fill_field(const Names& fills, Names operands, const std::string& name = "fill");
/// Its values are the ranks that the signature allows the first operand. `build` gives it `base`.
/// At a higher rank the first of `sizes` is split into its factors, and at a lower one they go.
Field rank_field(Index base, Names sizes, Names operands, const std::string& name = "rank");
Field pattern_field();

/// Fills in what follows from the signature: the field's values and its meaning.
Field completed(Field field, const Signature& signature);
/// The field for an attribute of an op. `samples` are values of its own to try.
Field attribute_field(const Attribute& attribute, Names samples);
/// The field that gives one input another type than `fields` do. It has no choices if none may.
Field retyped_field(const Fields& fields, const Signature& signature);
/// The field that spaces out the elements of one operand that `fields` give no layout.
Field spaced_field(const Fields& fields, const Signature& signature);

}  // namespace kcts
