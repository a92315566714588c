#include "reference/contracts/shape_pattern.hpp"

#include <algorithm>
#include <limits>

#include "reference/contracts/call.hpp"
#include "reference/contracts/size_formula.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

/// One of a pattern's bracketed forms.
class Form {
 public:
  explicit Form(std::string_view text) {
    require(text.starts_with('[') && text.ends_with(']'), "'{}' is not a shape, such as [M, K]",
            excerpt(text));
    text = trim(text.substr(1, text.size() - 2));
    if (text.empty()) return;
    for (const std::string& axis : split(text, ',')) {
      if (trim(axis).starts_with("...")) {
        require(run_.empty(), "[{}] has two runs of axes", excerpt(text));
        run_ = trim(axis);
        before_run_ = std::ssize(axes_);
      } else {
        axes_.emplace_back(axis);
      }
    }
  }

  [[nodiscard]] size_t least_rank() const { return axes_.size(); }
  [[nodiscard]] size_t most_rank() const {
    if (run_.empty()) return axes_.size();
    return axes_.empty() ? std::numeric_limits<size_t>::max() : ShapePattern::kMostRank;
  }
  [[nodiscard]] bool takes(size_t rank) const {
    return rank >= least_rank() && rank <= most_rank();
  }

  void add_names(std::set<std::string>& names) const {
    if (!run_.empty()) names.insert(run_);
    for (const SizeFormula& axis : axes_) names.insert(axis.names().begin(), axis.names().end());
  }

  /// For a shape of a rank that it takes.
  bool solve(const std::string& operand, Shape shape, NamedSizes& sizes) const {
    const Shape run = take_run(shape);
    if (!run_.empty() && sizes.emplace(run_, NamedSize{run, operand}).first->second.value != run)
      return false;
    for (size_t i = 0; i < axes_.size(); ++i) {
      if (!axes_[i].solve(shape[i], operand, sizes)) return false;
    }
    return true;
  }

  /// `shape`, with each size that `sizes` decide put right.
  [[nodiscard]] Shape corrected(Shape shape, const NamedSizes& sizes) const {
    Shape run = take_run(shape);
    if (sizes.contains(run_)) run = sizes.at(run_).value;
    for (size_t i = 0; i < axes_.size(); ++i) shape[i] = axes_[i].value(sizes).value_or(shape[i]);
    shape.insert(shape.begin() + before_run_, run.begin(), run.end());
    return shape;
  }

 private:
  Shape take_run(Shape& shape) const {
    const auto first = shape.begin() + before_run_;
    const auto end = first + (std::ssize(shape) - std::ssize(axes_));
    Shape run(first, end);
    shape.erase(first, end);
    return run;
  }

  std::vector<SizeFormula> axes_;
  std::string run_;  // its name; empty if there is none
  Index before_run_ = 0;
};

/// Such as `, with K = 4 from 'a'`.
std::string sources_of(const std::set<std::string>& names, const NamedSizes& sizes) {
  std::vector<std::string> phrases;
  for (const auto& [name, size] : sizes) {
    if (!names.contains(name)) continue;
    const std::string value =
        name.starts_with("...") ? to_string(size.value) : std::to_string(size.value.front());
    phrases.push_back(fmt::format("{} = {} from '{}'", name, value, size.source));
  }
  return phrases.empty() ? "" : ", with " + join(phrases, " and ");
}

}  // namespace

struct ShapePattern::Alternatives {
  std::vector<Form> forms;
};

ShapePattern::ShapePattern(std::string text) : text_(std::move(text)) {
  Alternatives all;
  for (const std::string& form : split(text_, '|')) all.forms.emplace_back(trim(form));
  alternatives_ = std::make_shared<const Alternatives>(std::move(all));
}

std::set<std::string> ShapePattern::names() const {
  std::set<std::string> names;
  for (const Form& form : alternatives_->forms) form.add_names(names);
  return names;
}

bool ShapePattern::takes_rank(size_t rank) const {
  return std::ranges::any_of(alternatives_->forms,
                             [&](const Form& form) { return form.takes(rank); });
}

void ShapePattern::require_rank(const std::string& operand, const Shape& shape) const {
  if (takes_rank(shape.size())) return;
  size_t least = std::numeric_limits<size_t>::max();
  size_t most = 0;
  for (const Form& form : alternatives_->forms) {
    least = std::min(least, form.least_rank());
    most = std::max(most, form.most_rank());
  }
  kcts::require_rank(shape, operand, least, most);
  refuse("'{}' has shape {}, but must have {}", operand, to_string(shape), text_);
}

void ShapePattern::match(const std::string& operand, const Shape& shape, NamedSizes& sizes) const {
  require_rank(operand, shape);
  std::vector<std::string> wanted;
  for (const Form& form : alternatives_->forms) {
    if (!form.takes(shape.size())) continue;
    NamedSizes more = sizes;
    if (form.solve(operand, shape, more)) return sizes.swap(more);
    const Shape right = form.corrected(shape, sizes);
    if (right != shape) wanted.push_back(to_string(right));
  }
  refuse("'{}' has shape {}, but must have {}{}{}", operand, to_string(shape),
         wanted.empty() ? "" : join(wanted, " or ") + ": that is ", text_,
         sources_of(names(), sizes));
}

}  // namespace kcts
