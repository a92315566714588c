// The other end of runners/engine/supervisor/worker_process.cpp.
#include "runners/engine/worker/serve.hpp"

#include <fcntl.h>
#include <omp.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "runners/engine/probe/experiment.hpp"
#include "runners/engine/worker/benchmark.hpp"
#include "runners/engine/worker/devices.hpp"
#include "runners/engine/worker/execute.hpp"
#include "runners/engine/worker/implementation.hpp"
#include "support/abridge.hpp"
#include "support/loaded_libraries.hpp"

namespace kcts {
namespace {

using Json = nlohmann::ordered_json;

class Channel {
 public:
  Channel() : in_(fdopen(kWorkerChannel, "r")), out_(fdopen(kWorkerChannel, "w")) {
    require(in_ != nullptr && out_ != nullptr,
            "`kcts worker` is started by other commands, not by hand");
    fcntl(kWorkerChannel, F_SETFD, FD_CLOEXEC);
  }

  /// Null once the supervisor has closed its end.
  Json receive() { return getline(&line_, &capacity_, in_) > 0 ? Json::parse(line_) : Json(); }

  void send(const Json& message) {
    if (getpid() != process_) _exit(0);  // a fork that has returned from the implementation
    std::fputs(json_line(message).c_str(), out_);
    std::fflush(out_);
  }

 private:
  pid_t process_ = getpid();
  std::FILE* in_;
  std::FILE* out_;
  char* line_ = nullptr;
  size_t capacity_ = 0;
};

/// The keeper sees to this, unless it is killed too, or a wrapper has put the worker out of its
/// reach, as in a container.
void exit_when_orphaned() {
  std::thread([] {
    pollfd channel = {kWorkerChannel, POLLRDHUP, 0};
    while (poll(&channel, 1, -1) <= 0) continue;
    std::this_thread::sleep_for(std::chrono::seconds(10));  // an idle one ends by itself before
    std::_Exit(kNothingTested);
  }).detach();
}

/// Sets `libraries` to those that came with the implementation.
Subject open_subject(const Json& setup, const kcts_plugin* own,
                     std::vector<std::string>& libraries) {
  const Architectures architectures = load_architectures(setup["arch_files"]);
  Subject subject{Target::parse(setup["target"], architectures), nullptr, nullptr};
  const auto earlier = own != nullptr ? std::vector<std::string>() : loaded_libraries();
  subject.plugin = own != nullptr ? own : &load_implementation(setup["implementation"]);
  libraries = loaded_libraries();
  std::erase_if(libraries, [&](auto& path) { return std::ranges::count(earlier, path) != 0; });
  try {
    subject.device = open_device(subject.target, architectures);
  } catch (const RunError& error) {
    throw RunError(fmt::format("cannot open {}: {}", subject.target.text(), error.what()));
  }
  return subject;
}

Json probe_reply(Device& device) {
  try {
    const probe::Findings found = probe::measure(device);
    return {{"vendor", found.arch.vendor},
            {"properties", properties_of(found.arch)},
            {"departures", found.departures},
            {"notes", found.notes}};
  } catch (const Unsupported& unsupported) {
    throw RunError(unsupported.what());
  }
}

void serve_on(Channel& channel, const kcts_plugin* own) {
  const Json setup = channel.receive();
  if (setup.is_null()) return;
  std::vector<std::string> libraries;
  Subject subject = open_subject(setup, own, libraries);
  const Device& device = *subject.device;
  channel.send({{"device", device.name},
                {"driver", device.driver},
                {"arch", device.arch.name},
                {"wave", device.arch.wave},
                {"fp8", device.arch.fp8},
                {"files", libraries},
                {"ops", offered_ops(*subject.plugin)}});

  for (Json request = channel.receive(); !request.is_null(); request = channel.receive()) {
    if (request.contains("probe")) {
      channel.send(probe_reply(*subject.device));
      continue;
    }
    omp_set_num_threads(request["threads"]);
    const Case c = Case::parse(request["case"].get<std::string>());
    const auto on_running = [&](bool running, bool large) {
      channel.send({{"running", running}, {"large", large}});
    };
    const auto on_script = [&](const char* script) { channel.send({{"script", script}}); };
    const ExecuteOptions options{request["explain"], request["dump"], on_running, on_script};
    Json reply;
    try {
      reply = request.value("bench", false) ? benchmark(subject, c, options)
                                            : Execution(subject, c, options).test();
    } catch (const Unsupported& unsupported) {
      reply = Result::of(Status::unsupported, unsupported.what());
    }
    if (!device.is_usable()) reply["restart"] = true;
    channel.send(reply);
  }
}

}  // namespace

void serve(const kcts_plugin* own) {
  Channel channel;
  exit_when_orphaned();
  const rlimit no_core_files = {0, 0};  // shrinking a crash would leave hundreds
  setrlimit(RLIMIT_CORE, &no_core_files);
  try {
    serve_on(channel, own);
  } catch (const InputError& error) {
    channel.send({{"input_error", error.what()}});
  } catch (const RunError& error) {
    channel.send({{"run_error", error.what()}});
  } catch (const std::exception& error) {  // the implementation's, perhaps: this counts as a crash
    if (abridged(error.what()) == error.what()) throw;
    throw std::runtime_error(abridged(error.what()));
  }
}

void send_run_error(const std::string& message) { Channel().send({{"run_error", message}}); }

}  // namespace kcts
