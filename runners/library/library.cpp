// The functions of kcts/library.h.
#include <kcts/library.h>

#include <mutex>
#include <span>

#include "cases/search/shrink.hpp"
#include "runners/engine/description.hpp"
#include "runners/engine/tensors/dlpack.hpp"
#include "runners/engine/tensors/evaluation.hpp"
#include "runners/engine/worker/devices.hpp"
#include "runners/engine/worker/serve.hpp"
#include "runners/library/calls.hpp"
#include "runners/results/verdict.hpp"
#include "support/mix.hpp"

namespace kcts {
namespace {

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

Target target_named(const char* text) {
  return Target::parse(given(text, "target"), known_architectures());
}

std::mutex device_turn;

/// Opening a GPU is slow, so the last device stays open. The caller holds `device_turn`.
Subject& subject_on(const Target& target) {
  static Subject& subject = *new Subject{};  // a GPU's runtime may be gone before destructors run
  if (!subject.device || subject.target.text() != target.text()) {
    subject.device.reset();
    subject = {target, open_device(target, known_architectures()), nullptr};
  }
  if (!subject.device->is_usable()) throw RunError("an earlier case left the device unusable");
  return subject;
}

Traits traits_on(const Target& target) {
  if (target.capacity() != Capacity::gpu) return traits_of(known_architectures().find(target.arch));
  const std::scoped_lock turn(device_turn);
  return traits_of(subject_on(target).device->arch);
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

int kcts_describe(const char* op, kcts_explain explain, void* user) {
  return telling(explain, user, [&] { return description_of(given(op, "op")); });
}

int kcts_plan(const char* op, const char* tier, uint64_t seed, const char* target,
              const char* constraints, kcts_explain explain, void* user) {
  return telling(explain, user, [&] {
    const std::string& name = find_op(given(op, "op")).name;
    const Plan plan{parse_tier(given(tier, "tier")), seed};
    const Constraints offered = constraints_on(name, constraints);
    const Target where = target_named(target);
    return lines_of(planned_cases(name, plan, where.capacity(), traits_on(where), offered));
  });
}

int kcts_draw(const char* op, uint64_t seed, const char* target, const char* constraints,
              kcts_explain explain, void* user) {
  return telling(explain, user, [&] {
    const std::string& name = find_op(given(op, "op")).name;
    const Constraints offered = constraints_on(name, constraints);
    const DrawnCases drawn(name, Tier::gate, seed, traits_on(target_named(target)), offered);
    for (Index attempt = 0; attempt < drawn.enough(); ++attempt) {
      const Case c = drawn.at(static_cast<Index>(mix(seed, attempt) % drawn.enough()));
      if (offered.hold_for(c)) return c.text();
    }
    refuse("no case of {} that was drawn meets the constraints", name);
  });
}

int kcts_simpler(const char* case_text, const char* constraints, kcts_explain explain, void* user) {
  return telling(explain, user, [&] {
    const Case c = valid_case(case_text, "case_text");
    const Constraints offered = constraints_on(c.op(), constraints);
    std::vector<Case> simpler = simpler_cases(c);
    std::erase_if(simpler, [&](const Case& other) { return !offered.hold_for(other); });
    return lines_of(simpler);
  });
}

int kcts_test(const char* case_text, const char* target, kcts_status (*run)(const kcts_call* call),
              kcts_explain explain, void* user) {
  const auto tell = [&](const char* text) { explain(user, text); };
  const auto test = [&] {
    require(run != nullptr, "run is null");
    const Case c = valid_case(case_text, "case_text");
    kcts_plugin plugin{};
    plugin.size = sizeof plugin;
    plugin.offers = [](const char*) { return 1; };
    plugin.run = run;
    const std::scoped_lock turn(device_turn);
    Subject& subject = subject_on(target_named(target));
    subject.plugin = &plugin;
    return tell_result(subject, c, explain, user);
  };
  return guarded([&] { return naming_lack_of_memory(test); }, tell);
}

int kcts_shrink(const char* failing, int (*still_fails)(void* user, const char* candidate),
                kcts_explain explain, void* user) {
  return telling(explain, user, [&] {
    const Case start = valid_case(failing, "failing");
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
