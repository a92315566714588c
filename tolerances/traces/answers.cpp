#include "tolerances/traces/answers.hpp"

#include <algorithm>

#include "reference/quantizers/groups.hpp"
#include "tolerances/traces/geometry.hpp"
#include "tolerances/traces/traced_output.hpp"

namespace kcts::traces {
namespace {

/// The judge rounds to the output's type itself.
Index unrounded(const Trace& trace, const Output& output) {
  if (output.quantizer) return output.quantizer->step;
  const Step& last = trace.at(output.step);
  const bool rounds = last.operation == Operation::may_round && last.dtype == output.dtype;
  return rounds ? last.operands.front() : output.step;
}

/// Notes the rankings in whose order an output's elements come.
void note_orders(const Trace& trace, Index number, std::map<Index, Shown>& shown) {
  constexpr size_t kMostFollowed = 64;
  std::vector<Index> pending = {number};
  for (size_t i = 0; i < std::min(pending.size(), kMostFollowed); ++i) {
    const Step& step = trace[pending[i]];
    if (step.operation == Operation::rank) shown[pending[i]].has_order = true;
    if (step.operation > Operation::take && !step.is_elementwise()) continue;
    for (const Index operand : step.operands) {
      if (trace[operand].size == step.size || step.operation == Operation::view)
        pending.push_back(operand);
    }
  }
}

/// Notes the kernel's choice, if the output is a view of a ranking's places.
void note_choice(const Trace& trace, Index number, const Tensor& got,
                 std::map<Index, Shown>& shown) {
  Shown own = {[got](Index i) { return got.integer(i); }};
  Index bits = 62;
  for (; trace[number].operation != Operation::rank; number = trace[number].operands.front()) {
    const Step& step = trace[number];
    if (step.operation == Operation::wrap) {
      bits = std::min(bits, step.sizes[0] - step.sizes[1]);
      continue;
    }
    if (step.operation != Operation::view || !Geometry(step).is_distinct()) return;
    own.choice = [outer = own.choice, geometry = Geometry(step)](Index i) {
      const Index element = geometry.element_at(i);
      return element < 0 ? std::nullopt : outer(element);
    };
  }
  if (trace[number].sizes[0] > Index{1} << bits) return;
  auto& choice = shown[number].choice;
  choice = !choice ? own.choice : [earlier = choice, later = own.choice](Index i) {
    return earlier(i) ? earlier(i) : later(i);
  };
}

/// `input` is set if the formula is just that.
Answers quantized(const Output& output, const Shape& scale_shape, const Quantizer& quantizer,
                  const Expression& formula, const std::optional<Tensor>& input,
                  const Tensors& observed) {
  Call call;
  call.attributes = Attributes(Recipe::attributes({{"any"}, {}, ""}),
                               {{"format", std::string(name_of(output.dtype))},
                                {"pow2", quantizer.pow2 ? "true" : "false"}});
  if (observed.contains(quantizer.scales))
    call.observed.emplace("scale_inv", observed.at(quantizer.scales));
  const Unquantized source =
      input ? Unquantized{input->reshaped(quantizer.shape), quantizer.block}
            : Unquantized{formula.tensor(DType::f32, quantizer.shape), quantizer.block, formula};
  Answers both = quantized_answers(call, source, scale_shape);
  both.front().name = quantizer.scales;
  both.back().name = output.name;
  both.back().value = both.back().value.reshaped(output.shape);
  return both;
}

Answers answers_on(const std::shared_ptr<const Graph>& graph, const Trace& trace,
                   const std::vector<Output>& outputs, const Tensors& observed) {
  const bool is_whole = !observed.empty() && graph->context().look == Look::quick;
  Answers answers;
  std::vector<Expression> formulas;
  for (const Output& output : outputs) {
    const auto traced = traced_output(graph, unrounded(trace, output), is_whole);
    formulas.emplace_back(Expression::Node{.step = Expression::Step::read,
                                           .read = [traced](Index i) { return traced->value(i); },
                                           .traced = traced});
    answers.push_back(computed_answer(output.name, output.dtype, output.shape, formulas.back()));
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::optional<Quantizer>& quantizer = outputs[i].quantizer;
    if (!quantizer) continue;
    Answer& scales = *std::ranges::find(answers, quantizer->scales, &Answer::name);
    const Answers both = quantized(outputs[i], scales.value.shape(), *quantizer, formulas[i],
                                   trace[quantizer->step].tensor, observed);
    scales = both.front();
    answers[i] = both.back();
  }
  return answers;
}

}  // namespace

Answers answers_of(const std::shared_ptr<const Trace>& trace, const std::vector<Output>& outputs,
                   const Tensors& observed, const Architecture& arch) {
  std::vector<Index> wanted;
  std::map<Index, Shown> shown;
  for (const Output& output : outputs) {
    wanted.push_back(unrounded(*trace, output));
    note_orders(*trace, output.step, shown);
    const auto got = observed.find(output.name);
    if (got != observed.end() && got->second.shape() == output.shape)
      note_choice(*trace, output.step, got->second, shown);
  }
  const auto graph_for = [&](Look look) {
    return std::make_shared<const Graph>(trace, wanted, look, arch, shown);
  };
  const auto quick = graph_for(Look::quick);
  Answers answers = answers_on(quick, *trace, outputs, observed);
  if (!quick->has_sums()) return answers;
  const Answers close = answers_on(graph_for(Look::close), *trace, outputs, observed);
  for (size_t i = 0; i < answers.size(); ++i) {
    Latitude latitude = *answers[i].latitude;
    latitude.closer = std::make_shared<const Answer>(close[i]);
    answers[i] = with_latitude(answers[i], latitude);
  }
  return answers;
}

}  // namespace kcts::traces
