#include "runners/engine/supervisor/worker_process.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <utility>

#include "emulator/runtimes/journal.hpp"
#include "emulator/runtimes/stand_ins.hpp"
#include "runners/engine/supervisor/code_digest.hpp"
#include "runners/engine/worker/implementation.hpp"
#include "support/abridge.hpp"

namespace kcts {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kStartSeconds = 300;
/// A kill by a person or a scheduler is not the implementation's fault, unless it keeps coming.
constexpr int kMostAttempts = 4;
/// For making and judging tensors, which is our own code unless a plug-in has damaged the process.
constexpr double kJudgeSeconds = 3600;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double warm_up_limit(const WorkerSetup& setup) {
  return setup.warm_up.value_or(30 * std::max(setup.timeout, 1.0));
}

/// The emulator runs real tensors whole, so its time grows with them.
double time_factor(const Case& c, const Target& target) {
  constexpr Index kWorkInOneTimeout = Index{1} << 17;
  if (!c.has_tensors() || !target.is_emulated()) return 1;
  return std::max(static_cast<double>(measure(c).work) / kWorkInOneTimeout, 1.0);
}

/// A worker is this program, unless the implementation is Python or is a program itself.
std::vector<std::string> worker_command(const WorkerSetup& setup, const Target& target,
                                        bool with_digest) {
  const std::filesystem::path self = this_program();
  const std::string& name = setup.implementation;
  if (!is_python(name)) return {is_program(name) ? name : self.string(), "worker"};
  require(name == "torch" || std::filesystem::is_regular_file(name), "{} does not exist", name);
  // A build tree has the package beside the program. Otherwise it must be installed.
  const char* start = R"(import importlib.util, sys
sys.path[0] = sys.argv[1]
if not importlib.util.find_spec("kcts"):
    sys.exit(f"kcts: {sys.executable} has no kcts module; install the wheel, or name another --python")
import kcts._worker
kcts._worker.main(*sys.argv[2:]))";
  std::vector<std::string> command = {
      setup.python, "-u", "-c", start, self.parent_path() / "python", name, target.text()};
  if (with_digest) command.emplace_back("describe-code");
  return command;
}

/// A path that still holds if the implementation changes the worker's folder.
std::string anchored(const std::string& path) {
  return path.empty() ? path : std::filesystem::absolute(path).string();
}

/// Python loads the implementation before it opens the target, and PyTorch asks for its GPU at
/// once. So the process begins as under `kcts exec`, but with no journal and no waivers.
Environment worker_environment(const WorkerSetup& setup, const Target& target) {
  if (!is_python(setup.implementation) || !target.is_emulated()) return {};
  const Architecture arch = load_architectures(setup.arch_files).find(target.arch);
  if (!emu::has_stand_ins(arch)) return {};
  Environment variables = emu::stand_in_environment(arch);
  variables[emu::kExecTarget] = target.text();
  std::string& profiles = variables[emu::kExecProfiles];
  for (const std::string& file : setup.arch_files) profiles += anchored(file) + "\n";
  for (const char* name : {emu::kExecSeed, emu::kExecJournal, emu::kExecExpectations})
    variables[name] = "";
  return variables;
}

/// Nothing if the line is no reply. Throws the error that a reply stands for.
std::optional<message::FromWorker> reply_in(const std::string& line) {
  std::optional<message::FromWorker> reply = message::parse_reply(line);
  if (!reply) return reply;
  if (const auto* error = std::get_if<message::Refused>(&*reply))
    throw InputError(abridged(error->reason));
  if (const auto* error = std::get_if<message::Failed>(&*reply))
    throw RunError(abridged(error->reason));
  return reply;
}

/// Null unless the reply is of that type.
template <class Message>
Message* as(std::optional<message::FromWorker>& reply) {
  return reply ? std::get_if<Message>(&*reply) : nullptr;
}

}  // namespace

std::optional<std::filesystem::file_time_type> time_written(const std::string& implementation) {
  std::error_code error;
  const auto time = std::filesystem::last_write_time(implementation, error);
  return is_path(implementation) && !error ? std::optional(time) : std::nullopt;
}

bool Worker::start(bool may_be_killed, bool with_digest) {
  if (setup_.written && setup_.written != time_written(setup_.implementation))
    throw RunError(
        fmt::format("{} was changed during the run; start it again", setup_.implementation));
  process_ = std::make_unique<ChildProcess>(worker_command(setup_, target_, with_digest),
                                            worker_environment(setup_, target_));
  std::vector<std::string> arch_files(setup_.arch_files.size());
  std::ranges::transform(setup_.arch_files, arch_files.begin(), anchored);
  process_->send(line_of(message::Open{target_.text(), setup_.implementation, arch_files,
                                       setup_.without, anchored(setup_.kernels)}));
  const double limit = std::max(kStartSeconds, warm_up_limit(setup_));
  std::optional<message::LoadedCode> code;
  while (true) {
    const std::optional<std::string> line = process_->receive(limit);
    if (!line || line->empty()) {
      const std::string ending = stop(1);
      if (killed_from_outside_ && may_be_killed) return false;
      throw RunError(fmt::format(
          "while it loaded {} on {}, the worker {}", setup_.implementation, target_.text(),
          line ? ending : fmt::format("gave no answer in {:g} s; --warm-up allows more", limit)));
    }
    std::optional<message::FromWorker> reply = reply_in(*line);
    if (const auto* loaded = as<message::LoadedCode>(reply)) {
      code = *loaded;
      continue;
    }
    const auto* opened = as<message::Opened>(reply);
    if (opened == nullptr) {
      throw RunError(
          fmt::format("the worker of {} gave an unknown reply; is it of another release?",
                      setup_.implementation));
    }
    if (!info_.software.kernels.empty() && info_.software.kernels != opened->software.kernels)
      throw RunError(fmt::format("{} was changed during the run; start it again", setup_.kernels));
    if (!code) code = {opened->libraries, {}};
    info_ = {*opened, with_digest ? code_digest(setup_.implementation, *code) : info_.digest};
    return true;
  }
}

