// The other end of runners/engine/supervisor/worker_process.cpp.
#include "runners/engine/worker/serve.hpp"

#include <fcntl.h>
#include <omp.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <thread>

#include "device/interface/images.hpp"
#include "device/sources/this_build.hpp"
#include "emulator/runtimes/stand_ins.hpp"
#include "runners/engine/description.hpp"
#include "runners/engine/probe/experiment.hpp"
#include "runners/engine/program/program.hpp"
#include "runners/engine/tensors/tensor_case.hpp"
#include "runners/engine/worker/benchmark.hpp"
#include "runners/engine/worker/devices.hpp"
#include "runners/engine/worker/execute.hpp"
#include "runners/engine/worker/implementation.hpp"
#include "runners/engine/worker/kernel_folder.hpp"
#include "runners/engine/worker/messages.hpp"
#include "support/abridge.hpp"
#include "support/loaded_libraries.hpp"

namespace kcts {
namespace {

class Channel {
 public:
  Channel() : in_(fdopen(kWorkerChannel, "r")), out_(fdopen(kWorkerChannel, "w")) {
    require(in_ != nullptr && out_ != nullptr,
            "`kcts worker` is started by other commands, not by hand");
    fcntl(kWorkerChannel, F_SETFD, FD_CLOEXEC);
  }

  /// Nothing once the supervisor has closed its end.
  std::optional<message::ToWorker> receive() {
    if (getline(&line_, &capacity_, in_) <= 0) return std::nullopt;
    std::optional<message::ToWorker> request = message::parse_request(line_);
    if (!request) throw RunError("the worker and the kcts command are of different releases");
    return request;
  }

