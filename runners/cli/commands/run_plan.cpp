#include "runners/cli/commands/run_plan.hpp"

#include <algorithm>
#include <fstream>
#include <mutex>
#include <utility>

#include "cases/basics/basics.hpp"
#include "cases/tensors/given.hpp"
#include "cases/text/pasted.hpp"
#include "runners/cli/console.hpp"
#include "runners/cli/files/named_cases.hpp"
#include "runners/cli/version.hpp"
#include "runners/engine/worker/implementation.hpp"
#include "runners/results/paths.hpp"
#include "support/first_error.hpp"

namespace kcts {
namespace {

void in_parallel(size_t count, const std::function<void(size_t)>& work) {
  FirstError error;
#pragma omp parallel for schedule(dynamic)
  for (size_t i = 0; i < count; ++i) error.guard([&] { work(i); });
  error.rethrow();
}

Plan plan_of(const RunOptions& options, std::map<std::string, Asked>& asked) {
  Plan plan{options.tier(), options.selection.seed, options.cases, options.most_bytes};
  plan.with_basics = options.adds_basics();
  for (const std::string& path : options.corpus_files) {
    for (const PastedCase& line : read_corpus(path)) {
      plan.saved.push_back(line.c);
      Asked& own = asked[line.c.text()];
      if (own.reason.empty()) own.reason = line.reason;
      own.times = std::max(own.times, times_in(line.options));
    }
  }
  return plan;
}

Shard shard_of(const RunOptions& options) {
  const char* total = std::getenv("GTEST_TOTAL_SHARDS");
  const char* index = std::getenv("GTEST_SHARD_INDEX");
  if (options.shard) return *options.shard;
  // A test program that starts kcts has taken its own shard already.
  if (is_program(options.implementation.name()) || (total == nullptr && index == nullptr))
    return Shard("0/1");
  require(total != nullptr && index != nullptr,
          "GTEST_SHARD_INDEX and GTEST_TOTAL_SHARDS must be set together");
  // It tells the test runner that the variables were heeded.
  if (const char* path = std::getenv("GTEST_SHARD_STATUS_FILE")) std::ofstream(path).flush();
  try {
    return Shard(fmt::format("{}/{}", index, total));
  } catch (const InputError& error) {
    refuse("GTEST_SHARD_INDEX/GTEST_TOTAL_SHARDS, read as {}", error.what());
  }
}

/// A case may be given in any of its spellings, and a plain word must be an op.
std::vector<std::string> skips_of(const RunOptions& options) {
  std::vector<std::string> globs;
  for (const std::string& glob : options.skips) {
    const bool is_case = !is_glob(glob) && glob.find_first_of(":=") != std::string::npos;
    if (!is_case && !is_glob(glob))
      matching_names(joined(basic_ops(), ops_with_cases()), {glob}, "op to skip");
    globs.push_back(is_case ? parse_pasted(glob).c.text() : glob);
  }
  return globs;
}

/// A case's text leaves out its defaults, so each field is tried too.
bool is_named_by(const std::string& glob, const Case& c) {
  return matches_glob(glob, c.op()) || matches_glob(glob, c.text()) ||
         std::ranges::any_of(c.all(), [&](const auto& field) {
           return glob.find('=') != std::string::npos &&
                  matches_glob(glob, fmt::format("{}:v1:{}={}", c.op(), field.first, field.second));
         });
}

/// Such as `quantize_mx (scale_rounding=even swizzle)`. Empty if it declares every value.
std::string undeclared_values(const std::string& op, const Constraints& constraints) {
  std::vector<std::string> phrases;
  for (const Attribute& field : fields_of(op)) {
    std::vector<std::string> values = field.opt_in_values;
    std::erase_if(values, [&](auto& value) { return constraints.declare(field.name, value); });
    if (values.empty()) continue;
    const bool is_unknown = field.is_opt_in && !constraints.names(field.name);
    phrases.push_back(is_unknown ? field.name : field.name + "=" + join(values, "|"));
  }
  return phrases.empty() ? "" : fmt::format("{} ({})", op, join(phrases, " "));
}

/// What the options take away from the tier.
std::vector<std::string> left_out_by(const Plan& plan, const std::vector<std::string>& ops,
                                     int64_t too_large) {
  std::vector<std::string> phrases;
  if (plan.drawn > 0 && plan.drawn < drawn_by(plan.tier))
    phrases.push_back(fmt::format("all but {} of each op's {} generated cases (--cases)",
                                  plan.drawn, drawn_by(plan.tier)));
  if (too_large > 0)
    phrases.push_back(
        fmt::format("{} large cases of over {} bytes (--max-bytes)", too_large, plan.most_bytes));
  if (std::ranges::any_of(plan.saved,
                          [&](const Case& c) { return std::ranges::count(ops, c.op()) == 0; }))
    phrases.emplace_back("the saved cases of other ops (--op)");
  return phrases;
}

}  // namespace

RunHeader subject_of(const RunOptions& options) {
  return {.build = kBuild,
          .implementation = implementation_name(options.implementation.name()),
          .tier = options.tier_name(),
          .without = options.targets.without,
          .commit = kCommit,
          .date = date_now()};
}

RunPlan::RunPlan(const RunOptions& options, const WorkerSetup& setup,
                 const Expectations& expectations, Time count_until)
    : header(subject_of(options)),
      options_(options),
      setup_(setup),
      architectures_(options.targets.architectures()),
      shard_(shard_of(options)),
      skips_(skips_of(options)) {
  const Plan plan = plan_of(options, asked_);
  require(!plan.asks_for_basics() || has_correct_kernels(options.implementation.name()),
          "the basics tier tests the chip with the suite's own kernels, and {} has no primitives; "
          "leave out --impl",
          header.implementation);
  const std::vector<std::string> ops = planned_ops(plan, options.selection.ops);
  targets_ = options.targets.chosen_for(setup.implementation);
  header.shard = shard_.text();
  header.seed = plan.seed;
  header.ops = options.selection.ops;
  if (!options.selection.ops.empty()) header.known_ops = planned_ops(plan);
  header.must_run = options.must_run;
  header.spread = options.spread;
  header.replay_options = replay_options(setup);
  header.tensor_options = tensor_options(path_argument);
  digest_ = stream_key(
      expectations.digest(),
      fmt::format("{} {} {} {}", plan.drawn, plan.most_bytes, options.spread, options.must_run));
  if (options.repeat > 1) digest_ = mix(digest_, options.repeat);
  for (const Case& c : plan.saved) digest_ = stream_key(digest_, c.text());
  for (const Target& target : targets_) add_target(target, plan, expectations);
  header.plan = fmt::format("{:016x}", digest_);
  header.left_out = left_out_by(plan, ops, too_large_);
  // A tier as it comes is always counted, as that also finds the stale expectations.
  count(expectations, options.cases == 0 ? Time::max() : count_until);
}

void RunPlan::add_target(const Target& target, const Plan& plan, const Expectations& expectations) {
  std::unique_ptr<Worker>& worker = workers[target.text()];
  worker = std::make_unique<Worker>(setup_, target);
  const TargetInfo info = worker->info();
  for (const auto& offer : info.ops) case_space(offer.first);  // refuses one that is still unknown
  if (header.targets.empty()) header.code = info.digest;
  RunTarget& entry = header.targets.emplace_back(
      RunTarget{target.text(), info.device, info.driver, info.arch, target.is_emulated()});
  entry.software = info.software;
  if (architectures_.all().contains(info.arch)) {
    entry.departures = architectures_.departures(info.arch);
    for (const auto& property : properties_of(architectures_.find(info.arch)))
      digest_ = stream_key(digest_, property.second);
    if (const std::string& defect = architectures_.find(info.arch).defect; !defect.empty())
      digest_ = stream_key(digest_, defect);
  }
  traits_[target.text()] = info.traits;
  Plan own = plan;
  for (const Case& c : expectations.witnesses(target)) own.saved.push_back(c);
  const std::vector<std::string> ops = planned_ops(plan, options_.selection.ops);
  std::vector<std::unique_ptr<CaseStream>> streams(ops.size());
  in_parallel(ops.size(), [&](size_t i) {
    const auto offer = info.ops.find(ops[i]);
    // The user's own cases of an op that is not offered are declined, and do not vanish.
    streams[i] = offer == info.ops.end()
                     ? std::make_unique<CaseStream>(ops[i], plan.saved)
                     : std::make_unique<CaseStream>(ops[i], own, target.capacity(), info.traits,
                                                    Constraints(ops[i], offer->second));
  });
  for (size_t number = 0; number < ops.size(); ++number) {
    const std::string& op = ops[number];
    CaseStream& cases = *streams[number];
    const bool is_offered = info.ops.contains(op);
    if (!is_offered && !is_basic(op)) entry.not_offered.push_back(op);
    const std::string undeclared =
        is_offered ? undeclared_values(op, Constraints(op, info.ops.at(op))) : "";
    if (!undeclared.empty()) entry.values_not_offered.push_back(undeclared);
    digest_ = stream_key(
        digest_, fmt::format("{} {} {}", op, is_offered ? info.ops.at(op) : "-", cases.most()));
    CaseStream sample = cases;  // a build with other generators differs in it
    for (int i = 0; i < 16; ++i) {
      if (const std::optional<Case> c = sample.next()) digest_ = stream_key(digest_, c->text());
    }
    too_large_ += cases.too_large();
    const int64_t first = std::exchange(indices_, indices_ + cases.most());
    sources_.push_back({target, header.targets.size() - 1, std::move(cases), first});
  }
}

std::optional<Job> RunPlan::draw(Source& source) const {
  while (std::optional<Case> c = source.cases.next()) {
    const std::string text = c->text();
    if (options_.spread && stream_key(1, text) % targets_.size() != source.target_number) continue;
    const bool is_asked = asked_.contains(text);
    return Job{source.target, std::move(*c), source.next_index++, is_asked,
               is_asked ? asked_.at(text).times : 1};
  }
  return std::nullopt;
}

void RunPlan::count(const Expectations& expectations, Time until) {
  Expectations::Census census(expectations);
  int64_t planned = 0;
  std::atomic<bool> is_whole = true;
  std::vector<std::string> unmatched = skips_;
  std::mutex counting;
  in_parallel(sources_.size(), [&](size_t i) {
    Source source = sources_[i];
    while (const std::optional<Job> job = draw(source)) {
      const std::scoped_lock lock(counting);
      census.see(*job);
      std::erase_if(unmatched, [&](auto& glob) { return is_named_by(glob, job->c); });
      if (shard_.holds(job->c.text())) ++planned;
      if (std::chrono::steady_clock::now() >= until) is_whole = false;
      if (!is_whole) break;
    }
  });
  header.unwitnessed = census.unwitnessed();
  if (!is_whole) return;
  header.planned = planned;
  for (const std::string& glob : unmatched)
    print_error(fmt::format("--skip {} matches no case of this run", shell_quote(glob)).c_str());
  // A run that was cut down on purpose cannot tell that a pattern matches nothing.
  if (options_.cases != 0 || options_.most_bytes != 0) return;
  for (const std::string& entry : census.unmatched()) header.stale.push_back(without_home(entry));
}

std::vector<Lane> RunPlan::lanes(Time deadline, const std::function<bool(const Job&)>& is_due) {
  for (Source& source : sources_)
    turns_[source.target.capacity() == Capacity::gpu ? source.target.text() : ""].push_back(
        &source);
  std::vector<Lane> lanes;
  for (auto& entry : turns_) {
    std::stable_partition(entry.second.begin(), entry.second.end(),
                          [](const Source* source) { return is_basic(source->cases.op()); });
    const auto next = [this, &turns = entry.second, is_due, deadline]() -> std::optional<Job> {
      while (!turns.empty() && !is_stopped_ && std::chrono::steady_clock::now() < deadline) {
        std::optional<Job> job = draw(*turns.front());
        // Under a budget the ops take turns, so that each gets its share.
        const bool gives_way = job && options_.budget > 0 && !is_basic(job->c.op());
        if (gives_way) turns.push_back(turns.front());
        if (!job || gives_way) turns.pop_front();
        if (job && shard_.holds(job->c.text()) && is_due(*job)) return job;
      }
      return std::nullopt;
    };
    lanes.push_back({!entry.first.empty(), next});
  }
  return lanes;
}

bool RunPlan::skips(const Job& job) const {
  return std::ranges::any_of(skips_, [&](auto& glob) { return is_named_by(glob, job.c); });
}

bool RunPlan::is_exhausted() const {
  return std::ranges::all_of(turns_, [](const auto& entry) { return entry.second.empty(); });
}

}  // namespace kcts
