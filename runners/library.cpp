// The functions of kcts/library.h.
#include <kcts/library.h>

#include <span>

#include "runners/dlpack.hpp"
#include "runners/evaluation.hpp"
#include "runners/worker/serve.hpp"

namespace kcts {
namespace {

Tensors views_of(const kcts_tensor* tensors, size_t count) {
  Tensors views;
  for (const kcts_tensor& tensor : std::span(tensors, count))
    views.emplace(tensor.name, view_of(tensor));
  return views;
}

template <class Work>
int with_evaluation(const kcts_query& query, Work work) {
  const auto evaluate = [&] {
    Settings settings;
    for (const kcts_attribute& attribute : std::span(query.attributes, query.attribute_count)) {
      settings[attribute.name] = attribute.value;
    }
    Evaluation evaluation(query.op, settings);
    evaluation.set_inputs(views_of(query.inputs, query.input_count));
    return work(evaluation);
  };
  return guarded(evaluate, [&](const char* text) { query.explain(query.user, text); });
}

}  // namespace
}  // namespace kcts

using namespace kcts;

int kcts_serve(const kcts_plugin* plugin) {
  return guarded([&] { return serve(plugin), kConforms; }, print_error);
}

const char* kcts_op_name(size_t index) {
  static const std::vector<std::string> names = keys_of(registry<Op>());
  return index < names.size() ? names[index].c_str() : nullptr;
}

int kcts_reference(const kcts_query* query,
                   void* (*allocate)(void* user, const kcts_tensor* output)) {
  return with_evaluation(*query, [&](const Evaluation& evaluation) {
    for (const Answer& answer : evaluation.answers()) {
      Shape shape = answer.value.shape();
      const kcts_tensor output = {answer.name.c_str(),
                                  {nullptr,
                                   {kDLCPU, 0},
                                   static_cast<int>(shape.size()),
                                   dlpack_type(answer.value.dtype()),
                                   shape.data(),
                                   nullptr,
                                   0}};
      auto* data = static_cast<std::byte*>(allocate(query->user, &output));
      if (data == nullptr && answer.value.size() > 0)
        throw RunError("there is no room for " + answer.name);
      answer.value.copy_to(data, 0, answer.value.size());
    }
    return kConforms;
  });
}

int kcts_check(const kcts_query* query, const kcts_tensor* outputs, size_t output_count,
               const char* arch) {
  return with_evaluation(*query, [&](Evaluation& evaluation) {
    evaluation.set_outputs(views_of(outputs, output_count));
    const auto judgement = evaluation.judge(Architectures(), arch == nullptr ? "" : arch);
    query->explain(query->user, judgement.text.c_str());
    return judgement.status;
  });
}
