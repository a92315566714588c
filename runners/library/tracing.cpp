// The functions of kcts/tracing.h.
#include <kcts/tracing.h>

#include "cases/families/case_space.hpp"
#include "cases/text/pasted.hpp"
#include "runners/engine/tensors/dlpack.hpp"
#include "runners/engine/tensors/evaluation.hpp"
#include "runners/library/calls.hpp"
#include "runners/library/host_device.hpp"
#include "runners/library/recording.hpp"
#include "runners/library/user_op.hpp"
#include "runners/results/verdict.hpp"
#include "support/text.hpp"
#include "tolerances/judge/judge.hpp"

namespace kcts {
namespace {

/// Status 3 is kept for a result that proves nothing, so every error is 2.
int judging(kcts_explain explain, void* user, const std::function<int()>& work) {
  bool has_failed = false;
  const int status = guarded([&] { return naming_lack_of_memory(work); },
                             [&](const char* text) {
                               has_failed = true;
                               explain(user, text);
                             });
  return has_failed ? kBadInput : status;
}

Verdict match(Call call, kcts_tracer tracer, std::span<const kcts_tensor> outputs,
              const char* arch_name) {
  const Architecture arch = architecture_for(arch_name, fp8_flavour(call.inputs));
  call.arch = &arch;
  const Recording recording("", call, tracer);
  require(recording.outputs().size() == outputs.size(), "the reference has {} outputs, not {}",
          recording.outputs().size(), outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i)
    call.observed.emplace(recording.outputs()[i].name, view_of(outputs[i]));
  Judgement judgement;
  for (const Answer& answer : recording.answers())
    judgement.merge(OutputJudge(answer, {}, 0).judge(call.observed.at(answer.name)));
  if (!judgement.findings.empty()) {
    return {kDoesNotConform,
            fmt::format("no honest evaluation of the reference on {} gives this\n{}", arch.name,
                        indented(judgement.findings))};
  }
  return {judgement.weak.empty() ? kConforms : kNothingTested, judgement.weak};
}

}  // namespace
}  // namespace kcts

using namespace kcts;

int kcts_record(void* trace, const char* json, const kcts_tensor* constants, size_t constant_count,
                kcts_explain explain, void* user) {
  return telling(explain, user, [&] {
    static_cast<Recording*>(trace)->add(nlohmann::json::parse(json),
                                        views_of(constants, constant_count).tensors);
    return "";
  });
}

int kcts_read(void* trace, int64_t step, int must_be_certain, double* values, kcts_explain explain,
              void* user) {
  return judging(explain, user, [&] {
    const std::string doubt =
        static_cast<const Recording*>(trace)->read(step, must_be_certain != 0, values);
    explain(user, doubt.c_str());
    return doubt.empty() ? kConforms : kDoesNotConform;
  });
}

int kcts_match(const kcts_query* query, kcts_tracer tracer, const kcts_tensor* outputs,
               size_t output_count, const char* arch) {
  return judging(query->explain, query->user, [&] {
    const Verdict verdict = match({views_of(query->inputs, query->input_count).tensors, {}}, tracer,
                                  {outputs, output_count}, arch);
    query->explain(query->user, verdict.text.c_str());
    return verdict.status;
  });
}

int kcts_define(const char* json, kcts_tracer tracer, kcts_explain explain, void* user) {
  return telling(explain, user,
                 [&] { return define_user_op(nlohmann::json::parse(json), tracer), ""; });
}

int kcts_select(const char* cases, const char* constraints, int64_t most_bytes,
                kcts_explain explain, void* user) {
  return telling(explain, user, [&] {
    std::vector<Case> kept;
    for (const std::string& line : split(given(cases, "cases"), '\n')) {
      if (!line.empty()) kept.push_back(parse_pasted(line).c);
    }
    if (kept.empty()) return std::string();
    const Constraints offered = constraints_on(kept.front().op(), constraints);
    std::erase_if(kept, [&](const Case& c) {
      return !offered.hold_for(c) || !offered.undeclared_in(c).empty() || !is_valid(c) ||
             measure(c).bytes > most_bytes;
    });
    return lines_of(kept);
  });
}

int kcts_case_of(const kcts_call* call, kcts_explain explain, void* user) {
  return telling(explain, user, [&] { return Invocation::case_of(call).text(); });
}

int kcts_try(const char* case_text, const char* arch, const kcts_plugin* plugin,
             kcts_explain explain, void* user) {
  return judging(explain, user, [&] {
    const Case c = valid_case(case_text, "case_text").with({{"warm", "false"}});
    const Architecture where = architecture_for(arch, fp8_flavour(Problem(c).call().inputs));
    Subject subject = {Target::named("cpu"), std::make_unique<HostDevice>(where), plugin};
    return tell_result(subject, c, explain, user);
  });
}
