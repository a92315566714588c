#include "runners/cli/shared_options.hpp"

#include "runners/engine/supervisor/worker_ops.hpp"
#include "runners/engine/worker/devices.hpp"
#include "runners/engine/worker/implementation.hpp"
#include "support/text.hpp"

namespace kcts {

void declare_profiles(OptionList& list, std::vector<std::string>& files) {
  list.texts("--profile,--arch-file", files,
             "A TOML file of architectures, such as `kcts probe` writes");
}

void declare_ops(OptionList& list, std::vector<std::string>& globs) {
  list.texts("--op", globs, "A glob of ops");
}

void declare_python(OptionList& list, std::string& python) {
  Option& option =
      list.text("--python", python, "The interpreter for torch and .py implementations");
  option.is_global = true;
  option.takes = Option::Takes::last;  // the user's, after that of the wheel's launcher
}

void declare_seed(OptionList& list, uint64_t& seed, const char* purpose) {
  const auto read_seed = [&seed](const std::string& text) {
    const int64_t number = parse_integer(text, "--seed");
    require(number >= 0, "--seed must not be negative");
    seed = number;
  };
  list.add("--seed", "TEXT", read_seed, fmt::format("{} ({})", purpose, seed));
}

void declare_shrink_time(OptionList& list, int64_t& seconds) {
  Option& option = list.time(
      "--shrink-time", seconds, 0,
      fmt::format("The longest that one failure is shrunk for ({}s); 0 to shrink none", seconds));
  option.is_global = true;
  option.variable = "KCTS_SHRINK_TIME";
}

void declare_verbose(OptionList& list, bool& verbose) {
  list.flag("--verbose", verbose, "Print a table of ops and targets, and all that was not tested");
}

std::vector<std::string> features_named(const std::vector<std::string>& names) {
  const std::vector<const char*> features = Without(names).names();
  return {features.begin(), features.end()};
}

void TargetOptions::declare(OptionList& list) {
  declare_places(list);
  const auto read_feature = [this](const std::string& name) {
    for (const std::string& one : split(name, ',')) without.push_back(one);
    without = features_named(without);
  };
  const std::string features =
      join({std::begin(kNativePathNames), std::end(kNativePathNames)}, ", ");
  list.add("--without", "FEATURE", read_feature,
           fmt::format("Take the portable path in place of one of {}; may be repeated", features))
      .takes = Option::Takes::many;
  list.text("--kernels", kernels, "A folder from `kcts compile`, in place of the built-in kernels");
}

void TargetOptions::declare_places(OptionList& list) {
  list.texts("--target", names, "cpu, cuda:N, hip:N or emu:ARCH");
  declare_profiles(list, profiles);
  list.time("--timeout", timeout, 0.01,
            fmt::format("For one call of the implementation ({:g}s)", WorkerSetup().timeout));
  list.time("--warm-up", warm_up, 0,
            "For a call that compiles first (30 times --timeout, and at least 30s)");
}

std::vector<Target> TargetOptions::chosen_for(const std::string& implementation) const {
  // Python and the vendors' libraries have no kernels to emulate.
  const bool is_host_code = is_python(implementation) || implementation == "vendor";
  if (names.empty() && is_compiled(implementation))
    return choose_targets(default_compiled_targets(architectures()), architectures());
  const bool takes_cpu = names.empty() && is_host_code && present_gpus().empty();
  return choose_targets(takes_cpu ? std::vector<std::string>{"cpu"} : names, architectures());
}

void ImplementationOptions::declare(OptionList& list) {
  list.text("--impl", given,
            "builtin (the default), portable, compiled, faulty:NAME, vendor, torch, or the path of "
            "a .so, a "
            ".py or a program");
  list.texts("--expect", expect_files, "A TOML file of known failures");
  declare_python(list, python);
}

std::string ImplementationOptions::name() const {
  return given.empty() ? WorkerSetup().implementation : given;
}

std::vector<std::string> ImplementationOptions::files() const {
  std::vector<std::string> paths = expect_files;
  paths.insert(paths.end(), {given, python});
  return paths;
}

Expectations ImplementationOptions::expectations(const TargetOptions& targets,
                                                 const std::string& tier) const {
  const Architectures architectures = targets.architectures();
  return {expect_files, {name(), tier, &architectures}};
}

void OwnOpOptions::declare(OptionList& list) {
  list.text("--impl", implementation, "A file that defines ops of its own");
  declare_python(list, python);
}

void OwnOpOptions::learn() const { learn_ops_in(implementation, python); }

void SelectionOptions::declare(OptionList& list) {
  declare_ops(list, ops);
  declare_seed(list, seed, "Chooses the cases");
  list.count("--jobs", jobs, 1024, "Worker processes (one a core; one on a GPU)");
  declare_shrink_time(list, shrink_time);
}

WorkerSetup worker_setup(const TargetOptions& targets,
                         const ImplementationOptions& implementation) {
  WorkerSetup setup;
  setup.implementation = implementation.name();
  setup.python = implementation.python;
  setup.arch_files = targets.profiles;
  setup.without = targets.without;
  require(setup.without.empty() ||
              (setup.implementation != "vendor" && setup.implementation != "torch"),
          "--impl {} chooses its own paths, so it cannot heed --without", setup.implementation);
  if (targets.kernels != "builtin") setup.kernels = targets.kernels;
  setup.timeout = targets.timeout.value_or(setup.timeout);
  setup.warm_up = targets.warm_up;
  setup.written = time_written(setup.implementation);
  return setup;
}

}  // namespace kcts
