#include "runners/engine/supervisor/worker_ops.hpp"

#include <algorithm>
#include <fstream>
#include <mutex>

#include "runners/engine/description.hpp"
#include "runners/engine/worker/devices.hpp"
#include "runners/engine/worker/implementation.hpp"

namespace kcts {
namespace {

/// A worker that runs no case, so no fault of the implementation reaches it. Any thread may ask.
class Planner {
 public:
  Planner(const WorkerSetup& setup, const Target& target) : worker_(setup, target) {}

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

/// False if it has no op of its own.
bool learn_ops_of(const WorkerSetup& setup, const Target& target) {
  const auto planner = std::make_shared<Planner>(setup, target);
  const std::vector<std::string> known = ops_with_cases();
  std::vector<std::string> own = planner->offered_ops();
  std::erase_if(own, [&](const std::string& op) { return std::ranges::count(known, op) > 0; });
  for (const std::string& op : own) registry<CaseSpace>().add(space_asked_of(planner, op));
  return !own.empty();
}

/// A Python file may need PyTorch's "cuda" device to load. A real GPU is there on any target.
Target target_to_plan_on(const WorkerSetup& setup, const std::vector<std::string>& names) {
  if (names.empty()) return Target::named("cpu");
  const Target first = choose_targets(names, load_architectures(setup.arch_files)).front();
  return first.is_emulated() ? first : Target::named("cpu");
}

/// It may also import one.
bool plainly_defines_an_op(const std::string& path) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("@kcts.op(")) return true;
  }
  return false;
}

}  // namespace

void learn_ops_in(const std::string& implementation, const std::string& python) {
  if (!implementation.empty()) learn_ops_of({implementation, python, {}}, Target::named("cpu"));
}

void knowing_ops_of(const WorkerSetup& setup, const std::vector<std::string>& targets,
                    const std::function<void()>& work) {
  if (is_program(setup.implementation)) learn_ops_of(setup, Target::named("cpu"));
  const std::string& name = setup.implementation;
  const auto learn_from_python = [&] {
    return learn_ops_of(setup, target_to_plan_on(setup, targets));
  };
  if (!name.ends_with(".py")) return work();
  if (plainly_defines_an_op(name)) return learn_from_python(), work();
  try {
    return work();
  } catch (const InputError&) {
    if (!learn_from_python()) throw;
  }
  work();
}

}  // namespace kcts
