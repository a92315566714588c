// The functions of kcts/library.h.
#include <kcts/library.h>

#include <span>

#include "cases/search/shrink.hpp"
#include "runners/engine/description.hpp"
#include "runners/engine/tensors/dlpack.hpp"
#include "runners/engine/tensors/evaluation.hpp"
#include "runners/engine/worker/devices.hpp"
#include "runners/engine/worker/serve.hpp"

namespace kcts {
namespace {

TensorFile views_of(const kcts_tensor* tensors, size_t count) {
  Tensors views;
  for (const kcts_tensor& tensor : std::span(tensors, count)) {
    require(views.emplace(tensor.name, view_of(tensor)).second, "the tensor '{}' is given twice",
            tensor.name);
  }
  return {views};
}

Evaluation evaluation_of(const kcts_query& query, const TensorFile* outputs) {
  Settings settings;
  for (const kcts_attribute& attribute : std::span(query.attributes, query.attribute_count)) {
    require(settings.emplace(attribute.name, attribute.value).second, "'{}' is given twice",
            attribute.name);
  }
  return {query.op, settings, views_of(query.inputs, query.input_count), outputs};
}

int answering(const kcts_query& query, const std::function<int()>& work) {
  return guarded([&] { return naming_lack_of_memory(work); },
                 [&](const char* text) { query.explain(query.user, text); });
}

std::string given(const char* text, const char* name) {
  require(text != nullptr, "{} is null", name);
  return text;
}

Traits traits_on(const Target& target, const Architectures& architectures) {
  if (target.capacity() != Capacity::gpu) return traits_of(architectures.find(target.arch));
  return traits_of(open_device(target, architectures)->arch);
}

using Explain = void (*)(void* user, const char* text);

/// Gives `explain` the text that `work` makes, or the reason why there is none.
int telling(Explain explain, void* user, const std::function<std::string()>& work) {
  const auto tell = [&](const char* text) { explain(user, text); };
  return guarded([&] { return tell(work().c_str()), kConforms; }, tell);
}

}  // namespace
}  // namespace kcts

using namespace kcts;

int kcts_serve(const kcts_plugin* plugin) {
  return guarded([&] { return serve(plugin), kConforms; }, print_error);
}

const char* kcts_op_name(size_t index) {
  const std::vector<std::string> names = registry<Op>().names();
  return index < names.size() ? find_op(names[index]).name.c_str() : nullptr;
}

int kcts_describe(const char* op, Explain explain, void* user) {
  return telling(explain, user, [&] { return description_of(given(op, "op")); });
}

int kcts_plan(const char* op, const char* tier, uint64_t seed, const char* target,
              const char* constraints, Explain explain, void* user) {
  return telling(explain, user, [&] {
    const std::string& name = find_op(given(op, "op")).name;
    const Plan plan{parse_tier(given(tier, "tier")), seed};
    const Constraints offered(name, constraints == nullptr ? "" : constraints);
    const Architectures architectures;
    const Target where = Target::parse(given(target, "target"), architectures);
    std::string lines;
    for (const Case& c :
         planned_cases(name, plan, where.capacity(), traits_on(where, architectures), offered))
      lines += c.text() + "\n";
    return lines;
  });
}

int kcts_shrink(const char* failing, int (*still_fails)(void* user, const char* candidate),
                Explain explain, void* user) {
  return telling(explain, user, [&] {
    const Case start = Case::parse(given(failing, "failing"));
    require_valid(start);
    require(still_fails != nullptr, "still_fails is null");
    int answer = 0;
    const auto fails = [&](const Case& c) {
      answer = still_fails(user, c.text().c_str());
      return answer > 0;
    };
    return shrink(start, fails, [&] { return answer < 0; }).smallest.text();
  });
}

int kcts_reference(const kcts_query* query,
                   void* (*allocate)(void* user, const kcts_tensor* output)) {
  return answering(*query, [&] {
    const Evaluation evaluation = evaluation_of(*query, nullptr);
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
  return answering(*query, [&] {
    const TensorFile given = views_of(outputs, output_count);
    const auto judgement =
        evaluation_of(*query, &given).judge(Architectures(), arch == nullptr ? "" : arch);
    query->explain(query->user, judgement.text.c_str());
    return judgement.status;
  });
}
