#pragma once

#include "reference/contracts/op.hpp"

namespace kcts {

/// The field in which a case of a user's op has the digest of that op's signature.
inline constexpr const char* kSignatureField = "signature";

inline bool is_of_a_users_op(std::string_view text) {
  return text.find(",signature=") != std::string_view::npos;
}

/// A small record from which every input byte follows. Its fields are those of the op's family,
/// the op's attributes, `seed` and `grid`. A case of real tensors has their digest, `tensors`, in
/// place of the family's sizes, types and fills.
class Case : public Attributes {
 public:
  Case(const std::string& op, const Settings& fields);

  /// Reads `op:v1:key=value,...`. Fields that are left out have their defaults, and one value
  /// stands for a whole list where the lists must be equally long.
  static Case parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  [[nodiscard]] const std::string& op() const { return op_; }
  [[nodiscard]] bool has_tensors() const { return all().contains("tensors"); }
  /// A size that must be a multiple of something, or has a least value, is raised to fit.
  [[nodiscard]] Case with(const Settings& changes) const;

 private:
  std::string op_;
};

/// Every field of an op's cases, in the order of the text.
const std::vector<Attribute>& fields_of(const std::string& op);

/// Whether the case meets its op's contract, and is within the limits of the reference.
bool is_valid(const Case& c);
/// Refuses one that is not, and names the fields that are to blame. Real tensors that have not been
/// given are left for whoever gives them.
void require_valid(const Case& c);
/// Refuses a case of `op` with this message, and shows a valid one.
[[noreturn]] void refuse_case(const std::string& op, const std::string& message);

/// The cases in a file's text: one on a line, with blank lines and `#` comments.
std::vector<Case> parse_case_lines(std::string_view text, const std::string& path);

/// The op's saved cases, which every run replays first.
std::vector<Case> corpus_of(const std::string& op);

}  // namespace kcts
