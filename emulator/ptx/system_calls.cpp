#include "emulator/ptx/system_calls.hpp"

#include <fmt/core.h>

#include "emulator/ptx/addresses.hpp"
#include "emulator/waves/host_services.hpp"

namespace kcts::emu::ptx {
namespace {

std::string read_text(Warp& warp, int lane, uint64_t address, size_t longest = SIZE_MAX) {
  std::string text;
  while (text.size() < longest) {
    std::byte byte{};
    warp.load(Space::generic, lane, address++, {&byte, 1});
    if (byte == std::byte{0}) break;
    text += static_cast<char>(byte);
  }
  return text;
}

/// They lie in one buffer, each aligned to its size.
class BufferedArguments final : public PrintedArguments {
 public:
  BufferedArguments(Warp& warp, int lane, uint64_t first)
      : warp_(warp), lane_(lane), next_(first) {}

  uint64_t take(size_t bytes) override {
    next_ = (next_ + bytes - 1) / bytes * bytes + bytes;
    uint64_t value = 0;
    const Taint taint = warp_.load(Space::generic, lane_, next_ - bytes,
                                   std::as_writable_bytes(std::span(&value, 1)).first(bytes));
    warp_.machine.thread = warp_.thread(lane_);
    if (taint != 0) warp_.executor.origins.report(warp_.machine, taint, "is printed", warp_.pc);
    ++count;
    return value;
  }

  std::string take_text(size_t longest) override {
    const uint64_t address = take(sizeof address);
    return address == 0 ? "(null)" : read_text(warp_, lane_, address, longest);
  }

  void begin_field(std::string_view flags, char conversion) override {
    // A GPU prints junk for these, and for what follows them.
    if (flags.find_first_of("zjt") != std::string_view::npos)
      warp_.not_modelled(fmt::format("{}{} in printf, which CUDA lacks", flags, conversion));
  }

  int count = 0;

 private:
  Warp& warp_;
  int lane_;
  uint64_t next_;
};

/// Returns how many arguments it used.
uint64_t print(Warp& warp, int lane, std::span<const uint64_t> arguments) {
  if (arguments[0] == 0) return -1;
  BufferedArguments values(warp, lane, arguments[1]);
  const std::string text = printed_text(read_text(warp, lane, arguments[0]), values);
  std::fwrite(text.data(), 1, text.size(), stdout);
  return values.count;
}

uint64_t fail_assertion(Warp& warp, int lane, std::span<const uint64_t> arguments) {
  warp.fail(Kind::error,
            fmt::format("the kernel stopped at a failed assertion, `{}`, at {}:{}",
                        read_text(warp, lane, arguments[0]), read_text(warp, lane, arguments[1]),
                        arguments[2]),
            lane);
}

uint64_t allocate(Warp& /*warp*/, int /*lane*/, std::span<const uint64_t> arguments) {
  const Region* region = allocate_for_kernel(arguments[0]);
  return region == nullptr ? 0 : reinterpret_cast<uintptr_t>(region->first);
}

uint64_t release(Warp& warp, int lane, std::span<const uint64_t> arguments) {
  if (arguments[0] == 0) return 0;
  if (const auto wrong = free_for_kernel(host_address(arguments[0])))
    warp.fail(wrong->kind, wrong->evidence, lane);
  warp.executor.observers.forget_pages();
  return 0;
}

}  // namespace

SystemCall find_system_call(const Function& function) {
  const auto is = [&](std::string_view name, size_t parameters, size_t results) {
    return !function.is_defined && function.name == name && function.parameters == parameters &&
           function.results == results;
  };
  if (is("vprintf", 2, 1)) return print;
  if (is("__assertfail", 5, 0)) return fail_assertion;
  if (is("malloc", 1, 1) || is("__nv_aligned_device_malloc", 2, 1)) return allocate;
  return is("free", 1, 0) ? release : nullptr;
}

void run_system_call(Warp& warp, SystemCall call, const Frame::Arguments& arguments) {
  Frame& frame = warp.paths.frame();
  const Routine& routine = frame.routine;
  const auto bytes_in = [&](uint32_t index) {
    return std::min(routine.function->variables[index].bytes, sizeof(uint64_t));
  };
  const auto variable = [&](uint32_t index, int lane) {
    return frame.reach(lane, routine.offsets[index], bytes_in(index));
  };
  const bool has_result = call == print || call == allocate;
  for_each_lane(warp.active, [&](int lane) {
    std::vector<uint64_t> values(arguments.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
      std::copy_n(variable(arguments[i], lane).bytes, bytes_in(arguments[i]),
                  reinterpret_cast<std::byte*>(&values[i]));
    }
    const uint64_t result = call(warp, lane, values);
    if (!has_result) return;
    warp.put(variable(arguments.back(), lane), 0, &result, bytes_in(arguments.back()), 0, lane);
  });
}

}  // namespace kcts::emu::ptx
