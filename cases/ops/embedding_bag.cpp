#include "cases/ops/shared/features.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  // A bag may repeat one row, which no thinning of the weights would keep small.
  problem.fill_summed_input("dev_weights", embedding_cases::build(c, problem).weights);
}

Family family() {
  Family family = embedding_cases::family("embedding_bag", build);
  family.data.push_back(rank_field(1, {}, {"dev_weights"}).mostly("1", 70));
  family.large.push_back(
      {"count=4362076160,rows=999,batch=268435456,cols=1,accumulate=f32,fill=uniform",
       LargeCase::When::sampled_gate});
  return family;
}

const Registration<Family> registration(family());

}  // namespace
}  // namespace kcts
