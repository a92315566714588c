#include "cases/tensors/likeness.hpp"

#include <algorithm>
#include <cmath>

#include "cases/families/case_space.hpp"
#include "cases/tensors/given.hpp"

namespace kcts {
namespace {

constexpr Index kLongestCompared = 4096;
constexpr double kInvalid = INFINITY;

bool is_list(const Tensor& tensor) {
  return std::ranges::count(kIndexTypes, tensor.dtype()) > 0 && tensor.rank() == 1 &&
         tensor.size() > 0 && tensor.size() <= kLongestCompared;
}

double distance(const Tensor& a, const Tensor& b) {
  if (a.rank() != b.rank()) return 10;
  double sum = a.dtype() == b.dtype() ? 0 : 1;
  for (size_t axis = 0; axis < a.rank(); ++axis) {
    const auto [less, more] = std::minmax({a.dim(axis), b.dim(axis)});
    if (less != more) sum += 2 - static_cast<double>(less) / static_cast<double>(more);
  }
  if (!is_list(a) || !is_list(b)) return sum;
  for (Index i = 0; i < a.size(); ++i) {
    if (i >= b.size() || a.integer(i) != b.integer(i)) sum += 2 / static_cast<double>(a.size());
  }
  return sum;
}

/// Changes one field at a time, for as long as that brings the tensors nearer.
class Fit {
 public:
  explicit Fit(const Case& c) : op_(c.op()), call_(call_of(c)), fixed_(call_.attributes.stated()) {
    for (const Attribute& field : fields_with_tensors(op_))
      fixed_.emplace(field.name, c.word(field.name));
    std::map<std::string, std::vector<Index>> over_members;
    for (const Operand& input : find_op(op_).inputs) {
      for (const std::string& name : input.names_in(call_.inputs)) {
        const Tensor& tensor = call_.input(name);
        for (size_t axis = 0; axis < tensor.rank(); ++axis) {
          add_number(tensor.dim(axis));
          over_members[member_name(input.name, axis)].push_back(tensor.dim(axis));
        }
        if (is_list(tensor)) add_lists(tensor);
      }
    }
    for (const auto& entry : over_members) lists_.insert(list_text(entry.second));
  }

  /// `fields` are where it starts.
  [[nodiscard]] std::pair<double, Settings> nearest_from(Settings fields) const {
    for (const auto& [name, value] : fixed_) fields[name] = value;
    double least = distance_of(fields);
    for (double before = -1; least != before && least > 0;) {
      before = least;
      for (const Field& field : family_fields(op_)) {
        for (const std::string& value : values_for(field)) {
          Settings other = fields;
          other[field.name] = value;
          if (const double now = distance_of(other); now < least) {
            least = now;
            fields = other;
          }
        }
      }
    }
    return {least, fields};
  }

  [[nodiscard]] Case case_of(const Settings& fields) const {
    return Case::parse(Case(op_, fields).text());  // which repeats a list of one entry
  }

 private:
  void add_number(Index number) {
    for (const Index near : {number - 1, number}) {
      if (near >= 0 && numbers_.size() < 32) numbers_.insert(std::to_string(near));
    }
  }

  /// A list of integers may be lengths, or offsets with or without their first 0.
  void add_lists(const Tensor& tensor) {
    std::vector<Index> values;
    std::vector<Index> steps;
    for (Index i = 0; i < tensor.size(); ++i) {
      steps.push_back(tensor.integer(i) - (i == 0 ? 0 : values.back()));
      values.push_back(tensor.integer(i));
    }
    add_number(values.back());
    add_number(tensor.size());
    for (const auto& list : {values, steps, {steps.begin() + 1, steps.end()}}) {
      if (!list.empty() && std::ranges::min(list) >= 0) lists_.insert(list_text(list));
    }
  }

  [[nodiscard]] Names values_for(const Field& field) const {
    if (fixed_.contains(field.name) || field.role == Field::Role::fill || !field.is_drawn)
      return {};
    if (!field.choices.empty() || field.type == Attribute::Type::real) return field.choices;
    const Names numbers(numbers_.begin(), numbers_.end());
    return field.type == Attribute::Type::list ? joined(numbers, {lists_.begin(), lists_.end()})
                                               : numbers;
  }

  [[nodiscard]] double distance_of(const Settings& fields) const {
    constexpr double kAbsent = 20;
    try {
      const Problem problem(case_of(fields));
      const Tensors& inputs = problem.call().inputs;
      double sum = 0;
      for (const auto& [name, tensor] : inputs) sum += call_.has(name) ? 0 : kAbsent;
      for (const auto& [name, tensor] : call_.inputs)
        sum += inputs.contains(name) ? distance(tensor, inputs.at(name)) : kAbsent;
      return sum;
    } catch (const InputError&) {
      return kInvalid;
    }
  }

  std::string op_;
  Call call_;
  Settings fixed_;
  std::set<std::string> numbers_ = {"0", "1"};
  std::set<std::string> lists_;
};

}  // namespace

std::vector<Case> generated_like(const Case& c) {
  constexpr Index kStarts = 6;
  constexpr size_t kMostFits = 3;
  constexpr Index kBudget = 256;
  const Fit fit(c);
  std::set<std::pair<double, Settings>> fits = {fit.nearest_from({})};
  for (Index i = 0; i < kStarts && fits.begin()->first > 0; ++i)
    fits.insert(fit.nearest_from(case_space(c.op()).draw(0, i, {kBudget}).all()));
  std::vector<Case> cases;
  size_t taken = 0;
  for (const auto& [distance, fields] : fits) {
    if (distance == kInvalid || ++taken > kMostFits) break;
    const Case near = cases.emplace_back(fit.case_of(fields));
    for (const Field& field : family_fields(c.op())) {
      if (field.role != Field::Role::fill && field.name != "pattern") continue;
      for (const std::string& value : field.drawn_values()) {
        const Case other = near.with({{field.name, value}});
        if (value != near.word(field.name) && is_valid(other)) cases.push_back(other);
      }
    }
  }
  return cases;
}

}  // namespace kcts
