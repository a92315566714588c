// What an op takes and gives, as data. Validation, `kcts describe`, the docs' tables and Python all
// read it.
#pragma once

#include "reference/contracts/call.hpp"
#include "reference/contracts/shape_pattern.hpp"

namespace kcts {

/// The element types that an operand may have.
struct Types {
  Types(DTypes dtypes) : any_of(std::move(dtypes)) {}
  Types(DType dtype) : any_of{dtype} {}
  Types(const char* name) : same_as(name) {}

  DTypes any_of;        // empty if `same_as` alone decides
  std::string same_as;  // an input that it shares its type with, or an attribute that names it
};

struct Operand {
  std::string name;
  ShapePattern shape;
  Types types;
  std::string meaning;
  /// Its members are `name.0`, `name.1` and so on. An op's lists have one length, and a name in
  /// their shapes has a value of its own for each member.
  bool is_list = false;
  bool is_optional = false;
  /// A few integers, which `eval` and `check` also take as `name=1,2,3`.
  bool is_inline = false;
  /// The reference refuses wrong sizes itself: it knows which form applies, or has more to say.
  bool is_sized_by_reference = false;
  /// What a user's own file may call it besides. `name.i` stands for a list.
  std::vector<std::string> other_names = {};

  [[nodiscard]] Operand list() const { return with(&Operand::is_list); }
  [[nodiscard]] Operand list_of_one_type() const;
  [[nodiscard]] Operand optional() const { return with(&Operand::is_optional); }
  [[nodiscard]] Operand given_inline() const { return with(&Operand::is_inline); }
  [[nodiscard]] Operand sized_by_reference() const { return with(&Operand::is_sized_by_reference); }
  [[nodiscard]] Operand also_called(std::vector<std::string> names) const;

  /// Its name, with `.i` for a list.
  [[nodiscard]] std::string label() const { return is_list ? name + ".i" : name; }
  /// The names that it has among `tensors`; none if it is absent.
  [[nodiscard]] std::vector<std::string> names_in(const Tensors& tensors) const;

 private:
  [[nodiscard]] Operand with(bool Operand::* flag) const;
};

struct Signature {
  std::string name;
  std::string summary;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  std::vector<Attribute> attributes = {};

  /// An input or an output; null if there is none of that name.
  [[nodiscard]] const Operand* find(std::string_view operand) const;
  /// Such as `x, [weights] -> y`.
  [[nodiscard]] std::string synopsis() const;
};

/// Refuses a signature that refers to what it lacks, or in which the shape of an output would tell
/// an implementation something about the answer.
void require_well_formed(const Signature& signature);

/// Holds one call to a signature.
class SignatureCheck {
 public:
  /// Refuses inputs that do not fit.
  SignatureCheck(const Signature& signature, const Call& call);
  /// For after the reference has taken the call. Throws RunError if the two disagree.
  void finish(const Tensors& outputs);

 private:
  /// Refuses an operand that is missing, or of the wrong type or rank.
  std::vector<std::string> checked_names(const Operand& operand, const Tensors& tensors,
                                         const char* role) const;
  /// Gives the number of names whose values it had to take from these tensors.
  size_t match_sizes(const Operand& operand, const Tensors& tensors,
                     const std::vector<std::string>& names);

  const Signature& signature_;
  const Call& call_;
  size_t members_ = 1;
  NamedSizes sizes_;
  std::vector<NamedSizes> member_sizes_;
};

}  // namespace kcts
