#pragma once

#include "cases/tensors/kept.hpp"
#include "reference/contracts/op.hpp"

namespace kcts {

/// Something that a call has a number of, such as rows. Several tensors may have an axis along it.
struct Dimension {
  Kept kept;
  bool is_indexed = false;
};

/// By the names in the op's signature. `R.2` is R of member 2, and `d0` the first axis of `...`.
using Dimensions = std::map<std::string, Dimension>;

/// The dimension along which an op's lists have their members.
inline constexpr const char* kMemberDimension = "L";

/// In place of positions: those that indices name. Listing them would give the indices away.
inline constexpr const char* kUsed = "+used";

/// Takes positions out of one dimension of a valid call, and with them all that depends on them.
/// The signature says which axes go together. `relate_integers` says what the integers point into.
class Cutter {
 public:
  /// `kept` is as Kept::text. With no `dimension` it cuts nothing, and finds what could be cut.
  Cutter(const Op& op, Call call, std::string dimension = "", std::string kept = "");

  [[nodiscard]] const Dimensions& dimensions() const { return dimensions_; }
  /// The positions of a dimension that the call's indices name.
  static Kept used_along(const Op& op, const Call& call, const std::string& dimension);
  /// It may break a rule of the op that no signature states, such as that groups are equal.
  [[nodiscard]] Call result() &&;

  // For `relate_integers`. A dimension is narrowed before those that depend on it.

  using Later = std::function<Kept()>;

  [[nodiscard]] const Call& call() const { return call_; }
  [[nodiscard]] const Op& op() const { return op_; }
  Kept& dimension(const std::string& name, Index size);
  /// The dimension that the signature gives an axis.
  Kept& axis(const std::string& tensor, size_t axis = 0);
  /// Overrules the signature for an axis.
  void lay(const std::string& tensor, size_t axis, Later positions);
  /// Keeps these elements, whatever the axes. A matrix stays one, with rows of `width` if they fit.
  void lay_flat(const std::string& tensor, const Kept& elements, Index width);
  /// Runs once every dimension is settled, before any tensor loses an element.
  void later(std::function<void(Call&)> change) { changes_.push_back(std::move(change)); }
  /// Gives each element of an integer tensor a new value, from its place and its old value.
  void rewrite(const std::string& tensor, std::function<Index(Index, Index)> value);
  /// Says that indices name these positions of a dimension.
  void note_used(const Kept& target, Index count, const std::function<Index(Index)>& position);

 private:
  /// An axis is a product of dimensions, outermost first, such as T*B+1 or ceil(K/128).
  struct Axis {
    std::vector<std::string> factors;
    Index repeat = 1;
    Index block = 1;
    bool has_one_more = false;
    Later positions = nullptr;
  };

  static Axis axis_from(std::string formula, const std::string& suffix);
  /// Takes the first of the operand's forms that fits the tensor.
  void read_axes(const Operand& operand, const std::string& tensor, NamedSizes& sizes);
  Kept positions_along(const Axis& axis, Index size);
  void drop_members();

  const Op& op_;
  Call call_;
  std::string cut_;
  std::string kept_;
  Dimensions dimensions_;
  std::vector<Index> used_;             // for used_along
  std::map<std::string, Index> sizes_;  // of the names in the signature
  std::map<std::string, std::vector<Axis>> axes_;
  std::vector<std::function<void(Call&)>> changes_;
};

/// Tells a cutter what the call's offsets, lengths and indices refer to.
void relate_integers(Cutter& cutter);

}  // namespace kcts
