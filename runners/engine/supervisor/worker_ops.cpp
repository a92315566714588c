#include "runners/engine/supervisor/worker_ops.hpp"

#include <algorithm>
#include <mutex>

#include "runners/engine/description.hpp"
#include "runners/engine/worker/implementation.hpp"

namespace kcts {
namespace {

/// A worker that runs no case, so no fault of the implementation reaches it. Any thread may ask.
class Planner {
 public:
  explicit Planner(const WorkerSetup& setup) : worker_(setup, Target::named("cpu")) {}

  std::vector<std::string> offered_ops() { return keys_of(worker_.opened().ops); }

  template <class Question>
  auto ask(const Question& question) {
    const std::scoped_lock lock(mutex_);
    return worker_.ask(question);
  }

  /// The last answer is kept, since each of an op's edges asks about the same case in turn.
  message::Measured measure(const Case& c) {
    const std::scoped_lock lock(mutex_);
    if (const std::string text = c.text(); text != last_case_) {
      last_answer_ = worker_.ask(message::MeasureCase{text});
      last_case_ = text;
    }
    return last_answer_;
  }

 private:
  std::mutex mutex_;
  Worker worker_;
  std::string last_case_;
  message::Measured last_answer_;
};

CaseSpace space_asked_of(const std::shared_ptr<Planner>& planner, const std::string& op) {
  const message::Described described = planner->ask(message::DescribeOp{op});
  CaseSpace space = described_fields(described.description);
  space.draw = [planner, op](uint64_t seed, Index index, const Wish& wish) {
    return Case::parse(planner->ask(message::DrawCase{op, seed, index, wish}).case_text);
  };
  space.measure = [planner](const Case& c) { return planner->measure(c).size; };
  for (const std::string& name : described.edges) {
    space.edges.emplace_back(name, "", [planner, name](const Case& c) {
      return std::ranges::count(planner->measure(c).edges, name) > 0;
    });
    space.edges.back().in_smoke = std::ranges::count(described.smoke_edges, name) > 0;
  }
  space.large = [planner, op](const std::string& constraints) {
    return planner->ask(message::ListLarge{op, constraints}).large;
  };
  return space;
}

}  // namespace

void learn_ops_of(const WorkerSetup& setup) {
  if (!is_program(setup.implementation)) return;  // no other kind has a way to define an op
  const auto planner = std::make_shared<Planner>(setup);
  const std::vector<std::string> known = ops_with_cases();
  for (const std::string& op : planner->offered_ops()) {
    if (std::ranges::count(known, op) == 0) registry<CaseSpace>().add(space_asked_of(planner, op));
  }
}

}  // namespace kcts
