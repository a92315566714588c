#include "runners/engine/worker/execute.hpp"

#include <filesystem>

#include "emulator/runtimes/stand_ins.hpp"
#include "runners/engine/judgement.hpp"
#include "runners/engine/tensors/safetensors.hpp"
#include "runners/engine/tensors/tensor_case.hpp"
#include "runners/results/verdict.hpp"
#include "support/mix.hpp"

namespace kcts {
namespace {

/// Outputs are copied to the host whole only for cases up to this size.
constexpr Index kMostHostBytes = Index{1} << 28;

/// The emulator runs every block of real tensors up to this size, as a bug may be in any one.
constexpr Index kMostWholeBytes = Index{1} << 30;

/// The emulator can run every block of a large case up to this size in a few seconds.
constexpr Index kMostWholeWork = 2 * kLargeWork;

Scale scale_of(const Case& c, const Problem& problem, bool is_whole) {
  if (is_whole || !problem.is_large() || (c.has_tensors() && problem.bytes() <= kMostWholeBytes))
    return Scale::small;
  return c.flag("brief") ? Scale::brief : Scale::large;
}

/// NaN shows reads of padding in sums, but a maximum drops it; a large number shows in both.
std::byte poison_for(Index seed) { return seed % 2 == 0 ? std::byte{0xFF} : std::byte{0x76}; }

void dump(const std::string& folder, const std::string& name, const Tensors& tensors,
          const Case& c) {
  if (folder.empty()) return;
  write_safetensors(std::filesystem::path(folder) / (name + ".safetensors"), tensors,
                    {{"case", uncut(c).text()}});
}

/// Digests how an output differs from its answer. An answer follows the choices that its op leaves
/// open, so those may change from run to run.
uint64_t digest_of_bits(uint64_t digest, const Answer& answer, const Tensor& got) {
  for (Index i = 0; i < got.size(); ++i) {
    if (!answer.is_unspecified || !answer.is_unspecified(i))
      digest = mix(digest, got.bits(i) ^ answer.value.bits(i));
  }
  return digest;
}

}  // namespace

Execution::Execution(Subject& subject, const Case& c, const ExecuteOptions& options)
    : subject_(subject),
      device_(*subject.device),
      case_(c),
      options_(options),
      problem_(c),
      invocation_(device_, subject.target, c.integer("grid")) {
  if (options_.explain) invocation_.on_script = options_.on_script;
  if (!problem_.is_large()) problem_.store_inputs();
  if (!options_.dump.empty()) {
    require(problem_.bytes() <= kMostHostBytes,
            "--dump is for cases of up to {} bytes; this one has {}", kMostHostBytes,
            problem_.bytes());
    Tensors expected;
    for (const Answer& answer : problem_.answers()) expected.emplace(answer.name, answer.value);
    dump(options_.dump, "inputs", problem_.call().inputs, case_);
    dump(options_.dump, "expected", expected, case_);
  }
  if (subject_.plugin->offers(case_.op().c_str()) == 0) throw Unsupported("the op is not offered");
  device_.begin_case(problem_.seed(), scale_of(c, problem_, options.is_whole));
  if (problem_.is_large() && static_cast<size_t>(problem_.bytes()) > device_.free_bytes()) {
    throw Unsupported(fmt::format("needs {} bytes of device memory; {} are free", problem_.bytes(),
                                  device_.free_bytes()));
  }
  const auto place = [&](std::deque<Buffer>& buffers, const std::string& name,
                         const Tensor& tensor) {
    buffers.emplace_back(device_, name, tensor, problem_.layout(name), &buffers == &inputs_,
                         poison_for(problem_.seed()));
  };
  for (const auto& [name, tensor] : problem_.call().inputs) place(inputs_, name, tensor);
  for (const Answer& answer : problem_.answers()) place(outputs_, answer.name, answer.value);
}

Result Execution::call(Stopwatch* stopwatch) {
  std::vector<kcts_tensor> inputs;
  std::vector<kcts_tensor> outputs;
  for (Buffer& buffer : inputs_) inputs.push_back(buffer.describe(device_.dlpack_device));
  for (Buffer& buffer : outputs_) outputs.push_back(buffer.describe(device_.dlpack_device));
  options_.on_running(true, problem_.is_large());
  invocation_.stopwatch = stopwatch;
  Result result =
      invocation_.run(*subject_.plugin, case_, problem_.call().attributes, inputs, outputs);
  options_.on_running(false, problem_.is_large());
  result.on_host = device_.ran_no_kernel();
  result.ran = device_.code_run();
  result.approximate = device_.used_approximation();
  const std::optional<Finding>& refusal = emu::private_interface_refusal();
  if (refusal && result.on_host) result.findings = {*refusal};
  if (!result.findings.empty()) settle(result);
  return result;
}

Result Execution::test() {
  Result result = call();
  if (device_.ran_to_end() && !result.has(Kind::error) && !result.has(Kind::not_modelled))
    judge(result);
  // The host read what blocks that were left out should have written.
  if (!device_.ran_to_end() && result.sampled) settle(result);
  if (case_.has_tensors() && result.sampled && result.status == Status::pass) {
    result.status = Status::weak;
    result.reason = "these tensors are too large to emulate whole, so most blocks did not run";
  }
  return result;
}

void Execution::judge(Result& result) {
  Call call = problem_.call();
  Index host_bytes = 0;
  for (const auto* buffers : {&inputs_, &outputs_}) {
    for (const Buffer& buffer : *buffers) host_bytes += buffer.host_bytes();
  }
  if (!result.sampled && host_bytes <= kMostHostBytes) {
    for (Buffer& buffer : outputs_) call.observed.emplace(buffer.name(), buffer.download());
    dump(options_.dump, "actual", call.observed, case_);
  }
  auto output = outputs_.begin();  // they lie in the order of the answers
  const auto inspect = [&](const Answer& answer, const Tolerance& tolerance) {
    result.without_matrix_unit |= device_.used_no_matrix_unit() &&
                                  std::ranges::any_of(tolerance.stages, [](const Stage& stage) {
                                    return stage.matrix.has_value();
                                  });
    Buffer& buffer = *output++;
    if (options_.with_bits && !answer.summation && !answer.latitude &&
        call.observed.contains(answer.name))
      result.bits = digest_of_bits(result.bits, answer, call.observed.at(answer.name));
    const OutputJudge judge(answer, tolerance, buffer.poison_bits());
    return buffer.inspect(&judge);
  };
  JudgeOptions options{inspect, options_.explain && !problem_.is_large()};
  for (Buffer& buffer : inputs_) options.of_inputs.merge(buffer.inspect(nullptr));
  judge_call(problem_.op(), call, device_.arch, options, result);
}

Result test_case(Subject& subject, const Case& c, const ExecuteOptions& options) {
  if (c.flag("warm")) {
    const Case earlier = c.with({{"seed", std::to_string(c.integer("seed") ^ 2)}});
    const ExecuteOptions quiet{.dump = "", .on_running = options.on_running, .on_script = nullptr};
    // Whether a case is valid can depend on its data.
    if (is_valid(earlier)) {
      Result result = Execution(subject, earlier, quiet).call();
      if (!result.findings.empty()) return result;
    }
  }
  {
    Execution execution(subject, c, options);
    Result result = execution.test();
    // A sample cannot follow atomics, nor kernels that read each other's results.
    if (result.status != Status::addresses_only || c.flag("brief") ||
        execution.problem().work() > kMostWholeWork || !subject.device->is_usable()) {
      return result;
    }
  }
  ExecuteOptions whole = options;
  whole.is_whole = true;
  return Execution(subject, c, whole).test();
}

}  // namespace kcts