void Worker::ensure_started(bool with_digest) {
  for (int tries = 1; !process_; ++tries) start(tries < kMostAttempts, with_digest);
}

std::string Worker::stop(double grace) {
  const Ending ending = std::exchange(process_, nullptr)->stop(grace);
  killed_from_outside_ = ending.killed_from_outside;
  return ending.text;
}

const TargetInfo& Worker::info() {
  if (info_.digest.empty()) {
    process_.reset();
    ensure_started(true);
  }
  return info_;
}

message::FromWorker Worker::reply_to(const message::ToWorker& question) {
  for (int tries = 1;; ++tries) {
    ensure_started();
    process_->send(line_of(question));
    if (auto reply = reply_in(process_->receive(kStartSeconds).value_or("")))
      return std::move(*reply);
    const std::string ending = stop(1);
    if (!killed_from_outside_ || tries == kMostAttempts)
      throw RunError(fmt::format("the worker on {} {}", target_.text(), ending));
  }
}

Result Worker::run(const Case& c, const Request& request) {
  for (int tries = 1;; ++tries) {
    Result result = run_once(c, request);
    if (!was_cut_short(result) || tries == kMostAttempts) return result;
  }
}

std::optional<Result> Worker::try_run(const Case& c, const Request& request) {
  if (!process_ && !start(true)) return std::nullopt;
  Result result = run_once(c, request);
  return was_cut_short(result) ? std::nullopt : std::optional(std::move(result));
}

Result Worker::run_once(const Case& c, const Request& request) {
  ensure_started();
  Attempt first = attempt(c, request, true);
  // Triton's wide blocks can take minutes to emulate, which says nothing of their time on a GPU.
  const bool is_excused = is_python(setup_.implementation) && !first.result.ran.empty();
  // Any other late answer was only warming up if the same call is now in time.
  if (first.was_late && process_ && !is_excused) {
    Result again = attempt(c, request, false).result;
    if (!is_failure(first.result.status) || again.status == Status::timeout)
      first.result = std::move(again);
  }
  if (first.result.status == Status::timeout) {
    if (!hunts_hang(request)) setup_.patience->note_timeout(key_of(c));
  } else if (first.was_late || !first.large) {
    setup_.patience->note_answer(key_of(c), first.seconds, first.result.judged > 0);
  }
  return std::move(first.result);
}

double Worker::time_to_warm_up(const Case& c, const Request& request, double limit) {
  const std::chrono::duration<double> left = setup_.deadline - std::chrono::steady_clock::now();
  const double most = std::max(std::min(warm_up_limit(setup_) - limit, left.count()), 0.0);
  if (most == 0 || hunts_hang(request) || !setup_.patience->is_whole(key_of(c)))
    return std::min(most, setup_.patience->allowance(key_of(c)));
  std::fputs(fmt::format("kcts: {} is past its timeout, and may be compiling; --warm-up gives it "
                         "{:g} s\n",
                         c.op(), warm_up_limit(setup_))
                 .c_str(),
             stderr);
  return most;
}

Worker::Attempt Worker::attempt(const Case& c, const Request& request, bool may_warm_up) {
  const auto start = Clock::now();
  process_->send(line_of(message::RunCase{c.text(), request.threads, request.explain,
                                          anchored(request.dump), request.bench, request.with_bits,
                                          source_of(c), request.experiment}));
  const double timeout =
      (request.timeout > 0 ? request.timeout : setup_.timeout) * time_factor(c, target_);
  Attempt made;
  std::string script;
  bool running = false;
  int calls = 0;
  while (true) {
    const double limit = running ? timeout * (made.large ? 6 : 1) : kJudgeSeconds;
    const bool in_first_call = running && calls == 1;
    const auto asked = Clock::now();
    std::optional<std::string> line = process_->receive(limit);
    if (!line && in_first_call && may_warm_up) {
      made.was_late = true;
      line = process_->receive(time_to_warm_up(c, request, limit));
    }
    if (!line) {
      stop(0);
      made.result = Result::failure(Status::timeout,
                                    {Kind::timeout, fmt::format("no answer after {:g} s", limit)});
      break;
    }
    std::optional<message::FromWorker> reply = reply_in(*line);
    if (reply && in_first_call) made.seconds += seconds_since(asked);
    if (const auto* now = as<message::Running>(reply)) {
      running = now->running;
      made.large = now->large;
      calls += running ? 1 : 0;
    } else if (const auto* given = as<message::Script>(reply)) {
      script = given->text;
    } else if (auto* surveyed = as<message::Surveyed>(reply)) {
      request.on_survey(surveyed->survey);
    } else if (auto* finished = as<message::Finished>(reply)) {
      made.result = std::move(finished->result);
      if (finished->restart) stop(5);
      break;
    } else {
      made.result = Result::failure(
          Status::crash, {Kind::crash, fmt::format("the worker {} {} the implementation", stop(5),
                                                   running ? "in" : "outside")});
      break;
    }
  }
  made.result.seconds = seconds_since(start);
  if (is_failure(made.result.status)) made.result.script = script;
  return made;
}

}  // namespace kcts
