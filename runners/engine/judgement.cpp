#include "runners/engine/judgement.hpp"

#include "runners/results/verdict.hpp"
#include "tolerances/judge/judge.hpp"

namespace kcts {

void add_judgement(Result& result, const Judgement& judgement) {
  result.findings.insert(result.findings.end(), judgement.findings.begin(),
                         judgement.findings.end());
  result.map = judgement.map;
  result.judged = judgement.judged;
  result.conservative = judgement.conservative;
  result.bound_share = judgement.bound_share;
  result.aggregate_share = judgement.aggregate_share;
  settle(result);
  if (result.status != Status::pass) return;
  result.reason = judgement.weakness();
  if (!result.reason.empty()) result.status = Status::weak;
}

}  // namespace kcts
