#include "reference/contracts/op.hpp"

#include "reference/numbers/reductions.hpp"
#include "support/text.hpp"

namespace kcts {

Op::Op(Signature signature, Reference reference)
    : Signature(std::move(signature)), reference_(std::move(reference)) {
  require_well_formed(*this);
}

Answers Op::answers(const Call& call) const {
  SignatureCheck check(*this, call);
  Answers all = reference_(call);
  Tensors values;
  for (const Answer& answer : all) values.emplace(answer.name, answer.value);
  check.finish(values);
  return all;
}

std::vector<std::string> matching_ops(const std::vector<std::string>& globs) {
  return matching_names(registry<Op>().names(), globs, "op");
}

Answer summed_answer(const std::string& name, DType dtype, const Shape& shape,
                     const Addends& addends) {
  const Tensor value(dtype, shape, [=](Index i) {
    if (addends.start && addends.is_copy(i)) return addends.start->bits(i);
    return encode(dtype, sum_of(addends.terms(i)));
  });
  if (!addends.adds_nothing) return {name, value, addends};
  const auto in_bulk = [=](Slice slice, std::byte* to) {
    if (!addends.adds_nothing(slice.first, slice.at(slice.count - 1) + 1)) {
      return value.read(slice, to);
    }
    if (addends.start) return addends.start->read(slice, to);
    std::memset(to, 0, slice.count * format_of(dtype).bytes);
  };
  return {name, value.with_slices(in_bulk), addends};
}

}  // namespace kcts
