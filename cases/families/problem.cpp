#include "cases/families/problem.hpp"

#include "cases/families/family.hpp"
#include "support/mix.hpp"

namespace kcts {

Problem::Problem(const Case& source) : op_(&find_op(source.op())), seed_(source.integer("seed")) {
  Settings attributes;
  for (const Attribute& attribute : op_->attributes) {
    attributes[attribute.name] = source.word(attribute.name);
  }
  call_.attributes = Attributes(op_->attributes, attributes);
  find_family(source.op()).build(source, *this);
  answers_ = op_->answers(call_);

  const auto count = [&](const std::string& name, const Tensor& tensor) {
    const Index extent = layout(name, tensor.shape()).extent();
    work_ += tensor.size();
    elements_ += extent;
    const Index used =
        picked_.contains(name) ? std::min(picked_[name], tensor.size()) : tensor.size();
    traffic_ += used * format_of(tensor.dtype()).bytes;
    bytes_ += extent * format_of(tensor.dtype()).bytes;
  };
  for (const auto& [name, tensor] : call_.inputs) count(name, tensor);
  for (const Answer& answer : answers_) count(answer.name, answer.value);
}

void Problem::add_input(const std::string& name, const Tensor& tensor, const std::string& layout) {
  constexpr size_t kMostInputs = 4096;
  require(call_.inputs.size() < kMostInputs, "a case can have at most {} inputs", kMostInputs);
  call_.inputs.insert_or_assign(name, tensor);
  lay_out(name, layout);
}

uint64_t Problem::key(const std::string& operand) const { return stream_key(seed_, operand); }

void Problem::fill_input(const std::string& name, const std::string& fill, DType dtype,
                         const Shape& shape, const std::string& layout, std::optional<DType> aim) {
  require(fill != "integers", "{} fills {} with 'integers', which needs fill_summed_input",
          op_->name, name);
  add_input(name, filled(fill, dtype, shape, key(name), aim.value_or(dtype)), layout);
}

void Problem::fill_summed_input(const std::string& name, const std::string& fill, DType dtype,
                                const Shape& shape, const std::string& layout, size_t axis,
                                Index terms, Index exact_terms) {
  if (fill != "integers") return fill_input(name, fill, dtype, shape, layout);
  add_input(name,
            thinned_integers(dtype, shape, key(name), axis, ceil_div(terms, exact_terms), seed_),
            layout);
}

Layout Problem::layout(const std::string& name, const Shape& shape) const {
  const auto found = layouts_.find(name);
  return {shape, found == layouts_.end() ? "dense" : found->second};
}

void Problem::store_inputs() {
  for (auto& [name, tensor] : call_.inputs) tensor = tensor.stored();
  answers_ = op_->answers(call_);
}

}  // namespace kcts
