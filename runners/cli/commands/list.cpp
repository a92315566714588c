#include "device/faults/catalogue.hpp"
#include "device/interface/kernel_table.hpp"
#include "runners/cli/commands/commands.hpp"
#include "runners/cli/commands/run_plan.hpp"
#include "runners/engine/supervisor/worker_ops.hpp"
#include "runners/engine/worker/devices.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

struct ListOptions {
  std::string what;
  RunOptions run;
  std::string only_for_cases;  // an option that was given

  void declare(OptionList& list) {
    list.text("what", what, "ops, targets, faults, kernels, or the cases of a run").is_required =
        true;
    OptionList of_plan;
    run.declare_plan(of_plan);
    for (const Option& option : of_plan.all()) {
      Option& own = list.add(option.name, "", nullptr, "") = option;
      if (option.is_global || option.name.starts_with("--profile")) continue;
      own.read = [this, option](const std::string& value) {
        only_for_cases = option.name;
        option.read(value);
      };
    }
  }
};

using Listing = std::vector<std::pair<std::string, std::string>>;

Listing op_lines(const ListOptions& /*options*/) {
  Listing lines;
  for (const std::string& name : registry<Op>().names()) {
    const Op& op = find_op(name);
    std::string text = op.synopsis();
    for (const Attribute& attribute : op.attributes) {
      const std::string number = attribute.fallback.empty() ? "NUMBER" : attribute.fallback;
      text += fmt::format("  {}={}", attribute.name,
                          attribute.choices.empty() ? number : join(attribute.choices, "|"));
    }
    lines.emplace_back(name, text);
  }
  return lines;
}

Listing target_lines(const ListOptions& options) {
  const Architectures architectures = load_architectures(options.run.targets.profiles);
  Listing lines = {{"cpu", "host memory"}};
  try {
    for (const Target& gpu : present_gpus()) {
      const TargetInfo info = Worker({.arch_files = options.run.targets.profiles}, gpu).info();
      lines.emplace_back(gpu.text(),
                         fmt::format("{}, {}, {}", info.device, info.arch, info.driver));
    }
  } catch (const RunError& error) {
    print_error(error.what());  // the other targets work all the same
  }
  for (const std::string& name : emulated_targets(architectures)) {
    const Architecture& arch = architectures.find(Target::parse(name, architectures).arch);
    lines.emplace_back(name, fmt::format("emulated: wave {}, {} KiB shared, native FP8 {}",
                                         arch.wave, arch.shared_bytes / 1024, arch.fp8));
  }
  return lines;
}

Listing fault_lines(const ListOptions& /*options*/) {
  Listing lines;
  for (const Fault& fault : faults())
    lines.emplace_back(fault.name, fault.op + ": " + fault.summary);
  return lines;
}

Listing kernel_lines(const ListOptions& /*options*/) {
  Listing lines;
  for (const auto& [name, kernel] : exported_kernels()) {
    std::string sizes;
    for (const ValueType& type : kernel.parameters)
      sizes += (sizes.empty() ? "" : " + ") + std::to_string(type.bytes);
    lines.emplace_back(name, sizes + " bytes of arguments");
  }
  return lines;
}

/// Each line serves in a corpus, or for `replay`.
Listing case_lines(const ListOptions& options) {
  const RunOptions& run = options.run;
  const WorkerSetup setup = worker_setup(run.targets, run.implementation);
  std::unique_ptr<RunPlan> made;
  knowing_ops_of(setup, run.targets.names, [&] {
    made = std::make_unique<RunPlan>(
        run, setup, run.implementation.expectations(run.targets, run.tier_name()), RunPlan::Time());
  });
  RunPlan& plan = *made;
  Listing lines;
  for (const Lane& lane :
       plan.lanes(RunPlan::Time::max(), [&](const Job& job) { return !plan.skips(job); })) {
    while (const std::optional<Job> job = lane.next()) {
      const bool has_several = plan.header.targets.size() > 1;
      lines.emplace_back(job->c.text() + (has_several ? " --target " + job->target.text() : ""),
                         "");
    }
  }
  return lines;
}

ExitStatus list(const ListOptions& options) {
  require(options.what == "cases" || options.only_for_cases.empty(), "{} is only for `list cases`",
          options.only_for_cases);
  const std::map<std::string, Listing (*)(const ListOptions&)> lists = {{"ops", op_lines},
                                                                        {"targets", target_lines},
                                                                        {"faults", fault_lines},
                                                                        {"kernels", kernel_lines},
                                                                        {"cases", case_lines}};
  const Listing lines = find_named(lists, options.what, "list")(options);
  size_t width = 0;
  for (const auto& line : lines) width = std::max(width, line.first.size());
  for (const auto& [name, text] : lines)
    fmt::print("{}\n", text.empty() ? name : fmt::format("{:{}}  {}", name, width, text));
  return kConforms;
}

}  // namespace

Command list_command() {
  return make_command("list", "List ops, targets, faults, kernels or cases", list);
}

}  // namespace kcts
