// A formula of several steps, written once and read in two ways: the reference takes its value in
// f64, and tolerances/ takes the interval in which any honest evaluation of it must end.
#pragma once

#include "reference/tensors/memo.hpp"

namespace kcts {

class TracedValues;

/// Gives a number for each index. Copies are cheap.
class Expression {
 public:
  enum class Step : uint8_t {
    read,
    negate,
    add,
    multiply,
    divide,
    exp,
    rsqrt,
    round,
    at,
    sum,
    max
  };

  struct Node {
    Step step;
    std::vector<Expression> operands = {};
    std::function<double(Index)> read = nullptr;
    std::function<Index(Index)> index = nullptr;
    DType dtype = DType::f32;
    Index rows = 0;
    Index width = 0;
    /// Set where a whole formula is one `read`, of what a user's reference computes.
    std::shared_ptr<const TracedValues> traced = nullptr;
  };

  explicit Expression(Node node) : node_(std::make_shared<const Node>(std::move(node))) {}
  Expression(const Tensor& tensor);
  Expression(double constant);

  [[nodiscard]] const Node& node() const { return *node_; }

  /// Element i is this one's element `index(i)`.
  [[nodiscard]] Expression at(std::function<Index(Index)> index) const;
  /// A kernel may round to this type here, or keep more bits.
  [[nodiscard]] Expression maybe_rounded(DType dtype) const;
  /// Each element of a matrix becomes the sum of its row, added in any order.
  [[nodiscard]] Expression row_sums(Index rows, Index width) const;
  [[nodiscard]] Expression row_maxima(Index rows, Index width) const;

  /// The value in f64, with no rounding on the way.
  [[nodiscard]] std::function<double(Index)> exact() const;
  /// That, rounded once.
  [[nodiscard]] Tensor tensor(DType dtype, const Shape& shape) const;

 private:
  std::shared_ptr<const Node> node_;
};

Expression operator-(const Expression& a);
Expression operator+(const Expression& a, const Expression& b);
Expression operator*(const Expression& a, const Expression& b);
Expression operator/(const Expression& a, const Expression& b);
Expression exp_of(const Expression& a);
Expression rsqrt_of(const Expression& a);

/// The expression in an arithmetic: a `Number` with the usual operators, and the static functions
/// `of(double)`, `exp`, `rsqrt`, `round(Number, DType)`, `sum(span)` and `max(span)`.
template <class Arithmetic, class Number = decltype(Arithmetic::of(0))>
std::function<Number(Index)> evaluator(const Expression& expression) {
  using Step = Expression::Step;
  const Expression::Node& node = expression.node();
  if (node.step == Step::read)
    return [read = node.read](Index i) { return Arithmetic::of(read(i)); };
  const auto a = evaluator<Arithmetic>(node.operands.front());
  const auto b = node.operands.size() > 1 ? evaluator<Arithmetic>(node.operands.back()) : nullptr;
  switch (node.step) {
    case Step::negate:
      return [=](Index i) { return -a(i); };
    case Step::add:
      return [=](Index i) { return a(i) + b(i); };
    case Step::multiply:
      return [=](Index i) { return a(i) * b(i); };
    case Step::divide:
      return [=](Index i) { return a(i) / b(i); };
    case Step::exp:
      return [=](Index i) { return Arithmetic::exp(a(i)); };
    case Step::rsqrt:
      return [=](Index i) { return Arithmetic::rsqrt(a(i)); };
    case Step::round:
      return [a, dtype = node.dtype](Index i) { return Arithmetic::round(a(i), dtype); };
    case Step::at:
      return [a, index = node.index](Index i) { return a(index(i)); };
    default:
      break;
  }
  const Index width = node.width;
  const auto of_row = memoized(node.rows, [a, width, adds = node.step == Step::sum](Index row) {
    std::vector<Number> numbers(width);
    for (Index i = 0; i < width; ++i) numbers[i] = a(row * width + i);
    return adds ? Arithmetic::sum(numbers) : Arithmetic::max(numbers);
  });
  return [=](Index i) { return of_row(i / width); };
}

}  // namespace kcts
