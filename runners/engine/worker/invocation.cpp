#include "runners/engine/worker/invocation.hpp"

#include <algorithm>
#include <cstring>

#include "cases/basics/basics.hpp"
#include "runners/engine/worker/known_attributes.hpp"
#include "support/abridge.hpp"

namespace kcts {
namespace {

/// A script goes into the results and is printed. Cut short, it would be of no use.
constexpr size_t kLongestScript = size_t{1} << 17;

}  // namespace

Invocation::Invocation(Device& device, const Target& target, Index grid)
    : device_(device), without_(device.without.names()) {
  without_.push_back(nullptr);
  const Architecture& arch = device.arch;
  const auto offered = [&](bool has, NativePath path) {
    return has && !device.without.has(path) ? 1 : 0;
  };
  const auto grid_limit = [&](size_t axis) {
    return grid > 0 ? std::min(grid, arch.max_grid[axis]) : arch.max_grid[axis];
  };
  target_ = {.size = sizeof target_,
             .kind = target.kind.c_str(),
             .arch = arch.name.c_str(),
             .fp8 = device.without.has(NativePath::fp8_conversion) ? "none" : arch.fp8.c_str(),
             .index = target.index,
             .wave_size = static_cast<int32_t>(arch.wave),
             .max_block_threads = static_cast<int32_t>(arch.max_block_threads),
             .packed_atomic_f16 = offered(arch.packed_atomic_f16, NativePath::packed_atomics),
             .packed_atomic_bf16 = offered(arch.packed_atomic_bf16, NativePath::packed_atomics),
             .shared_bytes = arch.shared_bytes,
             .max_grid = {grid_limit(0), grid_limit(1), grid_limit(2)},
             .max_total_threads = std::min(arch.max_total_threads, arch.max_threads_per_dimension),
             .kernels_only = 0,  // the device knows only once the case has begun
             .fp8_mfma = offered(arch.fp8_mfma, NativePath::fp8_mfma),
             .matrix_fp8 = arch.fp8.c_str(),
             .without = without_.data(),
             .fp8_wmma = offered(arch.wmma == "rdna4" && arch.fp8 != "none", NativePath::fp8_wmma)};
}

template <class Work>
auto Invocation::shielded(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::exception&) {
    if (!error_) error_ = std::current_exception();
    return {};
  }
}

void* Invocation::allocate(const void* contents, size_t bytes) {
  const auto* source = static_cast<const std::byte*>(contents);
  const bool is_upload = source != nullptr;
  const std::string name = fmt::format("{} {}", is_upload ? "upload" : "scratch", allocated_);
  if (allocated_ == allocations_.size()) allocations_.emplace_back();
  Allocation& made = allocations_[allocated_++];
  // A repeated call gets its memory back, as from a caching allocator.
  const std::span contents_now(source, is_upload ? bytes : 0);
  if (made.memory && made.bytes == bytes && std::ranges::equal(made.upload, contents_now)) {
    return made.memory->address();
  }
  made = {bytes, {contents_now.begin(), contents_now.end()}, nullptr};
  const auto filler = [&made](size_t offset, std::span<std::byte> to) {
    if (made.upload.empty()) return std::fill(to.begin(), to.end(), std::byte{0xFF});
    std::copy_n(&made.upload[offset], to.size(), to.begin());
  };
  MemoryPlan plan{name, bytes, {0, bytes}, filler, is_upload, is_upload};
  if (!is_upload) plan.progression = {{0, bytes / sizeof(uint32_t) * sizeof(uint32_t)}, ~0U, 0};
  made.memory = device_.allocate(plan);
  return made.memory->address();
}

bool Invocation::launch(const kcts_launch& launch) {
  if (launch.name != nullptr && std::count(kernels_.begin(), kernels_.end(), launch.name) == 0) {
    kernels_.emplace_back(launch.name);
  }
  return launch_for_plugin(device_, launch);
}

Result Invocation::run(const kcts_plugin& plugin, const Case& tested, const Attributes& attributes,
                       const std::vector<kcts_tensor>& inputs,
                       const std::vector<kcts_tensor>& outputs) {
  tested_ = &tested;
  const std::string& op = tested.op();
  const std::string lacking = lacking_for(op, attributes, traits_of(device_.arch));
  if (!lacking.empty()) throw Unsupported(lacking);
  target_.kernels_only = device_.is_lazy() ? 1 : 0;
  std::vector<kcts_attribute> settings;
  const Settings known = attributes_known_to(plugin, tested, attributes);
  for (const auto& [name, value] : known) settings.push_back({name.c_str(), value.c_str()});
  const kcts_call call = {
      .size = sizeof call,
      .op = op.c_str(),
      .target = &target_,
      .attributes = settings.data(),
      .attribute_count = settings.size(),
      .inputs = inputs.data(),
      .input_count = inputs.size(),
      .outputs = outputs.data(),
      .output_count = outputs.size(),
      .explain =
          [](const kcts_call* c, const char* message) {
            of(c).message_ = abridged(message == nullptr ? "" : message);
          },
      .scratch =
          [](const kcts_call* c, size_t bytes) {
            return of(c).shielded([&] { return of(c).allocate(nullptr, bytes); });
          },
      .upload = [](const kcts_call* c, const void* data, size_t bytes) -> const void* {
        return of(c).shielded([&] { return of(c).allocate(data, bytes); });
      },
      .launch =
          [](const kcts_call* c, const kcts_launch* launch) {
            return of(c).shielded([&] { return of(c).launch(*launch); }) ? KCTS_OK : KCTS_ERROR;
          },
      .runner = this,
      .timed =
          [](const kcts_call* c, int begins) {
            Stopwatch* watch = of(c).stopwatch;
            if (watch == nullptr) return;
            of(c).shielded([&] { return begins != 0 ? watch->start() : watch->stop(), true; });
          }};
  if (on_script && plugin.size > offsetof(kcts_plugin, reproduce) && plugin.reproduce != nullptr) {
    const char* script = plugin.reproduce(&call);
    if (script != nullptr && std::strlen(script) <= kLongestScript) on_script(script);
  }
  allocated_ = 0;
  call.timed(&call, 1);
  const kcts_status status = plugin.run(&call);
  call.timed(&call, 0);

  Result result;
  result.kernels = kernels_;
  result.findings = device_.finish();
  result.set_warnings_apart();
  result.sampled = device_.was_sampled();
  if (result.findings.empty() && error_) std::rethrow_exception(error_);
  // A launch from Python has no line of its own, but the traceback has.
  if (status == KCTS_ERROR && !message_.empty() && !device_.ran_to_end()) {
    for (Finding& finding : result.findings) {
      if (finding.evidence.find("an unknown line") != std::string::npos)
        finding.evidence += "\n" + message_;
    }
  }
  if (message_.empty()) message_ = "no reason was given";
  if (result.findings.empty() && status == KCTS_UNSUPPORTED) throw Unsupported(message_);
  const auto is_empty = [](const kcts_tensor& output) {
    return std::count(output.tensor.shape, output.tensor.shape + output.tensor.ndim, 0) > 0;
  };
  if (result.findings.empty() && status == KCTS_OK && device_.is_lazy() &&
      device_.ran_no_kernel() && !std::ranges::all_of(outputs, is_empty))
    throw Unsupported("the emulator runs large cases only for kernels, and none was launched");
  if (status != KCTS_OK && device_.ran_to_end()) {
    result.findings.push_back({Kind::error, "the implementation reported an error: " + message_});
  }
  return result;
}

}  // namespace kcts