  void send(const message::FromWorker& reply) {
    if (getpid() != process_) _exit(0);  // a fork that has returned from the implementation
    std::fputs(message::line_of(reply).c_str(), out_);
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

/// `kind` is that of the target that the kernels were built for.
Software built_in_software(const std::string& kind) {
  const this_build::Compiler& compiler = kind == "cuda"  ? this_build::kForNvidia
                                         : kind == "hip" ? this_build::kForAmd
                                                         : this_build::kForEmulator;
  Software software{};
  software.compiler = compiler.name;
  software.flags = compiler.flags;
  if (kind == "cuda") software.flags += fmt::format(" {}", this_build::kCudaCodes);
  return software;
}

/// Has a reply for each kind of request.
class Server {
 public:
  Server(Channel& channel, const kcts_plugin* own) : channel_(channel), own_(own) {}

  message::FromWorker operator()(const message::Open& open) {
    const Architectures architectures = load_architectures(open.arch_files);
    subject_.target = Target::parse(open.target, architectures);
    if (own_ == nullptr && subject_.target.is_emulated())
      emu::load_stand_ins(architectures.find(subject_.target.arch));
    const auto earlier = own_ != nullptr ? std::vector<std::string>() : loaded_libraries();
    subject_.plugin = own_ != nullptr ? own_ : &load_implementation(open.implementation);
    std::vector<std::string> libraries = loaded_libraries();
    std::erase_if(libraries, [&](auto& path) { return std::ranges::count(earlier, path) != 0; });
    try {
      subject_.device = open_device(subject_.target, architectures);
    } catch (const RunError& error) {
      throw RunError(fmt::format("cannot open {}: {}", subject_.target.text(), error.what()));
    }
    Device& device = *subject_.device;
    device.without = Without(open.without);
    implementation_ = open.implementation;
    software_ = load_kernels(open);
    return message::Opened{.device = device.name,
                           .driver = device.driver,
                           .arch = device.arch.name,
                           .traits = traits_of(device.arch),
                           .ops = offered_ops(*subject_.plugin),
                           .libraries = libraries,
                           .software = software_};
  }

  message::FromWorker operator()(const message::RunCase& request) {
    omp_set_num_threads(request.threads);
    const Case c = Case::parse(request.case_text);
    take_tensors(c, request.tensors);
    const ExecuteOptions options{
        request.explain, request.dump,
        [&](bool running, bool large) { channel_.send(message::Running{running, large}); },
        [&](const char* script) { channel_.send(message::Script{script}); }, request.with_bits};
    if (!request.dump.empty() && has_suite_kernels(implementation_))
      program::write(request.dump, subject_, c, fault_of(implementation_), software_);
    emu::begin_experiment(request.experiment);
    Result result;
    try {
      result = request.bench ? benchmark(subject_, c, options) : test_case(subject_, c, options);
    } catch (const Unsupported& unsupported) {
      result = Result::of(Status::unsupported, unsupported.what());
    }
    if (request.experiment.surveys) channel_.send(message::Surveyed{emu::take_survey()});
    return message::Finished{std::move(result), !subject_.device->is_usable()};
  }

  message::FromWorker operator()(const message::Probe& /*request*/) const {
    try {
      const probe::Findings found = probe::measure(*subject_.device);
      return message::Probed{found.arch.vendor, properties_of(found.arch), found.departures,
                             found.notes};
    } catch (const Unsupported& unsupported) {
      throw RunError(unsupported.what());
    }
  }

  message::FromWorker operator()(const message::DescribeOp& request) const {
    require(registry<Family>().find(request.op) != nullptr,
            "the implementation offers {}, but has registered no Family of cases for it",
            request.op);
    message::Described reply{description_of(request.op), {}, {}};
    for (const Edge& edge : case_space(request.op).edges) {
      reply.edges.push_back(edge.name);
      if (edge.in_smoke) reply.smoke_edges.push_back(edge.name);
    }
    return reply;
  }

  message::FromWorker operator()(const message::DrawCase& request) const {
    return message::Drawn{
        case_space(request.op).draw(request.seed, request.index, request.wish).text()};
  }

  message::FromWorker operator()(const message::ListLarge& request) const {
    return message::Listed{case_space(request.op).large(request.constraints)};
  }

  message::FromWorker operator()(const message::MeasureCase& request) const {
    const Case c = Case::parse(request.case_text);
    message::Measured reply{measure(c), {}};
    for (const Edge& edge : case_space(c.op()).edges) {
      if (edge.reached_by(c)) reply.edges.push_back(edge.name);
    }
    return reply;
  }

 private:
  Software load_kernels(const message::Open& open) {
    Device& device = *subject_.device;
    Software software{};
    if (!open.kernels.empty()) {
      require(has_correct_kernels(open.implementation),
              "--kernels is for --impl builtin and portable, not for {}", open.implementation);
      require(subject_.target.capacity() == Capacity::gpu,
              "--kernels is for cuda:N and hip:N; {} runs source, not a GPU's code", open.target);
      software = kernels_.emplace(open.kernels, device).software;
    } else if (is_compiled(open.implementation) && subject_.target.capacity() != Capacity::gpu) {
      require(subject_.target.is_emulated(),
              "--impl compiled runs a GPU's code, so it needs a target such as {}, not {}",
              kDefaultEmulatedTargets[0], open.target);
      const bool is_amd = device.arch.vendor == "amd";
      require(
          has_compiled_kernels(device.arch),
          "this kcts has no kernels compiled for {}; build it {}", device.arch.name,
          is_amd ? "with that in CMAKE_HIP_ARCHITECTURES" : "where CUDA's toolkit is installed");
      try {
        device.load({builtin_images(), nullptr});
      } catch (const Unsupported& lack) {
        refuse("{}", lack.what());
      }
      software = built_in_software(is_amd ? "hip" : "cuda");
    } else if (has_suite_kernels(open.implementation)) {
      software = built_in_software(subject_.target.kind);
    }
    software.kernel_driver = device.kernel_driver;
    software.firmware = device.firmware;
    return software;
  }

  Channel& channel_;
  const kcts_plugin* own_;
  std::string implementation_;
  Software software_;
  std::optional<LoadedKernels> kernels_;
  Subject subject_{};
};

void serve_on(Channel& channel, const kcts_plugin* own) {
  Server server(channel, own);
  while (const std::optional<message::ToWorker> request = channel.receive()) {
    try {
      channel.send(std::visit(server, *request));
    } catch (const InputError& error) {  // shrinking asks about many cases that are invalid
      channel.send(message::Refused{error.what()});
    }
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
  } catch (const RunError& error) {
    channel.send(message::Failed{error.what()});
  } catch (const std::exception& error) {  // the implementation's, perhaps: this counts as a crash
    if (abridged(error.what()) == error.what()) throw;
    throw std::runtime_error(abridged(error.what()));
  }
}

void send_run_error(const std::string& reason) { Channel().send(message::Failed{reason}); }

}  // namespace kcts
