#include <filesystem>
#include <list>
#include <nlohmann/json.hpp>

#include "cases/families/problem.hpp"
#include "runners/cli/commands/commands.hpp"
#include "runners/cli/console.hpp"
#include "runners/cli/files/inputs_kept.hpp"
#include "runners/cli/files/line_file.hpp"
#include "runners/cli/files/named_cases.hpp"
#include "runners/cli/shared_options.hpp"
#include "runners/cli/version.hpp"
#include "runners/engine/supervisor/worker_ops.hpp"
#include "runners/engine/worker/devices.hpp"
#include "runners/engine/worker/implementation.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

constexpr int kFormatVersion = 1;

struct BenchOptions {
  std::vector<std::string> subjects;
  TargetOptions targets;
  std::vector<std::string> ops;
  std::vector<std::string> implementations;
  std::string python = WorkerSetup().python;
  std::string out;

  void declare(OptionList& list) {
    list.texts("case", subjects, "Cases, or files of cases, in place of the ops' own");
    targets.declare(list);
    declare_ops(list, ops);
    list.texts("--impl", implementations, "As for run; the first is compared with the others");
    declare_python(list, python);
    list.text("--out", out, "A folder for bench.jsonl");
  }
};

std::vector<Case> cases_to_time(const BenchOptions& options) {
  std::vector<Case> cases;
  for (const std::string& subject : options.subjects) {
    for (const PastedCase& pasted : cases_named_by(subject)) cases.push_back(pasted.c);
  }
  if (!options.subjects.empty() && options.ops.empty()) return cases;
  for (const std::string& op : ops_with_cases(options.ops)) {
    for (const Case& c : benchmark_cases(op)) cases.push_back(c);
  }
  return cases;
}

std::string duration_text(double seconds) {
  if (seconds < 1e-2) return fmt::format("{:.1f} us", seconds * 1e6);
  return seconds < 10 ? fmt::format("{:.1f} ms", seconds * 1e3) : fmt::format("{:.1f} s", seconds);
}

std::string timing_text(const Timing& timing, const CaseSize& size) {
  std::string text =
      fmt::format("{:>10}  ({} to {}; {} calls on {} sets)", duration_text(timing.median),
                  duration_text(timing.low), duration_text(timing.high), timing.calls, timing.sets);
  if (size.flops > 0) text += fmt::format("  {:.4g} TFLOP/s", size.flops / timing.median / 1e12);
  const double speed = static_cast<double>(size.traffic) / timing.median;
  text += fmt::format("  {:.3g} TB/s", speed / 1e12);
  if (timing.copy_speed > 0) {
    text += fmt::format(", {:.0f}% of a copy's {:.3g}", 100 * speed / timing.copy_speed,
                        timing.copy_speed / 1e12);
  }
  return text;
}

class Bench {
 public:
  explicit Bench(const BenchOptions& options) : options_(options), names_(options.implementations) {
    if (names_.empty()) names_ = {WorkerSetup().implementation};
    for (const std::string& name : names_) width_ = std::max(width_, name.size());
  }

  ExitStatus run() {
    std::vector<Case> cases;
    std::function<void()> choose = [&] { cases = cases_to_time(options_); };
    for (const std::string& name : names_)
      choose = [this, name, choose] {
        knowing_ops_of(setup_of(name), options_.targets.names, choose);
      };
    choose();
    // The default of `run`, the emulator, has no times that mean anything.
    std::vector<std::string> names = options_.targets.names;
    if (names.empty() && present_gpus().empty()) names = {"cpu"};
    const std::vector<Target> targets = choose_targets(names, options_.targets.architectures());
    if (!options_.out.empty()) {
      file_.emplace(fresh_path(options_.out, "bench"));
      file_->append(json_line({{"format", "kcts-bench"},
                               {"version", kFormatVersion},
                               {"build", kBuild},
                               {"commit", kCommit},
                               {"date", date_now()},
                               {"without", options_.targets.without}}));
    }
    for (const Target& target : targets) run_on(target, cases);
    if (!failed_ && !timed_) fmt::print("Nothing was timed.\n");
    return failed_ ? kDoesNotConform : timed_ ? kConforms : kNothingTested;
  }

 private:
  [[nodiscard]] WorkerSetup setup_of(const std::string& name) const {
    TargetOptions targets = options_.targets;
    // The suite's kernels from a folder may be compared with other implementations as they are.
    if (!has_correct_kernels(name) && std::ranges::any_of(names_, has_correct_kernels))
      targets.kernels.clear();
    return worker_setup(targets, {name, options_.python});
  }

  void run_on(const Target& target, const std::vector<Case>& cases) {
    std::list<Worker> workers;
    for (const std::string& name : names_) workers.emplace_back(setup_of(name), target).info();
    const TargetInfo info = workers.front().info();
    fmt::print("{}: {}{}\nTimes are medians, with the 10th and 90th percentiles.\n", target.label(),
               info.device, info.driver == "none" ? "" : ", " + info.driver);
    if (!options_.targets.without.empty())
      fmt::print("They are without {}.\n", join(options_.targets.without, ", "));
    for (const Case& c : cases) {
      const auto offers = [&](Worker& worker) { return worker.info().ops.contains(c.op()); };
      if (options_.subjects.empty() && std::none_of(workers.begin(), workers.end(), offers))
        continue;
      fmt::print("\n{}\n", c.text());
      std::vector<double> medians;
      for (Worker& worker : workers)
        medians.push_back(time(worker, {target, c}, names_[medians.size()]));
      for (size_t i = 1; i < names_.size(); ++i) {
        if (medians[0] == 0 || medians[i] == 0) continue;
        fmt::print("  {} is {:.2f}x as fast as {}\n", names_[0], medians[i] / medians[0],
                   names_[i]);
      }
    }
  }

  /// The median, or 0 if there is none.
  double time(Worker& worker, const Job& job, const std::string& name) {
    const Result result = worker.run(job.c, {.threads = available_cores(), .bench = true});
    const CaseSize size = measure(job.c);
    if (result.status == Status::pass) {
      fmt::print("  {:{}}  {}\n", name, width_, timing_text(result.timing, size));
    } else {
      fmt::print("  {:{}}  not timed: {}", name, width_, describe(job, result));
    }
    std::fflush(stdout);
    failed_ |= is_failure(result.status);
    timed_ |= result.status == Status::pass;
    if (file_) {
      nlohmann::ordered_json record = Record{job.c.text(), job.target.text(), 0, result};
      record.erase("index");
      record.update({{"impl", name},
                     {"device", worker.info().device},
                     {"flops", size.flops},
                     {"bytes", size.traffic}});
      add_software(record, worker.info().software);
      file_->append(json_line(record));
    }
    return result.timing.median;
  }

  const BenchOptions& options_;
  std::vector<std::string> names_;
  size_t width_ = 0;
  std::optional<LineFile> file_;
  bool failed_ = false;
  bool timed_ = false;
};

ExitStatus bench(const BenchOptions& options) {
  if (!options.out.empty()) {
    require_inputs_kept(
        {options.subjects, options.targets.profiles, options.implementations, {options.python}},
        {std::filesystem::path(options.out) / "bench.jsonl"});
  }
  return Bench(options).run();
}

}  // namespace

Command bench_command() {
  return make_command("bench", "Time implementations, once their outputs have passed", bench);
}

}  // namespace kcts
