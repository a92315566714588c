#include "device/faults/catalogue.hpp"
#include "device/interface/kernel_table.hpp"
#include "runners/cli/commands/commands.hpp"
#include "runners/cli/shared_options.hpp"
#include "runners/engine/worker/devices.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

struct ListOptions {
  std::string what;
  std::vector<std::string> profiles;

  void declare(OptionList& list) {
    list.text("what", what, "ops, targets, faults or kernels").is_required = true;
    declare_profiles(list, profiles);
  }
};

using Lines = std::vector<std::pair<std::string, std::string>>;

Lines op_lines(const ListOptions& /*options*/) {
  Lines lines;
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

Lines target_lines(const ListOptions& options) {
  const Architectures architectures = load_architectures(options.profiles);
  Lines lines = {{"cpu", "host memory"}};
  try {
    for (const Target& gpu : present_gpus()) {
      const TargetInfo info = Worker({.arch_files = options.profiles}, gpu).info();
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

Lines fault_lines(const ListOptions& /*options*/) {
  Lines lines;
  for (const Fault& fault : faults())
    lines.emplace_back(fault.name, fault.op + ": " + fault.summary);
  return lines;
}

Lines kernel_lines(const ListOptions& /*options*/) {
  Lines lines;
  for (const auto& [name, kernel] : exported_kernels()) {
    std::string sizes;
    for (const ValueType& type : kernel.parameters)
      sizes += (sizes.empty() ? "" : " + ") + std::to_string(type.bytes);
    lines.emplace_back(name, sizes + " bytes of arguments");
  }
  return lines;
}

ExitStatus list(const ListOptions& options) {
  const std::map<std::string, Lines (*)(const ListOptions&)> lists = {{"ops", op_lines},
                                                                      {"targets", target_lines},
                                                                      {"faults", fault_lines},
                                                                      {"kernels", kernel_lines}};
  const Lines lines = find_named(lists, options.what, "list")(options);
  size_t width = 0;
  for (const auto& line : lines) width = std::max(width, line.first.size());
  for (const auto& [name, text] : lines) fmt::print("{:{}}  {}\n", name, width, text);
  return kConforms;
}

}  // namespace

Command list_command() {
  return make_command("list", "List ops, targets, faults or kernels", list);
}

}  // namespace kcts
