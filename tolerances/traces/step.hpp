// A user's reference, as the steps that it took. Each step gives a flat array of numbers.
#pragma once

#include "reference/tensors/tensor.hpp"

namespace kcts::traces {

enum class Operation : uint8_t {
  // Sources.
  input,
  constant,  // `number`, which may be rounded to `dtype`
  unset,
  positions,  // 0, 1, 2, ...
  // Moves.
  view,       // sizes: an offset, and then a size and a stride for each axis
  overwrite,  // the first operand, with the second in such a view of it
  join,       // sizes: how many elements each operand gives in its turn
  take,       // rows of the first operand, as the second names them; sizes: their length
  // The first operand, with rows of the third in the places that the second names.
  scatter_put,  // sizes: the rows' length
  scatter_add,
  scatter_max,
  // sizes: the length of the axis, and how many elements the later axes have.
  sum,  // `number` is how many roundings of its terms it allows besides
  largest,
  product,
  running_sum,     // over the last axis
  rank,            // sizes: a row's length, how many of its largest to name, and a Ranking
  matrix_product,  // sizes: as in ProductShape
  // The rest work on each element.
  negate,
  absolute,
  add,       // of two or more, in any order
  multiply,  // sizes: {1} in a chain, where another order may round though this one does not
  square,
  divide,
  maximum,
  less,
  at_most,
  equal,
  is_nan,
  select,
  exp,
  exp2,
  expm1,
  log,
  log2,
  log1p,
  sqrt,
  rsqrt,
  tanh,
  erf,
  erfc,
  sin,
  cos,
  atan,
  power,
  floor,
  nearest,
  may_round,
  cast,
  widen,  // by `number` of itself
  shift,  // a number near it that cancels again, as the maximum does in a softmax
  to_bits,
  from_bits,
  // These take only integers, whose `dtype` is i64. Their sizes are the bits and the sign of the
  // type in which the result wraps round, or none.
  floor_divide,
  bit_and,
  bit_or,
  bit_xor,
  wrap,
  index,  // sizes: the length of the axis, and the least index that it takes
};

Operation parse_operation(const std::string& name);

enum class Ranking : uint8_t { sorted, stable, unsorted };

struct Step {
  Operation operation;
  Index size;
  std::vector<Index> operands = {};  // earlier steps
  std::vector<Index> sizes = {};
  double number = 0;
  DType dtype = DType::f32;
  std::string label = {};  // the operator and the line that it comes from
  std::optional<Tensor> tensor = std::nullopt;

  [[nodiscard]] bool is_elementwise() const { return operation >= Operation::negate; }
  [[nodiscard]] bool is_integer() const { return dtype == DType::i64; }
};

using Trace = std::vector<Step>;

/// About how long all of it takes, in units of one step on one element.
double work_of(const Trace& trace);
/// The most elements that a step must take in at once.
Index longest_run_of(const Trace& trace);

}  // namespace kcts::traces
